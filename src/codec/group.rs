//! R600's ALU groups: up to five instructions, and the literals that they share.

use std::ops::Range;

use super::bundle::Bundle;
use super::decode::DecodeError;
use super::form::Content;
use super::inst::Inst;
use super::isa::Isa;
use super::legality::Violation;

pub const ALU_CLAUSE: &str = "alu";

const ALU_WORDS: usize = 2;
const VECTOR_SLOTS: u32 = 4;
pub const FIFTH_SLOT: usize = 4;

const GROUP_SLOTS: Violation<'static> = Violation {
    rule: "group-slots",
    message: "the group's instructions do not fit its slots in the order X, Y, Z, W, then T",
};
const REPEATED_SLOTS: Violation<'static> = Violation {
    rule: "repeated-slots",
    message: "this opcode must fill its group's slots from X up, with the same sources",
};
const JOINED_SLOTS: Violation<'static> = Violation {
    rule: "joined-slots",
    message: "this opcode works across several slots, and its group lacks one of them",
};

impl Isa {
    /// Adds the rest of the group to a bundle that holds its first instruction.
    pub(super) fn complete_group<'a>(
        &'a self,
        mut bundle: Bundle<'a>,
        code: &[u8],
    ) -> Result<Bundle<'a>, DecodeError<'a>> {
        let mut inst = bundle.insts[0];
        while !inst.ends_group() && bundle.insts.len() <= VECTOR_SLOTS as usize {
            inst = self.decode_in(ALU_CLAUSE, &code[bundle.size..])?;
            bundle.size += inst.size();
            bundle.insts.push(inst);
        }
        self.assign_slots(&bundle.insts)
            .map_err(|violation| DecodeError::Illegal { inst, violation })?;

        let pairs = bundle
            .insts
            .iter()
            .map(Inst::literal_pairs)
            .max()
            .unwrap_or(0);
        let (needed, left) = (bundle.size + 8 * pairs, code.len());
        let literals = code
            .get(bundle.size..needed)
            .ok_or(DecodeError::Truncated { needed, left })?;
        for inst in &mut bundle.insts {
            for (word, bytes) in inst.words[ALU_WORDS..]
                .iter_mut()
                .zip(literals.as_chunks().0)
            {
                *word = u32::from_le_bytes(*bytes);
            }
        }
        bundle.size = needed;
        Ok(bundle)
    }

    /// Slots go by the destination's channel (Evergreen §4.4). Evergreen has a fifth slot, T, for
    /// one instruction whose channel is taken or that only T can run.
    pub(super) fn assign_slots<'a>(
        &self,
        group: &[Inst<'a>],
    ) -> Result<Slots<'a>, Violation<'static>> {
        let has_fifth_slot = !self.target().descends_from("cayman");
        let (mut slots, mut next_free) = (Slots::default(), 0);
        for (index, inst) in group.iter().enumerate() {
            let unit = inst.value("unit").unwrap_or(ANY_UNIT);
            if inst.takes_vector_slot(next_free) {
                slots.vector[inst.channel() as usize] = Some(*inst);
                next_free = inst.channel() + 1;
            } else if has_fifth_slot && index + 1 == group.len() && unit != VECTOR_SLOT_ONLY {
                slots.fifth = Some(*inst);
            } else {
                return Err(GROUP_SLOTS);
            }
        }
        if !group.last().is_some_and(Inst::ends_group) {
            return Err(GROUP_SLOTS);
        }
        for inst in slots.vector.iter().flatten() {
            let is_partner = |channel: u32| {
                slots.vector[channel as usize].is_some_and(|other| {
                    other.opcode() == inst.opcode()
                        && (!inst.is_repeated() || other.source_fields().eq(inst.source_fields()))
                })
            };
            match inst.channels_needed().all(is_partner) {
                true => {}
                false if inst.is_repeated() => return Err(REPEATED_SLOTS),
                false => return Err(JOINED_SLOTS),
            }
        }
        Ok(slots)
    }
}

impl Bundle<'_> {
    /// The slot of each instruction of an ALU group: 0 to 3 for X to W, or [`FIFTH_SLOT`].
    pub fn slots(&self) -> impl Iterator<Item = usize> {
        let mut next_free = 0;
        self.insts.iter().map(move |inst| {
            let is_vector = inst.takes_vector_slot(next_free);
            next_free = inst.channel() + 1;
            if is_vector {
                inst.channel() as usize
            } else {
                FIFTH_SLOT
            }
        })
    }
}

/// A group's instructions, by the units that run them.
#[derive(Default)]
pub(super) struct Slots<'a> {
    pub vector: [Option<Inst<'a>>; VECTOR_SLOTS as usize],
    pub fifth: Option<Inst<'a>>,
}

/// Values of an ALU form's `unit`.
const ANY_UNIT: u32 = 0;
const VECTOR_SLOT_ONLY: u32 = 1;
const FIFTH_SLOT_ONLY: u32 = 2;

impl Inst<'_> {
    /// Code that runs this instruction and nothing else. On R600 that is a group of its own,
    /// with as many of `literals` as it reads.
    pub fn standalone(&self, literals: [u32; 4]) -> Vec<u8> {
        if self.form.clause != ALU_CLAUSE {
            return self.bytes();
        }
        let (own_channel, channels) = (self.channel(), self.channels_needed());
        let mut code = Vec::new();
        for channel in channels.clone() {
            let is_last = channel + 1 == channels.end;
            let mut copy = self.with_value("last", is_last.into()).unwrap_or(*self);
            if channel != own_channel {
                copy = copy.with_value("channel", channel).unwrap_or(copy);
                copy = copy.with_value("write", 0).unwrap_or(copy);
            }
            copy.encode(&mut code);
        }
        let read = literals.iter().take(2 * self.literal_pairs());
        code.extend(read.flat_map(|literal| literal.to_le_bytes()));
        code
    }

    fn channel(&self) -> u32 {
        self.value("channel").unwrap_or(0) % VECTOR_SLOTS
    }

    fn takes_vector_slot(&self, next_free: u32) -> bool {
        self.channel() >= next_free && self.value("unit") != Some(FIFTH_SLOT_ONLY)
    }

    fn is_repeated(&self) -> bool {
        self.value("repeats") == Some(1)
    }

    /// The slots that must all hold its opcode.
    fn channels_needed(&self) -> Range<u32> {
        let (channel, count) = (self.channel(), self.form.group_slots);
        if self.is_repeated() {
            return 0..count.max(channel + 1);
        }
        let first = channel - channel % count;
        first..VECTOR_SLOTS.min(first + count)
    }

    pub(super) fn ends_group(&self) -> bool {
        self.value("last") != Some(0)
    }

    /// How many pairs of literals its group needs for it.
    pub(super) fn literal_pairs(&self) -> usize {
        let read = self
            .form
            .slots
            .iter()
            .filter_map(|slot| match &slot.content {
                Content::Value(notation) => notation.group_literal(slot.field.get(&self.words)),
                Content::Register(_) => None,
            });
        read.max().map_or(0, |index| index as usize / 2 + 1)
    }

    /// Known only for an instruction that came from [`Isa::fetch`].
    pub(super) fn group_literal(&self, index: u32) -> u32 {
        self.words[ALU_WORDS + index as usize]
    }

    /// Each is a selector above two bits of channel.
    pub(super) fn source_fields(&self) -> impl Iterator<Item = u32> {
        let is_source = |index: usize| !self.form.signature[index].is_output;
        let sources = self
            .form
            .slots
            .iter()
            .filter(move |slot| slot.parameter.is_some_and(is_source));
        sources.map(|slot| slot.field.get(&self.words))
    }
}
