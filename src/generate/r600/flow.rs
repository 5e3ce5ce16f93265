//! Structured control flow, as compilers write it, whose every path leaves a trail in a register.

use super::alu::{CACHES, LITERAL, LOOP_INDEX, ONE, PV, ZERO, gpr};
use super::draft::{Draft, blank, with, with_any};
use super::machine::{COPIES, COUNTERS, TRAIL};
use crate::codec::{Form, Inst};
use crate::generate::Dice;
use crate::state::r600::{FLOW_CONSTANTS, constant_buffer};

const DEEPEST: u32 = 2;
const NEVER: (&str, u32) = ("cond", 1);
const LOOP_STARTS: [&str; 3] = ["LOOP_START", "LOOP_START_DX10", "LOOP_START_NO_AL"];

impl<'a, D: Dice> Draft<'a, D> {
    pub fn exercise_flow(&mut self, form: &'a Form) -> Option<()> {
        let id = form.opcode.id.as_str();
        match id {
            "ALU" | "ALU_VALID_PIXEL_MODE" => self.kill(id),
            "ALU_PUSH_BEFORE" | "ALU_POP_AFTER" | "ALU_ELSE_AFTER" | "PUSH" | "JUMP" | "ELSE"
            | "POP" => self.branch(id),
            "ALU_POP2_AFTER" => {
                self.test("ALU_PUSH_BEFORE")?;
                self.test("ALU_PUSH_BEFORE")?;
                self.mark(id)
            }
            "LOOP_START" | "LOOP_START_DX10" | "LOOP_START_NO_AL" => self.repeat(id, "LOOP_BREAK"),
            "LOOP_END" => self.any_loop("LOOP_CONTINUE"),
            "LOOP_BREAK" | "LOOP_CONTINUE" | "ALU_BREAK" | "ALU_CONTINUE" => self.any_loop(id),
            "CALL" | "RETURN" => self.subroutine(),
            "JUMPTABLE" => {
                let which = self.dice.below(2);
                self.jump_table(which)
            }
            "JUMP_ANY" | "KILL" => self.skip_if(blank(form)),
            "ALU_EXTENDED" => self.four_caches(form),
            "TC" | "VC" | "TC_ACK" | "VC_ACK" => {
                self.fetch_clause(id, self.inst("VTX_READ_32", &[])?.form)
            }
            "GDS" => self.exercise_fetch(self.inst("GDS_ADD_RET", &[])?.form),
            _ => {
                self.mark("ALU")?;
                self.push(blank(form));
                self.mark("ALU")
            }
        }
    }

    pub fn random_construct(&mut self) -> Option<()> {
        match self.dice.below(6) {
            0 => self.any_loop("LOOP_BREAK"),
            1 => self.any_loop("LOOP_CONTINUE"),
            2 => self.subroutine(),
            _ => self.branch(""),
        }
    }

    /// A clause that folds a number of its own into the trail.
    pub fn mark(&mut self, opcode: &str) -> Option<()> {
        let (hash, sum) = (gpr(TRAIL, 0), gpr(TRAIL, 1));
        let insts = [
            self.alu("MULADD_UINT24", hash, &[hash, LITERAL, LITERAL + 1])?,
            self.alu("ADD_INT", sum, &[sum, LOOP_INDEX])?,
        ];
        self.alu_clause(opcode, self.group(&insts, [37, self.here(), 0, 0])?)
    }

    fn body(&mut self) -> Option<()> {
        self.mark("ALU")?;
        self.depth += 1;
        if self.depth < DEEPEST && self.dice.one_in(2) {
            self.random_construct()?;
        } else if self.depth <= DEEPEST
            && self.dice.one_in(2)
            && let Some(form) = self.pending.pop()
        {
            self.exercise(form)?;
        }
        self.depth -= 1;
        Some(())
    }

    /// A clause that leaves some lanes active: at times all, and at times none.
    fn test(&mut self, opcode: &str) -> Option<()> {
        let (scratch, bits) = (gpr(TRAIL, 2), self.dice.pick(&[0, 4, 4, 6, u32::MAX]));
        let groups = [
            self.lone("AND_INT", scratch, &[gpr(TRAIL, 0), LITERAL], bits)?,
            self.keep_lanes("PRED_SETNE_INT", [PV + 2, ZERO], 0)?,
        ];
        self.alu_clause(opcode, groups.concat())
    }

    fn keep_lanes(&self, opcode: &str, [a, b]: [u32; 2], literal: u32) -> Option<Vec<u8>> {
        let update = if self.is_cayman() {
            ("exec_update", 0)
        } else {
            ("update_exec", 1)
        };
        let inst = self.inst(opcode, &[update, ("write", 0), ("in0", a), ("in1", b)])?;
        self.group(&[inst], [literal; 4])
    }

    /// At times it depends on a boolean constant, or on the lanes' being valid.
    fn conditional(&mut self, inst: Inst<'a>) -> Option<u32> {
        self.map(FLOW_CONSTANTS, 33 * 4);
        let fields = [
            ("cond", self.dice.pick(&[0, 0, 0, 2, 3])),
            ("const", self.dice.below(2)),
            ("vpm", self.dice.one_in(6).into()),
        ];
        Some(self.push(with(inst, &fields)?))
    }

