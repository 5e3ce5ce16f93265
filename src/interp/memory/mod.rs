//! Memory opcodes. An access has two stages, which are chosen apart: the address space says where
//! each lane points and how much is in range there, and the opcode says what moves.

mod access;
mod atomic;
mod buffer;
mod descriptor;
mod flat;
mod float_atomic;
mod format;
mod permute;
mod port;
mod scalar;
mod shape;
mod share;
mod share_counter;
mod target;
#[cfg(test)]
mod tests;
mod transfer;
mod transpose;

use super::frame::Layout;
use super::operation::{Context, Refusal, Translated, Translation};
use crate::codec::Inst;
use crate::state::Stop;
use access::Access;

pub use flat::flat_scratch_base;

fn family(inst: &Inst<'_>) -> Option<fn(&mut Access<'_>) -> Translated> {
    Some(match inst.form.opcode.encoding.as_str() {
        "smem" => scalar::translate,
        "ds" => share::translate,
        "mubuf" | "mtbuf" => buffer::translate,
        "flat" | "global" | "scratch" => flat::translate,
        _ => return None,
    })
}

pub fn is_access(inst: &Inst<'_>) -> bool {
    family(inst).is_some()
}

pub fn translate(
    context: Context<'_>,
    checks_waits: bool,
    layout: &mut Layout,
    inst: &Inst<'_>,
    pc: u64,
) -> Result<Translation, Stop> {
    let mut access = Access::new(context, checks_waits, layout, inst, pc);
    let translated = family(inst).map_or(Err(Refusal::Opcode), |family| family(&mut access));
    translated
        .and_then(|()| access.finish())
        .map_err(|refusal| {
            let mnemonic = &inst.form.opcode.mnemonic;
            Stop::Unsupported(format!("{mnemonic}: the interpreter lacks {refusal}"))
        })
}
