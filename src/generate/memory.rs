//! States in which memory instructions do something.
//!
//! Random addresses would all be out of range. Here they are near the ends of small memories and
//! near each other, so that lanes collide. Global memory is then put wherever the spec reaches.

use std::ops::Range;

use super::program::{Program, few_lanes};
use super::resource::{component, format, resource};
use super::{Dice, values};
use crate::codec::{Form, Inst};
use crate::spec::Target;
use crate::state::{
    EXEC, FLAT_SCRATCH, M0, Machine, PRIVATE_APERTURE, Register, SCRATCH_BASE, SHARED_APERTURE,
    Wave,
};
use crate::symbolic::{Semantics, registers_of};

/// Room for the streamout registers, and for an ordered counter of any index.
const GDS_SIZE: u32 = 320;
/// Mapped around what the spec reaches, so that a stray store is seen as one.
const MARGIN: u64 = 8;
/// Random code may branch to itself.
const MOST_STEPS: u64 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    DataShare,
    Flat,
    Global,
    Scratch,
    Buffer,
    Scalar,
}

fn unit(form: &Form) -> Option<Unit> {
    Some(match form.opcode.encoding.as_str() {
        "ds" => Unit::DataShare,
        "flat" => Unit::Flat,
        "global" => Unit::Global,
        "scratch" => Unit::Scratch,
        "mubuf" | "mtbuf" => Unit::Buffer,
        "smem" => Unit::Scalar,
        _ => return None,
    })
}

pub fn uses_memory(form: &Form) -> bool {
    unit(form).is_some()
}

/// The instruction with other addressing modes and offsets, as far as they are legal.
pub(super) fn with_addressing<'a>(
    target: &Target,
    mut inst: Inst<'a>,
    dice: &mut impl Dice,
) -> Inst<'a> {
    for slot in &inst.form.slots {
        let any = dice.bits() as u32 & u32::MAX.unbounded_shr(32 - slot.field.width());
        let value = match slot.name.as_str() {
            "offset" if inst.form.slot("swizzled").is_some() => any,
            "offset" if is_formatted(&inst) => 4 * dice.below(8),
            "offset" if dice.one_in(4) => any & !dice.pick(&[15, 15, 0]),
            "offset" => dice.below(4) * dice.pick(&[16, 16, 16, 4, 1]),
            "offset0" | "offset1" if dice.one_in(8) => any,
            "offset0" | "offset1" => dice.below(3),
            "idxen" | "offen" | "scale_offset" | "glc" | "sc0" | "th" => any & 1,
            "addr64" | "gds" => dice.one_in(4).into(),
            "format" => format(target, dice),
            _ => continue,
        };
        let varied = inst.with_value(&slot.name, value);
        inst = varied.filter(|new| new.check().is_ok()).unwrap_or(inst);
    }
    inst.canonical()
}

