//! Assembles a loop, lists it, and runs it on one wave: `cargo run --example run_loop`.

use wavecheck::{Error, Target};

/// Leaves v0 to the power of s0 in v1.
const POWER: &str = "
        v_mov_b32       v1, 1
again:  v_mul_lo_u32    v1, v1, v0
        s_sub_u32       s0, s0, 1
        s_cmp_lg_u32    s0, 0
        s_cbranch_scc1  again
        s_endpgm
";

fn main() -> Result<(), Error> {
    let target = Target::new("gfx1100")?;
    let code = target.assemble(POWER)?;
    for instruction in target.disassemble(&code) {
        let instruction = instruction?;
        println!("{:4}  {}", instruction.offset, instruction.text);
    }

    let mut wave = target.wave();
    wave.set("s0", |_| 3)?;
    wave.set("v0", |lane| lane as u64)?;
    wave.run(&code, 1000)?;
    for lane in 0..wave.lanes() {
        assert_eq!(wave.get("v1", lane)?, lane.pow(3) as u64);
    }
    println!("each lane has its cube");
    Ok(())
}

#[test]
fn it_runs() {
    assert_eq!(main(), Ok(()));
}
