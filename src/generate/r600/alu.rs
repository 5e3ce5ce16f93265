//! ALU groups around one opcode.

use std::ops::Range;

use super::draft::{Draft, blank, with, with_any};
use super::machine::{COPIES, DATA_REGISTERS, INDEXES, RESULTS, SHARE_ADDRESSES, reads_doubles};
use crate::codec::{FIFTH_SLOT, Form, Inst};
use crate::generate::{Dice, values};
use crate::spec::Kind;
use crate::state::r600::constant_buffer;

/// Source fields: a selector above two bits of channel.
pub(super) const CACHES: [u32; 4] = [128 << 2, 160 << 2, 256 << 2, 288 << 2];
const QUEUE_A: u32 = 219 << 2;
const QUEUE_B: u32 = 220 << 2;
const QUEUE_A_POP: u32 = 221 << 2;
const QUEUE_B_POP: u32 = 222 << 2;
const ACTIVE_MASK: u32 = 229 << 2;
pub(super) const LOOP_INDEX: u32 = 238 << 2;
const FIRST_INLINE: u32 = 244 << 2;
pub(super) const ZERO: u32 = 248 << 2;
pub(super) const ONE: u32 = 250 << 2;
pub(super) const LITERAL: u32 = 253 << 2;
pub(super) const PV: u32 = 254 << 2;
const PS: u32 = 255 << 2;

/// T0.ZZXY and T0.YXZZ.
const CUBE_SOURCES: [[u32; 4]; 2] = [[2, 2, 0, 1], [1, 0, 2, 2]];

const BY_LOOP_INDEX: u32 = 4;
const IF_PREDICATE: u32 = 3;

/// Opcodes that take another slot's result: the opcode there, and how far on it is.
const CHAINS: [(&str, &str, u32); 10] = [
    ("BCNT_ACCUM_PREV_INT", "BCNT_INT", 1),
    ("MBCNT_32LO_ACCUM_PREV_INT", "MBCNT_32HI_INT", 1),
    ("SAD_ACCUM_PREV_UINT", "SAD_ACCUM_UINT", 1),
    ("DOT", "MUL", 1),
    ("DOT_IEEE", "MUL_IEEE", 1),
    ("ADD_PREV", "MUL", 2),
    ("MUL_PREV", "MUL", 2),
    ("MUL_IEEE_PREV", "MUL_IEEE", 2),
    ("MULADD_PREV", "MUL", 2),
    ("MULADD_IEEE_PREV", "MUL_IEEE", 2),
];

pub(super) const fn gpr(register: u32, channel: u32) -> u32 {
    4 * register + channel
}

/// Whether a group of this form alone computes from its registers and nothing else.
pub fn stands_alone(form: &Form) -> bool {
    let has_result = form.signature.iter().any(|operand| operand.is_output);
    let is_chained = CHAINS.iter().any(|(id, ..)| *id == form.opcode.id);
    form.clause == "alu"
        && has_result
        && !is_chained
        && blank(form).value("effect") != Some(2)
        && form.opcode.id != "SET_LDS_SIZE"
}

fn with_sources<'a>(inst: Inst<'a>, sources: &[u32]) -> Option<Inst<'a>> {
    let names = inst.form.signature.iter().filter(|p| !p.is_output);
    (names.zip(sources)).try_fold(inst, |inst, (p, source)| inst.with_value(&p.role, *source))
}