/// Gives a program of one wave its addresses and its memory.
pub(super) fn furnish(
    semantics: &Semantics<'_>,
    insts: &[Inst<'_>],
    program: &mut Program,
    dice: &mut impl Dice,
) {
    let lds_size = dice.pick(&[64, 128, 128, 1024, 2048]) - dice.pick(&[0, 0, 0, 4, 3]);
    let contents = Contents::new(dice);
    let mut scene = Scene {
        target: semantics.isa().target(),
        wave: &mut program.machine.waves[0],
        lds_size,
        dice,
    };
    scene.set_wave_state(insts);
    for inst in insts {
        scene.set_data(inst, &contents);
    }
    // The first instruction's operands are the likeliest to be as they are set here.
    for inst in insts.iter().rev() {
        scene.set_addresses(inst);
    }
    let bulk = &mut fastrand::Rng::with_seed(dice.bits());
    program.machine.lds = contents.bytes(0..lds_size.into(), bulk);
    if insts.iter().any(|inst| inst.value("gds") == Some(1)) {
        program.machine.gds = contents.bytes(0..GDS_SIZE.into(), bulk);
    }
    let is_global = |inst: &Inst<'_>| !matches!(unit(inst.form), None | Some(Unit::DataShare));
    if insts.iter().any(is_global) {
        let Program {
            code,
            machine,
            choices,
        } = program;
        let touched = semantics.touched(code, machine, choices, MOST_STEPS);
        map(machine, touched, &contents, bulk);
    }
}

/// Now and then a region is a byte short, which is a fault if that byte is reached.
fn map(
    machine: &mut Machine,
    mut touched: Vec<(u64, usize)>,
    contents: &Contents,
    dice: &mut impl Dice,
) {
    touched.sort_unstable();
    let mut regions: Vec<Range<u64>> = Vec::new();
    for (start, length) in touched {
        let padded = start.saturating_sub(MARGIN)..start.saturating_add(length as u64 + MARGIN);
        match regions.last_mut() {
            Some(last) if padded.start <= last.end => last.end = last.end.max(padded.end),
            _ => regions.push(padded),
        }
    }
    if let Some(last) = regions.last_mut().filter(|_| dice.one_in(16)) {
        last.end = (last.end - MARGIN - u64::from(dice.below(2))).max(last.start);
    }
    for region in regions {
        let bytes = contents.bytes(region.clone(), dice);
        (machine.global.map(region.start, bytes.len() as u64, &bytes))
            .expect("the regions are apart");
    }
}

/// What memory and the data registers hold. With only two words, comparisons often find equals.
struct Contents(Option<[u32; 2]>);

impl Contents {
    fn new(dice: &mut impl Dice) -> Contents {
        Contents(dice.one_in(3).then(|| [(); 2].map(|()| values::word(dice))))
    }

    fn word(&self, dice: &mut impl Dice) -> u32 {
        match &self.0 {
            Some(words) => dice.pick(words),
            None => values::word(dice),
        }
    }

    fn bytes(&self, addresses: Range<u64>, dice: &mut impl Dice) -> Vec<u8> {
        let words = std::iter::repeat_with(|| self.word(dice)).flat_map(u32::to_le_bytes);
        let bytes = words.skip((addresses.start % 4) as usize);
        bytes
            .take((addresses.end - addresses.start) as usize)
            .collect()
    }
}

struct Scene<'a, D> {
    target: &'a Target,
    wave: &'a mut Wave,
    lds_size: u32,
    dice: &'a mut D,
}