    /// An `if`, perhaps with an `else`. It has the opcode `wanted` in it, if that fits one.
    fn branch(&mut self, wanted: &str) -> Option<()> {
        let mut uses = |opcode: &str, rival: &str| {
            wanted == opcode || (wanted != rival && self.dice.one_in(3))
        };
        let (pushes_alone, pops_in_clause) = (
            uses("PUSH", "ALU_PUSH_BEFORE"),
            uses("ALU_POP_AFTER", "POP"),
        );
        let has_else = uses("ELSE", "ALU_ELSE_AFTER");
        let mut exits = Vec::new();
        if pushes_alone {
            exits.push(self.conditional(self.inst("PUSH", &[])?)?);
        }
        self.test(if pushes_alone {
            "ALU"
        } else {
            "ALU_PUSH_BEFORE"
        })?;
        let inverts_in_clause = wanted == "ALU_ELSE_AFTER";
        let pop = (!has_else && !inverts_in_clause).into();
        let jump = self.conditional(self.inst("JUMP", &[("pop", pop)])?)?;
        self.body()?;
        if has_else || inverts_in_clause {
            self.land(jump)?;
            match inverts_in_clause {
                true => self.mark(wanted)?,
                false => exits.push(self.conditional(self.inst("ELSE", &[("pop", 1)])?)?),
            }
            self.body()?;
        } else {
            exits.push(jump);
        }
        match pops_in_clause {
            true => self.mark("ALU_POP_AFTER")?,
            false => self.pop()?,
        }
        exits.into_iter().try_for_each(|exit| self.land(exit))?;
        self.mark("ALU")
    }

    fn pop(&mut self) -> Option<()> {
        self.emit("POP", &[("target", self.here() + 1), ("pop", 1)])
            .map(drop)
    }

    fn any_loop(&mut self, exit: &str) -> Option<()> {
        let start = self.dice.pick(&LOOP_STARTS);
        self.repeat(start, exit)
    }

    /// A loop that some lanes leave by `exit`. All leave after two iterations.
    fn repeat(&mut self, start: &str, exit: &str) -> Option<()> {
        let start = self.conditional(self.inst(start, &[])?)?;
        let counter = gpr(COUNTERS, self.loops.min(3));
        self.loops += 1;
        let groups = [
            self.lone("ADD_INT", counter, &[counter, ONE], 0)?,
            self.keep_lanes("PRED_SETGT_UINT", [counter, LITERAL], 2)?,
        ];
        self.alu_clause("ALU_PUSH_BEFORE", groups.concat())?;
        let mut exits = vec![self.emit("LOOP_BREAK", &[])?];
        self.pop()?;
        self.body()?;
        if exit.starts_with("ALU") {
            self.test(exit)?;
        } else {
            self.test("ALU_PUSH_BEFORE")?;
            exits.push(self.conditional(self.inst(exit, &[])?)?);
            self.pop()?;
        }
        self.mark("ALU")?;
        exits.into_iter().try_for_each(|exit| self.land(exit))?;
        self.emit("LOOP_END", &[("target", start + 1)])?;
        self.loops -= 1;
        self.land(start)?;
        self.mark("ALU")
    }

    fn subroutine(&mut self) -> Option<()> {
        let depth = self.dice.pick(&[0, 1, 20]);
        let call = self.conditional(self.inst("CALL", &[("depth", depth)])?)?;
        self.mark("ALU")?;
        let skip = self.emit("JUMP", &[NEVER])?;
        self.land(call)?;
        let loops = std::mem::take(&mut self.loops);
        self.body()?;
        self.loops = loops;
        self.emit("RETURN", &[])?;
        self.land(skip)
    }

    pub fn jump_table(&mut self, which: u32) -> Option<()> {
        let index = self.dice.below(3);
        self.set_index(which, index)?;
        let table = self.conditional(self.inst("JUMPTABLE", &[("select", 4 + which)])?)?;
        let entries: Vec<u32> = (0..3)
            .map(|_| self.emit("JUMP", &[NEVER]))
            .collect::<Option<_>>()?;
        self.land(table)?;
        for entry in entries {
            self.mark("ALU")?;
            self.land(entry)?;
        }
        Some(())
    }

    /// An instruction that some lanes reach, and that may jump over the next clause.
    fn skip_if(&mut self, inst: Inst<'a>) -> Option<()> {
        self.test("ALU_PUSH_BEFORE")?;
        let jump = self.conditional(inst)?;
        self.mark("ALU")?;
        self.land(jump)?;
        let pop = [("target", self.here() + 1), ("pop", 1), ("vpm", 1)];
        self.emit("POP", &pop).map(drop)
    }

    /// Kills some lanes, and then runs a clause.
    fn kill(&mut self, opcode: &str) -> Option<()> {
        let kill = self.lone("KILLGT_INT", gpr(COPIES, 0), &[gpr(0, 0), gpr(1, 0)], 0)?;
        self.alu_clause("ALU", kill)?;
        self.mark(opcode)
    }

    /// A clause that reads a constant from each cache, whose buffers may be indexed.
    fn four_caches(&mut self, extension: &'a Form) -> Option<()> {
        let (which, index) = (self.dice.below(2), self.dice.below(2));
        self.set_index(which, index)?;
        let (mut extension, mut start) = (blank(extension), self.inst("ALU", &[])?);
        let mut code = Vec::new();
        for (cache, first) in (0..).zip(CACHES) {
            let (mode, buffer, line) = (
                1 + self.dice.below(3),
                self.dice.below(2),
                self.dice.below(2),
            );
            let lock = format!("cache{cache}");
            let lock = [(lock.as_str(), mode << 12 | buffer << 8 | line)];
            let selector = self.dice.pick(&[0, 1 + which]);
            extension =
                with_any(extension, &lock).with_value(&format!("kc{cache}_index"), selector)?;
            start = with_any(start, &lock);
            let word = self.dice.below(64 * mode.min(2));
            code.extend(self.lone("MOV", gpr(COPIES, cache), &[first + word], 0)?);
        }
        (0..3).for_each(|buffer| self.map(constant_buffer(buffer), 64 * 16));
        self.push(extension);
        self.start_clause(start, code)
    }
}
