//! Shows how one instruction is encoded in each generation, or why it is not:
//! `cargo run --example port -- 'v_add_f32 v0, s1, s2'`.

use wavecheck::{Error, Target};

fn main() -> Result<(), Error> {
    let text = std::env::args().nth(1);
    let text = text.as_deref().unwrap_or("v_add_f32 v0, s1, s2");
    for mcpu in [
        "gfx700", "gfx803", "gfx900", "gfx1030", "gfx1100", "gfx1200",
    ] {
        match Target::new(mcpu)?.assemble(text) {
            Ok(bytes) => println!("{mcpu:8} {bytes:02x?}"),
            Err(error) => println!("{mcpu:8} {error}"),
        }
    }
    Ok(())
}