impl<D: Dice> Scene<'_, D> {
    fn set_wave_state(&mut self, insts: &[Inst<'_>]) {
        let dice = &mut *self.dice;
        // A few lanes find what many would, in less time.
        if insts.iter().any(|inst| inst.opcode().contains("_tr")) {
            self.wave.set_pair(EXEC, u64::MAX);
        } else if !insts.iter().any(exchanges_lanes) && !dice.one_in(32) {
            self.wave.set_pair(EXEC, few_lanes(self.wave.size, dice));
        }
        let scratch = match self.target.descends_from("gfx9") {
            true => SCRATCH_BASE + 256 * u64::from(dice.below(4)),
            false => u64::from(dice.below(4)) << 32 | 1024,
        };
        self.wave.set_pair(FLAT_SCRATCH, scratch);
        self.wave.scalars[usize::from(M0)] = match dice.below(8) {
            0 => values::word(dice),
            _ if insts.iter().any(|inst| inst.value("gds") == Some(1)) => {
                (8 * dice.below(4)) << 16 | dice.pick(&[0xffff, 0xffff, self.lds_size, 30])
            }
            _ if insts.iter().any(takes_m0_as_address) => 4 * dice.below(8),
            1 | 2 => dice.below(self.lds_size),
            _ => u32::MAX << dice.below(3),
        };
    }

    fn set_data(&mut self, inst: &Inst<'_>, contents: &Contents) {
        if is_formatted(inst) && !self.dice.one_in(4) {
            let kind = self.dice.bits() as u32;
            self.set(inst, "data", |scene| four(|| component(kind, scene.dice)));
        } else if contents.0.is_some() {
            for name in ["data", "data1"] {
                self.set(inst, name, |scene| four(|| contents.word(scene.dice)));
            }
        }
    }

    fn set_addresses(&mut self, inst: &Inst<'_>) {
        let Some(unit) = unit(inst.form).filter(|_| !exchanges_lanes(inst)) else {
            return;
        };
        let offset = inst.number("offset").unwrap_or(0) as u64;
        let is_orderly = is_formatted(inst) && !self.dice.one_in(3);
        let unit_of_alignment = match is_formatted(inst) {
            true => 4,
            false => self.dice.pick(&[16, 16, 8, 8, 8, 4, 4, 2, 1]),
        };
        let near = |scene: &mut Self| u64::from(scene.dice.below(6) * unit_of_alignment);
        let in_share = |scene: &mut Self| {
            let last = (scene.lds_size - 16) & !15;
            u64::from(scene.dice.pick(&[0, 0, 0, last])) + near(scene)
        };
        // Some are just below a carry into the high word.
        let pointer = (self.dice.bits() >> 18 | self.dice.pick(&[0, 0, 0xffff_ffff])) & !31;
        let has_base = registers(inst, "base").next().is_some();
        for name in ["lds_destination", "lds_source"] {
            self.set(inst, name, |s| in_share(s).wrapping_sub(offset).into());
        }
        self.set(inst, "soffset", |s| near(s).into());
        self.set(inst, "resource", |s| resource(s.target, is_orderly, s.dice));
        self.set(inst, "base", |s| match unit {
            Unit::Scratch => near(s).into(),
            Unit::Scalar if registers(inst, "base").count() == 4 => {
                resource(s.target, false, s.dice)
            }
            Unit::Flat if s.dice.one_in(2) => SHARED_APERTURE.into(),
            _ => (pointer + near(s)).into(),
        });
        let is_negative = offset.cast_signed() < 0;
        self.set(inst, "address", |s| {
            u128::from(match unit {
                _ if s.dice.one_in(64) => values::word(s.dice).into(),
                Unit::DataShare if inst.opcode().contains("src2") => {
                    u64::from(s.dice.pick(&[0, 0, 2, 0x7ffe_u32])) << 17 | in_share(s)
                }
                Unit::DataShare => in_share(s).wrapping_sub(offset),
                Unit::Scratch if is_negative => near(s).wrapping_sub(offset),
                Unit::Scratch => near(s),
                Unit::Buffer if inst.value("idxen") == Some(1) => {
                    let records = s.dice.pick(&[4, 4, 80]);
                    near(s) << 32 | u64::from(s.dice.below(records))
                }
                Unit::Buffer if inst.value("addr64") != Some(1) => near(s),
                _ if has_base && s.dice.one_in(4) => near(s).wrapping_neg(),
                _ if has_base => near(s),
                Unit::Flat if s.dice.one_in(3) => SHARED_APERTURE + in_share(s),
                Unit::Flat if s.dice.one_in(3) => PRIVATE_APERTURE + near(s),
                _ => pointer + near(s),
            })
        });
    }

    /// Draws the operand's value anew for each lane, if the instruction has it in registers.
    fn set(&mut self, inst: &Inst<'_>, name: &str, mut draw: impl FnMut(&mut Self) -> u128) {
        let registers = Vec::from_iter(registers(inst, name).take(4));
        let lanes = match registers.first() {
            Some(Register::Vector(_)) => self.wave.pair(EXEC),
            Some(_) => 1,
            None => return,
        };
        for lane in (0..self.wave.size as usize).filter(|lane| lanes >> lane & 1 != 0) {
            let value = draw(self);
            for (word, register) in registers.iter().enumerate() {
                self.wave
                    .set(*register, lane, (value >> (32 * word)) as u64);
            }
        }
    }
}

fn registers(inst: &Inst<'_>, name: &str) -> impl Iterator<Item = Register> {
    let position = (inst.form.signature.iter()).position(|operand| operand.name == name);
    let argument = position.and_then(|position| inst.arguments().nth(position));
    argument.into_iter().flat_map(registers_of)
}

fn four(mut word: impl FnMut() -> u32) -> u128 {
    (0..4).fold(0, |all, _| all << 32 | u128::from(word()))
}

fn is_formatted(inst: &Inst<'_>) -> bool {
    inst.opcode().contains("_format_")
}

fn exchanges_lanes(inst: &Inst<'_>) -> bool {
    ["permute", "swizzle"].map(|word| inst.opcode().contains(word)) != [false; 2]
}

fn takes_m0_as_address(inst: &Inst<'_>) -> bool {
    let words = ["_lds_", "addtid", "append", "consume"];
    inst.value("lds") == Some(1) || words.iter().any(|word| inst.opcode().contains(word))
}
