//! The parts of an instruction that its opcode's meaning does not account for.

use super::hooks::Hooks;
use super::inputs::Cell;
use super::operand::cell;
use crate::codec::{Argument, Inst, Operand};
use crate::spec::{Meaning, Place};
use crate::state::{EXEC, FLAT_SCRATCH, M0};

pub fn unmodelled_part(
    inst: &Inst<'_>,
    meaning: &Meaning,
    hooks: &Hooks,
    arguments: &[Argument<'_>],
) -> Option<String> {
    let (form, is_vector) = (inst.form, inst.form.opcode.is_vector);
    let is_sdwa = hooks.sdwa_source(form).is_some();
    let is_read = |name: &str| match name {
        "dpp" => hooks.dpp_fetch(form).is_some(),
        "sdwa" => is_sdwa,
        _ => (hooks.of(form).chain([meaning])).any(|meaning| meaning.reads_modifier(name)),
    };
    if let Some((name, _)) = inst.modifiers().find(|(name, _)| !is_read(name)) {
        return Some(format!("`{name}`"));
    }
    if arguments.len() != form.signature.len() {
        return Some("an operand that this form lacks".into());
    }
    let mut pairs = arguments.iter().zip(&form.signature);
    let part = pairs.find_map(|(argument, parameter)| {
        let is_writable = matches!(
            argument.operand,
            Operand::Scalar(_) | Operand::Vector(_) | Operand::Null
        );
        let picks_upper_part = || {
            let select = format!("src{}_sel", parameter.role.trim_start_matches("in"));
            matches!(inst.value(&select), Some(2 | 3 | 5))
        };
        Some(match argument.operand {
            Operand::Unmodelled(name) => name,
            Operand::Vector(_) if !is_vector => "a VGPR in a scalar opcode",
            Operand::Constant(_) if argument.high => "the upper half of a constant",
            Operand::Constant(_) if argument.bits > 64 => "a constant of more than 64 bits",
            Operand::Constant(_) if is_sdwa && argument.bits < 32 && picks_upper_part() => {
                "the upper half of a constant"
            }
            _ if argument.sext && !is_sdwa => "`sext`",
            _ if parameter.is_output && !is_writable => "a write to what can only be read",
            _ if parameter.is_output && argument.bits % 32 != 0 && argument.bits != 16 => {
                "a write to a part of a register"
            }
            _ => return None,
        })
    });
    part.map(str::to_owned)
}

/// The manuals do not say which write wins, as in `s_and_saveexec_b64 exec, s[0:1]`.
pub fn is_written_twice(
    position: usize,
    meaning: &Meaning,
    arguments: &[Argument<'_>],
    written: &mut Vec<(Cell, u32, (usize, usize, u32))>,
) -> bool {
    meaning.writes.iter().any(|(place, result)| {
        let (operand, words) = match place {
            Place::Operand(index) => (*index, 0..arguments[*index].bits.div_ceil(32)),
            Place::Word(index, word) => (*index, *word..word + 1),
            Place::Exec(bits) => (usize::MAX, EXEC.into()..u32::from(EXEC) + bits / 32),
            Place::M0 => (usize::MAX, M0.into()..u32::from(M0) + 1),
            Place::FlatScratch => (usize::MAX, FLAT_SCRATCH.into()..u32::from(FLAT_SCRATCH) + 2),
            _ => return false,
        };
        let (operand, bits) = match arguments.get(operand) {
            Some(half) if half.bits == 16 => (half.operand, 0xffff << (16 * u32::from(half.high))),
            Some(argument) => (argument.operand, u32::MAX),
            None => (Operand::Scalar(0), u32::MAX),
        };
        let first = words.start;
        words.into_iter().any(|word| {
            let origin = (position, *result, word - first);
            let Some(cell) = cell(operand, word, 0) else {
                return false;
            };
            written.push((cell, bits, origin));
            written.iter().any(|(other, other_bits, other_origin)| {
                *other == cell && other_bits & bits != 0 && *other_origin != origin
            })
        })
    })
}
