//! Makes a case smaller while a predicate still holds.

pub mod ir;

use crate::codec::{Inst, Isa};
use crate::state::{Choices, EXEC, Memory, Register, Value, Vector};

/// The instruction with as many of its slots at their defaults as still fails.
pub fn instruction<'a>(mut inst: Inst<'a>, fails: impl Fn(&Inst<'a>) -> bool) -> Inst<'a> {
    for slot in &inst.form.slots {
        let simpler = inst.with_value(&slot.name, slot.default);
        inst = simpler
            .filter(|simpler| simpler.check().is_ok() && fails(simpler))
            .unwrap_or(inst);
    }
    inst
}

/// Fewer instructions, then one lane, then fewer and smaller values and less memory.
pub fn vector(isa: &Isa, start: Vector, fails: impl Fn(&Vector) -> bool) -> Vector {
    let mut shrinker = Shrinker { best: start, fails };
    shrinker.drop_instructions(isa);
    shrinker.attempt(|vector| vector.choices = Choices::default());
    shrinker.isolate_lane();
    shrinker.drop_instructions(isa);
    loop {
        let before = shrinker.best.clone();
        shrinker.shrink_values();
        shrinker.shrink_memory();
        if shrinker.best == before {
            return before;
        }
    }
}

struct Shrinker<F> {
    best: Vector,
    fails: F,
}

impl<F: Fn(&Vector) -> bool> Shrinker<F> {
    fn attempt(&mut self, change: impl FnOnce(&mut Vector)) -> bool {
        let mut candidate = self.best.clone();
        change(&mut candidate);
        let is_better = candidate != self.best && (self.fails)(&candidate);
        if is_better {
            self.best = candidate;
        }
        is_better
    }

    fn drop_instructions(&mut self, isa: &Isa) {
        if self.best.program {
            self.blank_control_flow(isa);
            return self.lift_group(isa);
        }
        let mut start = 0;
        while let Ok(bundle) = isa.fetch(&self.best.code[start..]) {
            let end = start + bundle.size;
            if !self.attempt(|vector| drop(vector.code.drain(start..end))) {
                start = end;
            }
        }
    }

    /// An R600 program's clauses are found by their addresses, so nothing in it can move.
    fn blank_control_flow(&mut self, isa: &Isa) {
        let Some(form) = isa.forms().find(|form| form.opcode.id == "CF_NOP") else {
            return;
        };
        let nop = Inst::new(form, form.blank).bytes();
        let flow = isa.decoded(&self.best.code, true).filter_map(|decoded| {
            let inst = decoded.result.ok()?;
            (inst.form.clause == form.clause && inst.value("ends") != Some(1))
                .then_some(decoded.offset)
        });
        for start in Vec::from_iter(flow) {
            self.attempt(|vector| vector.code[start..][..nop.len()].copy_from_slice(&nop));
        }
    }

    /// A fault of one ALU opcode needs no program, and would be a new finding in each.
    fn lift_group(&mut self, isa: &Isa) {
        let code = self.best.code.clone();
        let starts = isa.decoded(&code, true).filter(|decoded| {
            (decoded.result.as_ref()).is_ok_and(|inst| inst.form.clause == isa.executable_clause())
        });
        // From the middle of a group, this is the rest of it.
        let mut groups = Vec::from_iter(starts.filter_map(|decoded| {
            let rest = &code[decoded.offset..];
            rest.get(..isa.fetch(rest).ok()?.size)
        }));
        groups.sort_by_key(|group| group.len());
        let _ = groups.into_iter().any(|group| {
            self.attempt(|vector| (vector.program, vector.code) = (false, group.to_vec()))
        });
    }

    /// As the only work-item if it can be, or else as the only active lane of its wave.
    fn isolate_lane(&mut self) {
        let (items, size) = (self.best.lanes, self.best.wave as usize);
        let keep = |vector: &mut Vector, item: usize, lane: usize| {
            vector.lanes = lane + 1;
            for (register, value) in &mut vector.init {
                if matches!(register, Register::Vector(_)) {
                    let mut lanes = vec![Some(0); lane];
                    lanes.push(value.in_lane(item));
                    *value = Value::Lanes(lanes);
                }
            }
        };
        let alone = |vector: &mut Vector, item: usize, lane: usize| {
            keep(vector, item, lane);
            vector
                .init
                .insert(Register::Pair(EXEC), Value::Whole(1 << lane));
        };
        let _ = (0..items).any(|item| self.attempt(|vector| alone(vector, item, 0)))
            || (0..items).any(|item| self.attempt(|vector| alone(vector, item, item % size)))
            || (0..items).any(|item| self.attempt(|vector| keep(vector, item, item % size)));
    }

    fn shrink_values(&mut self) {
        let registers: Vec<Register> = self.best.init.keys().copied().collect();
        for register in registers {
            if self.attempt(|vector| drop(vector.init.remove(&register))) {
                continue;
            }
            let lanes = match &self.best.init[&register] {
                Value::Whole(_) => 1,
                Value::Lanes(lanes) => lanes.len(),
            };
            for lane in 0..lanes {
                self.shrink_value(register, lane);
            }
        }
    }

    fn shrink_memory(&mut self) {
        for index in (0..self.best.memory.regions.len()).rev() {
            if !self.attempt(|vector| drop(vector.memory.regions.remove(index))) {
                self.clear_bytes(|memory| &mut memory.regions[index].bytes);
            }
        }
        self.attempt(|vector| (vector.memory.lds_size, vector.memory.lds) = (None, Vec::new()));
        self.attempt(|vector| (vector.memory.gds_size, vector.memory.gds) = (None, Vec::new()));
        self.attempt(|vector| vector.memory.scratch_size = None);
        self.clear_bytes(|memory| &mut memory.lds);
        self.clear_bytes(|memory| &mut memory.gds);
    }

    /// Zeroes all that it can, halving each run that it cannot.
    fn clear_bytes(&mut self, bytes: impl Fn(&mut Memory) -> &mut Vec<u8>) {
        let mut runs = vec![(0, bytes(&mut self.best.memory).len())];
        while let Some((start, end)) = runs.pop() {
            let run = &bytes(&mut self.best.memory)[start..end];
            let is_clear = run.iter().all(|byte| *byte == 0)
                || self.attempt(|vector| bytes(&mut vector.memory)[start..end].fill(0));
            if !is_clear && end - start > 1 {
                let middle = start.midpoint(end);
                runs.extend([(middle, end), (start, middle)]);
            }
        }
        self.attempt(|vector| {
            let bytes = bytes(&mut vector.memory);
            while bytes.pop_if(|byte| *byte == 0).is_some() {}
        });
    }

    fn shrink_value(&mut self, register: Register, lane: usize) {
        let current = |vector: &Vector| vector.init[&register].in_lane(lane).unwrap_or(0);
        let mut lower = |change: &dyn Fn(u64) -> u64| {
            let (old, new) = (current(&self.best), change(current(&self.best)));
            new < old
                && self.attempt(|vector| match vector.init.get_mut(&register) {
                    Some(Value::Lanes(lanes)) => lanes[lane] = Some(new),
                    Some(whole) => *whole = Value::Whole(new),
                    None => {}
                })
        };
        if (0..3).any(|small| lower(&|_| small)) {
            return;
        }
        for bit in (0..register.bits()).rev() {
            lower(&|value| value & !(1 << bit));
        }
        while lower(&|value| value >> 1) {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec::Spec;
    use crate::state::{Machine, Space, Wave};

    #[test]
    fn only_what_the_failure_needs_is_left() {
        let spec = Spec::embedded();
        let isa = Isa::new(spec.clone(), spec.target("gfx900", "").unwrap()).unwrap();
        let needed = isa.assemble_all("v_not_b32 v1, v2").unwrap();
        let code = isa
            .assemble_all("s_mov_b32 s0, 0x1234\nv_not_b32 v1, v2\ns_nop 0")
            .unwrap();
        let mut wave = Wave::new(64);
        wave.set_pair(EXEC, u64::MAX);
        wave.scalars[3] = 77;
        wave.set_lane(5, 9, 123);
        wave.set_lane(2, 40, 0xdead_beef);
        let start = Vector::starting_from("gfx900", code, &wave, Choices::default());

        let shrunk = vector(&isa, start, |vector| {
            let wave = &vector.start().waves[0];
            vector.code.chunks(4).any(|word| word == needed)
                && (0..64).any(|lane| wave.lane(2, lane) & 0x40 != 0)
        });
        assert_eq!((shrunk.code, shrunk.lanes), (needed, 1));
        let init: Vec<_> = shrunk.init.into_iter().collect();
        assert_eq!(
            init,
            [(Register::Vector(2), Value::Lanes(vec![Some(0x40)]))]
        );
    }

    #[test]
    fn only_the_memory_that_the_failure_needs_is_left() {
        let spec = Spec::embedded();
        let isa = Isa::new(spec.clone(), spec.target("gfx900", "").unwrap()).unwrap();
        let mut machine = Machine::of([Wave::new(64)]);
        (machine.lds, machine.gds) = (vec![7; 100], vec![8; 16]);
        for start in [0x100, 0x200] {
            machine.global.map(start, 32, &[9; 32]).unwrap();
        }
        let start = Vector::of("gfx900", Vec::new(), &machine, Choices::default());

        let shrunk = vector(&isa, start, |vector| {
            let machine = vector.start();
            machine.byte(Space::Global, 0x202) == Some(9) && machine.byte(Space::Lds, 1) == Some(7)
        });
        assert_eq!(
            serde_json::to_string(&shrunk.memory).unwrap(),
            r#"{"memory":[{"addr":512,"size":32,"bytes":"000009"}],"lds_size":100,"lds":"0007"}"#
        );
    }
}
