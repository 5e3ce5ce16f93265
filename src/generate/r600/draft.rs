//! A program as it is written: control flow, and clauses that get their addresses at the end.

use std::collections::BTreeMap;

use crate::codec::{Form, Inst, Isa};
use crate::generate::{Dice, Program};

const WORD: usize = 8;

/// Slots by name, with their values.
pub(super) type Fields<'a> = &'a [(&'a str, u32)];

pub(super) struct Draft<'a, D> {
    pub isa: &'a Isa,
    pub dice: &'a mut D,
    /// The forms that are still to be placed, in any body.
    pub pending: Vec<&'a Form>,
    /// The size of each window that the code reaches into.
    pub regions: BTreeMap<u64, u64>,
    pub uses_shares: bool,
    pub waves: usize,
    /// How many constructs, and how many loops, are open.
    pub depth: u32,
    pub loops: u32,
    flow: Vec<Inst<'a>>,
    /// Each with the control flow instruction that starts it.
    clauses: Vec<(usize, Vec<u8>)>,
}

pub(super) fn with<'a>(inst: Inst<'a>, fields: Fields<'_>) -> Option<Inst<'a>> {
    let set = |inst: Inst<'a>, (slot, value): &(&str, u32)| inst.with_value(slot, *value);
    fields.iter().try_fold(inst, set)
}

/// Leaves out the fields that the form does not have.
pub(super) fn with_any<'a>(inst: Inst<'a>, fields: Fields<'_>) -> Inst<'a> {
    let set =
        |inst: Inst<'a>, (slot, value): &(&str, u32)| inst.with_value(slot, *value).unwrap_or(inst);
    fields.iter().fold(inst, set)
}

pub(super) fn blank(form: &Form) -> Inst<'_> {
    Inst::new(form, form.blank)
}

impl<'a, D: Dice> Draft<'a, D> {
    pub fn new(isa: &'a Isa, dice: &'a mut D) -> Self {
        Draft {
            isa,
            dice,
            pending: Vec::new(),
            regions: BTreeMap::new(),
            uses_shares: false,
            waves: 1,
            depth: 0,
            loops: 0,
            flow: Vec::new(),
            clauses: Vec::new(),
        }
    }

    pub fn is_cayman(&self) -> bool {
        self.isa.target().descends_from("cayman")
    }

    /// In the opcode's first form that has these fields.
    pub fn inst(&self, opcode: &str, fields: Fields<'_>) -> Option<Inst<'a>> {
        let mut forms = self.isa.forms().filter(|form| form.opcode.id == opcode);
        forms.find_map(|form| with(blank(form), fields))
    }

    /// The address of the next control flow instruction.
    pub fn here(&self) -> u32 {
        self.flow.len() as u32
    }

    /// Gives its address.
    pub fn push(&mut self, inst: Inst<'a>) -> u32 {
        self.flow.push(inst);
        self.here() - 1
    }

    pub fn emit(&mut self, opcode: &str, fields: Fields<'_>) -> Option<u32> {
        Some(self.push(self.inst(opcode, fields)?))
    }

    /// Makes the next instruction the target of that one.
    pub fn land(&mut self, branch: u32) -> Option<()> {
        let inst = self.flow[branch as usize].with_value("target", self.here())?;
        self.flow[branch as usize] = inst;
        Some(())
    }

    pub fn start_clause(&mut self, start: Inst<'a>, code: Vec<u8>) -> Option<()> {
        let size = if start.form.slot("cache0").is_some() {
            WORD
        } else {
            2 * WORD
        };
        let start = start.with_value("count", (code.len() / size - 1) as u32)?;
        self.clauses.push((self.flow.len(), code));
        self.flow.push(start);
        Some(())
    }

    /// An ALU clause that finds the constants where bare groups do.
    pub fn alu_clause(&mut self, opcode: &str, code: Vec<u8>) -> Option<()> {
        const TWO_LINES: u32 = 2 << 12;
        let locks = [("cache0", TWO_LINES), ("cache1", TWO_LINES | 1 << 8)];
        self.start_clause(self.inst(opcode, &locks)?, code)
    }

    pub fn map(&mut self, start: u64, size: u32) {
        let known = self.regions.entry(start).or_default();
        *known = (*known).max(size.into());
    }

    /// One plain ALU clause is often left bare.
    pub fn finish(mut self, focus: Option<&Form>) -> Option<Program> {
        let is_bare = matches!(self.flow[..], [only] if only.opcode() == "ALU")
            && focus.is_some_and(|form| form.clause == "alu")
            && !self.dice.one_in(4);
        let code = if is_bare {
            self.clauses.pop()?.1
        } else {
            self.link()?
        };
        let (mut machine, choices) = self.start_state(focus);
        machine.is_program = !is_bare;
        Some(Program {
            code,
            machine,
            choices,
        })
    }

    fn link(&mut self) -> Option<Vec<u8>> {
        self.emit("CF_END", &[])?;
        let mut code = vec![0; self.flow.len() * WORD];
        for (start, clause) in &self.clauses {
            code.resize(code.len().next_multiple_of(2 * WORD), 0);
            let address = (code.len() / WORD) as u32;
            self.flow[*start] = self.flow[*start].with_value("address", address)?;
            code.extend(clause);
        }
        for (place, inst) in code.chunks_mut(WORD).zip(&self.flow) {
            place.copy_from_slice(&inst.bytes());
        }
        Some(code)
    }
}
