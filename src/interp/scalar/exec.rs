//! The opcodes that combine a mask with EXEC. Vega §12.3, RDNA3 §6.7.

use crate::codec::Operand;
use crate::interp::operation::{Operation, Refusal, Translated, implied};
use crate::state::EXEC;

pub fn translate(op: &mut Operation<'_>) -> Translated {
    match op.name.rsplit_once('_') {
        Some(("s_and_saveexec", _)) => save(op, |a, exec| a & exec),
        Some(("s_or_saveexec", _)) => save(op, |a, exec| a | exec),
        Some(("s_xor_saveexec", _)) => save(op, |a, exec| a ^ exec),
        Some(("s_nand_saveexec", _)) => save(op, |a, exec| !(a & exec)),
        Some(("s_nor_saveexec", _)) => save(op, |a, exec| !(a | exec)),
        Some(("s_xnor_saveexec", _)) => save(op, |a, exec| !(a ^ exec)),
        Some(("s_andn1_saveexec", _)) => save(op, |a, exec| !a & exec),
        Some(("s_andn2_saveexec", _)) => save(op, |a, exec| a & !exec),
        Some(("s_orn1_saveexec", _)) => save(op, |a, exec| !a | exec),
        Some(("s_orn2_saveexec", _)) => save(op, |a, exec| a | !exec),
        Some(("s_andn1_wrexec", _)) => update(op, |a, exec| [!a & exec; 2]),
        Some(("s_andn2_wrexec", _)) => update(op, |a, exec| [a & !exec; 2]),
        _ => Err(Refusal::Opcode),
    }
}

fn save(op: &mut Operation<'_>, f: impl Fn(u64, u64) -> u64 + 'static) -> Translated {
    update(op, move |a, exec| [exec, f(a, exec)])
}

/// `f` gives the destination and then EXEC, which wins if it is the destination too. The pseudocode
/// of RDNA3 §16.3 has the other order, against its own text.
fn update(op: &mut Operation<'_>, f: impl Fn(u64, u64) -> [u64; 2] + 'static) -> Translated {
    let exec = implied(Operand::Scalar(EXEC), op.width());
    let all = u64::MAX >> (64 - op.width());
    op.also_reading(exec)
        .also_writing(exec)
        .scalar(move |a: u64, old: u64| {
            let [result, new] = f(a, old);
            (result, new, new & all != 0)
        })
}
