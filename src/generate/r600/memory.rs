//! Fetches and writes, with addresses that stay inside the memory that they map.

use super::alu::gpr;
use super::draft::{Draft, blank, with, with_any};
use super::machine::{COPIES, DATA_REGISTERS, INDEXES, MOST_INDEX, RESULTS};
use crate::codec::{Form, Inst};
use crate::generate::Dice;
use crate::state::SCRATCH_BASE;
use crate::state::r600::{self, fetch_buffer};

/// Those of 8, 16 and 32 bits in one to four channels, and 2_10_10_10.
const FETCH_FORMATS: [u32; 21] = [
    1, 7, 44, 26, 5, 15, 45, 31, 6, 16, 46, 32, 13, 29, 47, 34, 14, 30, 48, 35, 25,
];
const FETCH_BUFFERS: [u32; 8] = [0, 1, 1, 2, 3, 4, 160, 168];
/// Enough for the highest index, base and burst, with elements of 16 bytes.
const ARRAY_SIZE: u32 = 16 * (MOST_INDEX + 8);
const SCRATCH_SIZE: u32 = 64 * ARRAY_SIZE;
const INDEXED: u32 = 1;

impl<'a, D: Dice> Draft<'a, D> {
    pub fn exercise_fetch(&mut self, form: &'a Form) -> Option<()> {
        match form.name.as_str() {
            "gds" | "tessellation_write" => self.global_share(form),
            _ => self.fetch_clause("TC", form),
        }
    }

    pub fn fetch_clause(&mut self, opcode: &str, form: &'a Form) -> Option<()> {
        let fields = [
            ("d", RESULTS),
            ("semantic", self.dice.pick(&[RESULTS, COPIES, 200])),
            ("dst_sel", self.selectors()),
            ("a", INDEXES),
            ("src_sel", self.dice.pick(&[0, 3])),
            ("format", self.dice.pick(&FETCH_FORMATS)),
            ("number_format", self.dice.below(3)),
            ("signed", self.dice.below(2)),
            ("no_zero", self.dice.below(2)),
        ];
        let mut inst = with_any(blank(form), &fields);
        if inst.value("format") == Some(0) {
            inst = inst.with_value("format", FETCH_FORMATS[1])?;
        }
        let inst = match form.name.as_str() {
            "memory_read" => self.array_read(inst)?,
            _ => self.buffer_read(inst)?,
        };
        self.start_clause(self.inst(opcode, &[])?, inst.bytes())
    }

    /// Mostly each channel to its own place.
    fn selectors(&mut self) -> u32 {
        let mut selector = |own| match self.dice.one_in(3) {
            true => self.dice.pick(&[0, 1, 2, 3, 4, 5, 7]),
            false => own,
        };
        (0..4)
            .map(|channel| selector(channel) << (3 * channel))
            .sum()
    }

    /// The value for a field such as `rat_index`, and what it adds.
    fn number_index(&mut self) -> Option<(u32, u32)> {
        if !self.dice.one_in(6) {
            return Some((0, 0));
        }
        let which = self.dice.below(2);
        self.set_index(which, 1)?;
        Some((1 + which, 1))
    }