impl<'a, D: Dice> Draft<'a, D> {
    pub fn alu(&self, opcode: &str, result: u32, sources: &[u32]) -> Option<Inst<'a>> {
        with_sources(self.inst(opcode, &[("out0", result)])?, sources)
    }

    /// With as many of the literals as it reads. `None` if the instructions fit no group.
    pub fn group(&self, insts: &[Inst<'a>], literals: [u32; 4]) -> Option<Vec<u8>> {
        let mut code = Vec::new();
        for (count, inst) in (1..).zip(insts) {
            let is_last = count == insts.len();
            inst.with_value("last", is_last.into())?.encode(&mut code);
        }
        code.extend(literals.iter().flat_map(|literal| literal.to_le_bytes()));
        code.truncate(self.isa.fetch(&code).ok()?.size);
        Some(code)
    }

    pub fn lone(
        &self,
        opcode: &str,
        result: u32,
        sources: &[u32],
        literal: u32,
    ) -> Option<Vec<u8>> {
        self.group(&[self.alu(opcode, result, sources)?], [literal, 3, 0, 0])
    }

    fn move_to_address(&self, source: u32, literal: u32) -> Option<Vec<u8>> {
        let inst = with_any(self.alu("MOVA_INT", 0, &[source])?, &[("write", 0)]);
        self.group(&[inst], [literal; 4])
    }

    /// A clause that gives CF_IDX0 or CF_IDX1 this value.
    pub fn set_index(&mut self, which: u32, value: u32) -> Option<()> {
        let code = if self.is_cayman() {
            self.lone("MOVA_INT", 2 + which, &[LITERAL], value)?
        } else {
            let set = self.inst(&format!("SET_CF_IDX{which}"), &[])?;
            [
                self.move_to_address(LITERAL, value)?,
                self.group(&[set], [0; 4])?,
            ]
            .concat()
        };
        self.alu_clause("ALU", code)
    }

    pub fn exercise_alu(&mut self, form: &'a Form) -> Option<()> {
        let code = match form.opcode.id.as_str() {
            "GROUP_BARRIER" => self.across_barrier()?,
            "SET_CF_IDX0" => return self.jump_table(0),
            "SET_CF_IDX1" => return self.jump_table(1),
            "MOVA_INT" => {
                let set = with_sources(blank(form), &[gpr(INDEXES, 2)])?;
                let read = self.alu("MOV", gpr(COPIES, 0), &[gpr(2, 1)])?;
                let groups = [set, read.with_value("rel0", 1)?];
                self.in_turn(&groups)?
            }
            "SET_MODE" => {
                let set = with_sources(blank(form), &[self.dice.below(16), self.dice.below(16)])?;
                let add = self.alu("MUL_IEEE", gpr(RESULTS, 1), &[gpr(0, 0), gpr(1, 0)])?;
                let later = self.alu("ADD", gpr(RESULTS, 2), &[gpr(0, 1), gpr(1, 1)])?;
                [
                    self.group(&[set, add], [0; 4])?,
                    self.group(&[later], [0; 4])?,
                ]
                .concat()
            }
            "SET_LDS_SIZE" => {
                let set = with(
                    with_sources(blank(form), &[LITERAL, ZERO])?,
                    &[("write", 0)],
                )?;
                let size = 4 * self.dice.below(128);
                let access = self.share_access(self.inst("LDS_XCHG_RET", &[])?.form)?;
                [self.group(&[set], [size; 4])?, access].concat()
            }
            _ if form.name == "lds" => self.share_access(form)?,
            _ => self.computation(form)?,
        };
        // A mask that is never restored would leave the rest of the program little to do.
        let sets_predicate = blank(form).value("effect") == Some(1);
        if sets_predicate && (self.loops > 0 || !self.pending.is_empty()) {
            self.alu_clause("ALU_PUSH_BEFORE", code)?;
            self.mark("ALU_POP_AFTER")?;
        } else {
            self.alu_clause("ALU", code)?;
        }
        if form.opcode.id.starts_with("KILL") {
            self.emit("POP", &[("target", self.here() + 1), ("vpm", 1)])?;
        }
        Some(())
    }

    fn in_turn(&self, insts: &[Inst<'a>]) -> Option<Vec<u8>> {
        let groups = insts.iter().map(|inst| self.group(&[*inst], [0; 4]));
        Some(groups.collect::<Option<Vec<_>>>()?.concat())
    }

    /// Each wave adds to the LDS, and after the barrier reads what all have added.
    fn across_barrier(&mut self) -> Option<Vec<u8>> {
        (self.waves, self.uses_shares) = (2 + self.dice.below(2) as usize, true);
        let address = gpr(SHARE_ADDRESSES, 0);
        self.in_turn(&[
            with_sources(self.inst("LDS_ADD", &[])?, &[address, gpr(0, 0)])?,
            self.inst("GROUP_BARRIER", &[])?,
            with_sources(self.inst("LDS_READ_RET", &[])?, &[address])?,
            self.alu("MOV", gpr(COPIES, 0), &[QUEUE_A_POP])?,
        ])
    }

    /// One or two accesses, and then as many pops.
    fn share_access(&mut self, form: &'a Form) -> Option<Vec<u8>> {
        let count = 1 + self.dice.below(2);
        let mut insts = Vec::new();
        for _ in 0..count {
            let inst = with_sources(blank(form), &self.share_operands(form))?;
            insts.push(with_any(inst, &[("offset", self.dice.below(3))]));
        }
        for at in (0..count).filter(|_| form.opcode.id.ends_with("_RET")) {
            let [peek, pop] = self
                .dice
                .pick(&[[QUEUE_B, QUEUE_A_POP], [QUEUE_A, QUEUE_B_POP]]);
            insts.push(self.alu("MOV", gpr(COPIES + at, 0), &[peek])?);
            insts.push(self.alu("MOV", gpr(COPIES + at, 1), &[pop])?);
        }
        self.in_turn(&insts)
    }

    /// The registers for an LDS or GDS opcode's address and data.
    pub fn share_operands(&mut self, form: &Form) -> [u32; 3] {
        self.uses_shares = true;
        let has = |part: &str| form.opcode.id.contains(part);
        let aligned = if has("BYTE") {
            3
        } else if has("SHORT") {
            2
        } else {
            0
        };
        let mut operands = [gpr(SHARE_ADDRESSES, aligned), self.data(), self.data()];
        if has("READ2") || has("READWRITE") {
            operands[1] = gpr(SHARE_ADDRESSES, 1);
        }
        operands
    }

    pub fn data(&mut self) -> u32 {
        self.dice.below(4 * DATA_REGISTERS)
    }

    fn computation(&mut self, form: &'a Form) -> Option<Vec<u8>> {
        let is_rich = self.dice.one_in(2);
        let mut code = if is_rich {
            self.prologue()?
        } else {
            Vec::new()
        };
        let mut insts = self.joined(form, is_rich)?;
        let next = insts.last()?.value("channel")? + 1;
        if is_rich && form.group_slots == 1 && insts[0].value("unit") != Some(2) {
            // A neighbour, which on Evergreen may be in the slot T and write the same register.
            let channel = if self.is_cayman() {
                next
            } else {
                self.dice.below(4)
            };
            let source = self.source(true);
            insts.extend(
                self.alu("NOT_INT", gpr(RESULTS, channel), &[source])
                    .filter(|_| channel < 4),
            );
        }
        let literals = [(); 4].map(|()| values::word(self.dice));
        let group = self.group(&insts, literals)?;
        let observers = self.observers(&group)?;
        code.extend([group, observers].concat());
        Some(code)
    }

    /// Sets AR, the predicate, PV and PS.
    fn prologue(&mut self) -> Option<Vec<u8>> {
        let test = self.alu("PRED_SETGT_UINT", 0, &[gpr(INDEXES, 0), gpr(INDEXES, 3)])?;
        let test = with(test, &[("write", 0), ("update_pred", 1)])?;
        let slots = if self.is_cayman() { 4 } else { 5 };
        let fill = |slot: u32| with(self.alu("MOV", slot % 4, &[slot + 4])?, &[("write", 0)]);
        let fillers: Vec<Inst<'a>> = (0..slots).map(fill).collect::<Option<_>>()?;
        let groups = [
            self.move_to_address(gpr(INDEXES, 2), 0)?,
            self.group(&[test], [0; 4])?,
            self.group(&fillers, [0; 4])?,
        ];
        Some(groups.concat())
    }

    /// The opcode in all the slots that it needs, and the one whose result it takes.
    fn joined(&mut self, form: &'a Form, is_rich: bool) -> Option<Vec<Inst<'a>>> {
        let chain = CHAINS.iter().find(|(id, ..)| *id == form.opcode.id);
        let (count, reach) = (form.group_slots, chain.map_or(0, |(.., reach)| *reach));
        let first = count * self.dice.below((4 - reach) / count);
        let mut inst = self.with_outputs(blank(form), is_rich && chain.is_none());
        let is_repeated = inst.value("repeats") == Some(1);
        let mut insts = Vec::new();
        for channel in first..first + count {
            if channel == first || !is_repeated {
                inst = self.with_inputs(inst, channel, first..first + count, is_rich)?;
            }
            let write = (!self.dice.one_in(8)).into();
            let place = [
                ("out0", gpr(RESULTS, channel)),
                ("channel", channel),
                ("write", write),
            ];
            insts.push(with_any(inst, &place));
        }
        if let Some((_, opcode, _)) = chain {
            let sources = [self.data(), self.data(), self.data()];
            insts.push(self.alu(opcode, gpr(RESULTS, first + reach), &sources)?);
        }
        Some(insts)
    }

    /// The modifiers that all of an opcode's slots share.
    fn with_outputs(&mut self, inst: Inst<'a>, is_rich: bool) -> Inst<'a> {
        let form = inst.form;
        let mut fields = Vec::new();
        if inst.value("effect") == Some(1) && !form.opcode.id.starts_with("KILL") {
            fields.extend([
                ("update_pred", self.dice.below(2)),
                ("update_exec", self.dice.below(2)),
            ]);
            let ways: &[u32] = if self.loops > 0 {
                &[0, 1, 2, 3]
            } else {
                &[0, 3]
            };
            fields.push(("exec_update", self.dice.pick(ways)));
        } else if takes_output_modifiers(form) && self.dice.one_in(3) {
            fields.extend([("clamp", self.dice.below(2)), ("omod", self.dice.below(4))]);
        }
        if is_rich {
            fields.push(("pred_sel", self.dice.pick(&[0, 0, 2, 3])));
            fields.push(("index", self.dice.pick(&[0, 0, BY_LOOP_INDEX])));
        }
        with_any(inst, &fields)
    }

    fn with_inputs(
        &mut self,
        mut inst: Inst<'a>,
        channel: u32,
        slots: Range<u32>,
        is_rich: bool,
    ) -> Option<Inst<'a>> {
        let form = inst.form;
        for (position, input) in (0..).zip(form.signature.iter().filter(|p| !p.is_output)) {
            let (source, is_signed) = match form.opcode.id.as_str() {
                "CUBE" => (CUBE_SOURCES[position as usize][channel as usize], false),
                _ if reads_doubles(form) => double_source(form, position, channel, &slots),
                _ => (
                    self.source(is_rich),
                    input.ty.kind == Kind::Float || form.opcode.id == "MOV",
                ),
            };
            inst = inst.with_value(&input.role, source)?;
            let is_indexable = source < CACHES[0] || (CACHES[0]..CACHES[1]).contains(&source);
            // Only the first slot has the sign, and an opcode with three sources has no `abs`.
            let marks = [
                ("neg", is_signed),
                ("abs", is_signed),
                ("rel", is_rich && is_indexable && slots.len() == 1),
            ];
            for (mark, is_allowed) in marks {
                let is_set = is_allowed && self.dice.one_in(4);
                inst = with_any(inst, &[(&format!("{mark}{position}"), is_set.into())]);
            }
        }
        Some(inst)
    }

    /// What is not in a register needs the prologue, or constant buffers.
    fn source(&mut self, is_rich: bool) -> u32 {
        let channel = self.dice.below(4);
        match self.dice.below(if is_rich { 12 } else { 1 }) {
            1 => LITERAL + channel,
            2 => FIRST_INLINE + 4 * self.dice.below(9),
            3 => PV + channel,
            4 if !self.is_cayman() => PS,
            5 => self.dice.pick(&[ACTIVE_MASK, ACTIVE_MASK + 4, LOOP_INDEX]),
            6 => {
                let cache = self.dice.below(2);
                self.map(constant_buffer(cache), 32 * 16);
                // A group has ports for two pairs.
                CACHES[cache as usize] + [4, 30 * 4 + 2][cache as usize] + channel % 2
            }
            _ => self.data(),
        }
    }

    /// Copies the previous results and the predicate that a group leaves.
    fn observers(&self, group: &[u8]) -> Option<Vec<u8>> {
        let bundle = self.isa.fetch(group).ok()?;
        let mut copies = Vec::new();
        for (inst, slot) in bundle.insts.iter().zip(bundle.slots()) {
            copies.extend(match slot {
                _ if inst.outputs().next().is_none() => None,
                FIFTH_SLOT => Some(self.alu("MOV", gpr(COPIES + 1, 0), &[PS])?),
                _ => Some(self.alu("MOV", gpr(COPIES, slot as u32), &[PV + slot as u32])?),
            });
        }
        let mut code = if copies.is_empty() {
            Vec::new()
        } else {
            self.group(&copies, [0; 4])?
        };
        if bundle.insts[0].value("effect") == Some(1) {
            let copy = self.alu("MOV", gpr(COPIES + 1, 1), &[ONE])?;
            code.extend(self.group(&[copy.with_value("pred_sel", IF_PREDICATE)?], [0; 4])?);
        }
        Some(code)
    }
}

fn takes_output_modifiers(form: &Form) -> bool {
    let gives_float = form
        .signature
        .iter()
        .any(|p| p.is_output && p.ty.kind == Kind::Float);
    (gives_float && blank(form).value("effect") == Some(0)) || form.opcode.id == "MOV"
}

/// The half of a double that a slot reads, and whether it is the one with the sign. The last slot
/// takes the low word, but FREXP_64's second does, and a transcendental reads both in each slot.
fn double_source(form: &Form, position: u32, channel: u32, slots: &Range<u32>) -> (u32, bool) {
    match form.opcode.id.as_str() {
        _ if blank(form).value("repeats") == Some(1) || slots.len() == 1 => {
            (gpr(0, position), position == 0)
        }
        "LDEXP_64" if position == 1 => (gpr(INDEXES, 2), false),
        "FREXP_64" => (gpr(0, channel), false),
        _ if slots.len() == 2 => (gpr(position, channel), channel == slots.start),
        _ => (gpr(position, (channel == 3).into()), false),
    }
}