    fn buffer_read(&mut self, inst: Inst<'a>) -> Option<Inst<'a>> {
        let (buffer, (selector, added)) = (self.dice.pick(&FETCH_BUFFERS), self.number_index()?);
        self.map(fetch_buffer(buffer + added)?.base, ARRAY_SIZE);
        // A swap needs whole words.
        let has_words = matches!(
            inst.opcode(),
            "VTX_READ_32" | "VTX_READ_64" | "VTX_READ_128"
        );
        let fields = [
            ("buffer", buffer),
            ("buffer_index", selector),
            ("offset", self.dice.below(32)),
            ("type", self.dice.pick(&[0, 1, 2, 2])),
            ("no_stride", self.dice.one_in(8).into()),
            ("resource_format", self.dice.one_in(8).into()),
            ("endian", if has_words { self.dice.below(3) } else { 0 }),
        ];
        with(inst, &fields)
    }

    fn array_read(&mut self, inst: Inst<'a>) -> Option<Inst<'a>> {
        let is_scratch = inst.opcode() == "MEM_RD_SCRATCH";
        match is_scratch {
            true => self.map(SCRATCH_BASE, SCRATCH_SIZE),
            false => self.map(r600::SCATTER_BUFFER, ARRAY_SIZE),
        }
        let indexed = (!self.dice.one_in(4)).into();
        with(self.with_array(inst)?, &[("indexed", indexed)])
    }

    fn with_array(&mut self, inst: Inst<'a>) -> Option<Inst<'a>> {
        let fields = [
            ("base", self.dice.below(4)),
            ("size", self.dice.pick(&[7, MOST_INDEX + 1, 0xfff])),
            ("elem_size", self.dice.pick(&[0, 1, 3, 3])),
            ("burst", self.dice.pick(&[0, 0, 1])),
        ];
        with(inst, &fields)
    }

    /// The operands are gathered in one register first.
    fn global_share(&mut self, form: &'a Form) -> Option<()> {
        let operands = self.share_operands(form);
        let order = self.dice.pick(&[[0, 1, 2], [3, 0, 1], [2, 3, 0]]);
        let mut code = Vec::new();
        for (channel, operand) in order.into_iter().zip(operands) {
            code.extend(self.lone("MOV", gpr(COPIES, channel), &[operand], 0)?);
        }
        self.alu_clause("ALU", code)?;
        let is_ordered = form.opcode.id.contains("ORDERED");
        if is_ordered {
            self.map(r600::ORDERED_COUNT, 4);
        } else if form.opcode.id == "TF_WRITE" {
            self.map(r600::TESSELLATION_FACTORS, 1024);
        }
        let has_offset = ["_REL", "WRITE2", "XCHG2"]
            .iter()
            .any(|part| form.opcode.id.contains(part));
        let fields = [
            ("d", RESULTS),
            ("dst_sel", self.selectors()),
            ("a", COPIES),
            ("src_sel", order[2] << 6 | order[1] << 3 | order[0]),
            ("offset", if has_offset { self.dice.below(3) } else { 0 }),
            ("broadcast", (is_ordered || self.dice.one_in(8)).into()),
        ];
        self.start_clause(
            self.inst("GDS", &[])?,
            with_any(blank(form), &fields).bytes(),
        )
    }

    pub fn exercise_write(&mut self, form: &'a Form) -> Option<()> {
        let id = form.opcode.id.as_str();
        let fields = [
            ("data", self.dice.below(DATA_REGISTERS - 1)),
            ("index", INDEXES),
            ("type", self.dice.pick(&[INDEXED, INDEXED, INDEXED + 2, 0])),
            ("components", 1 + self.dice.below(15)),
        ];
        let mut inst = with(blank(form), &fields)?;
        inst = if id.starts_with("MEM_RAT") {
            self.rat_write(inst)?
        } else {
            self.array_write(inst)?
        };
        if id.contains("COMBINED") {
            inst = with(inst, &[("data", INDEXES), ("type", 0), ("burst", 0)])?;
        }
        self.push(inst);
        Some(())
    }

    fn array_write(&mut self, inst: Inst<'a>) -> Option<Inst<'a>> {
        let id = inst.opcode();
        let number = id.chars().last()?.to_digit(10).unwrap_or(0);
        match id {
            "MEM_WR_SCRATCH" => self.map(SCRATCH_BASE, SCRATCH_SIZE),
            _ if id.contains("STREAM") => self.map(r600::stream_buffer(number), ARRAY_SIZE),
            _ if id.contains("RING") => self.map(r600::ring_buffer(number), ARRAY_SIZE),
            _ => self.map(r600::SCATTER_BUFFER, ARRAY_SIZE),
        }
        // A burst's registers would overlap in elements of less than four words.
        let inst = self.with_array(inst)?;
        Some(if inst.value("elem_size") == Some(3) {
            inst
        } else {
            inst.with_value("burst", 0)?
        })
    }

    fn rat_write(&mut self, inst: Inst<'a>) -> Option<Inst<'a>> {
        let (rat, (selector, added)) = (self.dice.below(2), self.number_index()?);
        self.map(r600::rat(rat + added), ARRAY_SIZE);
        let inst = with(inst, &[("rat", rat), ("rat_index", selector)])?;
        let operation = match inst.form.name.as_str() {
            "rat_store" => return inst.with_value("operation", 20),
            "rat_atomic" => self.dice.below(20) + 32 * self.dice.below(2),
            "rat_mask_or" => return inst.with_value("components", 15),
            _ => return Some(inst),
        };
        self.map(r600::return_buffer(rat + added), 4 * 64);
        let mut code = self.lone("MOV", gpr(COPIES, 1), &[gpr(INDEXES, 1)], 0)?;
        for channel in [0, 2, 3] {
            let data = self.data();
            code.extend(self.lone("MOV", gpr(COPIES, channel), &[data], 0)?);
        }
        self.alu_clause("ALU", code)?;
        let inst = with(inst, &[("data", COPIES), ("components", 15)])?;
        let chosen = inst.with_value("operation", operation);
        Some(chosen.filter(|inst| inst.check().is_ok()).unwrap_or(inst))
    }
}
