//! An ALU group, all of whose slots read before any writes. §4.

use std::array::from_fn;

use super::clause::{AluClause, Index};
use super::formula::{Formula, Inputs, Lane, Modifiers, SLOTS};
use super::predicate::Test;
use super::share::{self, Access};
use super::stack::Exit;
use super::step::{Done, Row, Step, Trouble, field, lanes_of};
use super::{double, float, integer, predicate};
use crate::codec::{AluSource, Bundle, FIFTH_SLOT, Inst, Operand, Origin};
use crate::state::Space;

const ADDRESSES: std::ops::RangeInclusive<i32> = -256..=255;

pub struct Group<'a> {
    /// In the order of their slots.
    members: Vec<Member<'a>>,
}

struct Member<'a> {
    inst: Inst<'a>,
    slot: usize,
    kind: Kind,
    sources: Vec<AluSource<'a>>,
    index: Index,
    /// `T3.Y` is 4 * 3 + 1.
    destination: Option<u16>,
    is_destination_relative: bool,
    modifiers: Modifiers,
    /// The value of the predicate that it runs on.
    runs_on: Option<bool>,
}

enum Kind {
    Compute(Formula),
    Decide(Formula, Test),
    Share(Access),
    SetAddress,
    /// CF_IDX0 or CF_IDX1, from the source on Cayman and from AR on Evergreen.
    SetIndex(usize),
    SetMode,
    SetLdsSize,
    Barrier,
    Nothing,
}

/// What a member has worked out, and has yet to write.
struct Outcome {
    lanes: u64,
    values: Option<Row>,
    /// For each lane, what is added to the number of its destination.
    offsets: Option<Row>,
    passing: u64,
}

pub fn knows(inst: &Inst<'_>) -> bool {
    Kind::of(inst, 0, false).is_some()
}

impl<'a> Group<'a> {
    pub fn new(bundle: &Bundle<'a>, is_cayman: bool) -> Result<Group<'a>, Trouble> {
        let mut members: Vec<Member<'a>> = Vec::new();
        for (inst, slot) in bundle.insts.iter().zip(bundle.slots()) {
            let mut member = Member::new(inst, slot, is_cayman)?;
            // Both words of a double take the modifiers of its first slot.
            if matches!(member.kind, Kind::Compute(Formula::Double(..)))
                && inst.form.group_slots % 2 == 0
                && inst.value("repeats") != Some(1)
                && let Some(first) = members.last().filter(|_| slot % 2 == 1)
            {
                member.modifiers = first.modifiers;
            }
            members.push(member);
        }
        let gives_result = |slot: usize| {
            let mut members = members.iter().filter(|member| member.slot == slot);
            slot != FIFTH_SLOT && members.any(|member| member.formula().is_some())
        };
        if !members
            .iter()
            .filter_map(Member::chained_slot)
            .all(gives_result)
        {
            return Err(Trouble::Fault("takes the result of a slot that has none"));
        }
        Ok(Group { members })
    }

    pub fn run(&self, step: &mut Step<'_, '_>, clause: &mut AluClause) -> Done {
        for member in self
            .members
            .iter()
            .filter(|m| matches!(m.kind, Kind::SetMode))
        {
            clause.mode = member.mode_after(clause.mode);
        }
        let mut inputs = Inputs::new(clause.mode, step.choices, step.pc);
        for member in &self.members {
            for (row, source) in inputs.sources[member.slot].iter_mut().zip(&member.sources) {
                *row = clause.read(step, source, member.index)?;
            }
        }
        let later_first = self.members.iter().rev();
        let outcomes = later_first.map(|member| member.compute(step, clause, &mut inputs));
        let outcomes: Vec<Outcome> = outcomes.collect::<Result<_, _>>()?;

        let mut sources = self.members.iter().flat_map(|member| &member.sources);
        if sources.any(|source| matches!(source.origin, Origin::Queue { pops: true, .. })) {
            clause.queue.pop_front();
        }
        let previous = std::mem::replace(&mut clause.previous, [None; SLOTS]);
        for (member, outcome) in self.members.iter().zip(outcomes.iter().rev()) {
            if let Some(values) = &outcome.values {
                member.write(step, outcome, values);
                let old = previous[member.slot].as_ref();
                clause.previous[member.slot] = Some(merged(step, outcome.lanes, values, old));
            }
            member.take_effect(step, clause, outcome, &inputs.sources[member.slot])?;
        }
        Ok(())
    }
}

impl Kind {
    fn of(inst: &Inst<'_>, slot: usize, is_cayman: bool) -> Option<Kind> {
        let name = inst.opcode();
        Some(match name {
            "NOP" => Kind::Nothing,
            "GROUP_BARRIER" => Kind::Barrier,
            "SET_MODE" => Kind::SetMode,
            "SET_LDS_SIZE" => Kind::SetLdsSize,
            "SET_CF_IDX0" => Kind::SetIndex(0),
            "SET_CF_IDX1" => Kind::SetIndex(1),
            // On Cayman it writes no GPR, and that field says what it does write.
            "MOVA_INT" if is_cayman => match field(inst, "out0") {
                0 => Kind::SetAddress,
                target @ (2 | 3) => Kind::SetIndex(target as usize - 2),
                _ => return None,
            },
            "MOVA_INT" => Kind::SetAddress,
            _ => {
                let computes = integer::formula(name)
                    .or_else(|| float::formula(name, slot))
                    .or_else(|| double::formula(name, slot));
                let decides = || predicate::formula(name).map(|(f, test)| Kind::Decide(f, test));
                let shares = || Access::named(name.strip_prefix("LDS_")?).map(Kind::Share);
                return computes.map(Kind::Compute).or_else(decides).or_else(shares);
            }
        })
    }
}

impl<'a> Member<'a> {
    fn new(inst: &Inst<'a>, slot: usize, is_cayman: bool) -> Result<Member<'a>, Trouble> {
        let kind = Kind::of(inst, slot, is_cayman).ok_or_else(|| Trouble::lacks("this opcode"))?;
        let sources: Vec<_> = inst.alu_sources().collect();
        let is_destination_relative = field(inst, "dst_rel") != 0;
        let is_relative = is_destination_relative || sources.iter().any(|s| s.is_relative);
        let index = match field(inst, "index") {
            4 => Index::Loop,
            mode if mode == 0 || !is_relative => Index::Address,
            _ => return Err(Trouble::lacks("global registers")),
        };
        let is_face = inst.opcode() == "CUBE" && slot == 3;
        let modifiers = Modifiers {
            power: [0, 1, 2, -1][field(inst, "omod") as usize],
            clamps: field(inst, "clamp") != 0,
        };
        let member = Member {
            inst: *inst,
            slot,
            kind,
            sources,
            index,
            destination: inst.outputs().find_map(|output| match output.operand {
                Operand::Vector(register) => Some(register),
                _ => None,
            }),
            is_destination_relative,
            modifiers: if is_face {
                Modifiers::default()
            } else {
                modifiers
            },
            runs_on: [None, None, Some(false), Some(true)][field(inst, "pred_sel") as usize],
        };
        let is_integer = matches!(member.formula(), None | Some(Formula::Bits(_)));
        if is_integer && modifiers != Modifiers::default() {
            return Err(Trouble::lacks("an output modifier on an integer"));
        }
        Ok(member)
    }

    fn formula(&self) -> Option<&Formula> {
        match &self.kind {
            Kind::Compute(formula) | Kind::Decide(formula, _) => Some(formula),
            _ => None,
        }
    }

    /// The later slot whose result it takes.
    fn chained_slot(&self) -> Option<usize> {
        match self.inst.opcode() {
            "DOT" | "DOT_IEEE" => Some(self.slot + 1),
            name if name.contains("_ACCUM_PREV") => Some(self.slot + 1),
            name if name.ends_with("_PREV") => Some(self.slot + 2),
            _ => None,
        }
    }

    /// Each source has a rounding mode, and above it a denormal mode.
    fn mode_after(&self, mode: u32) -> u32 {
        let [single, double] = [0, 1].map(|index| match self.sources[index].origin {
            Origin::Constant(fields) => fields,
            _ => unreachable!("the sources of SET_MODE are fields"),
        });
        let placed = |fields: u32| fields & 3 | fields >> 2 << 4;
        mode & !0xff | placed(single) | placed(double) << 2
    }

    fn compute(
        &self,
        step: &Step<'_, '_>,
        clause: &AluClause,
        inputs: &mut Inputs<'_>,
    ) -> Result<Outcome, Trouble> {
        let selected = match self.runs_on {
            None => !0,
            Some(true) => clause.predicate,
            Some(false) => !clause.predicate,
        };
        let is_relative = self.is_destination_relative && self.destination.is_some();
        let offsets = is_relative.then(|| clause.offsets(step, self.index));
        let mut outcome = Outcome {
            lanes: step.lanes & selected,
            values: matches!(self.kind, Kind::SetAddress).then(|| [step.undefined(); _]),
            offsets: offsets.transpose()?,
            passing: 0,
        };
        let Some(formula) = self.formula() else {
            return Ok(outcome);
        };
        let (mut results, mut values): (Row, Row) = ([0; _], [0; _]);
        for number in lanes_of(step.lanes) {
            let lane = Lane {
                inputs,
                slot: self.slot,
                number,
            };
            (results[number], values[number]) = formula.apply(&lane, self.modifiers);
            if let Kind::Decide(_, test) = &self.kind {
                outcome.passing |= u64::from(test(&lane)) << number;
            }
        }
        (inputs.results[self.slot], outcome.values) = (results, Some(values));
        Ok(outcome)
    }

    fn write(&self, step: &mut Step<'_, '_>, outcome: &Outcome, values: &Row) {
        let Some(register) = self.destination else {
            return;
        };
        let Some(offsets) = &outcome.offsets else {
            let row = merged(step, outcome.lanes, values, Some(&step.row(register)));
            step.wave.vectors.insert(register, row);
            return;
        };
        for lane in lanes_of(outcome.lanes) {
            let gpr = i32::from(register / 4).wrapping_add_unsigned(offsets[lane]);
            step.write_gpr(gpr, register % 4, lane, values[lane]);
        }
    }

    fn take_effect(
        &self,
        step: &mut Step<'_, '_>,
        clause: &mut AluClause,
        outcome: &Outcome,
        sources: &[Row; 3],
    ) -> Done {
        let (lanes, first) = (outcome.lanes, lanes_of(outcome.lanes).next());
        match (&self.kind, first) {
            (Kind::Decide(..), _) => self.decide(step, clause, outcome)?,
            (Kind::Share(access), _) => {
                let request = share::Request {
                    space: Space::Lds,
                    size: clause.lds_size,
                    offset: field(&self.inst, "offset"),
                };
                let returned = access.run(step, request, lanes, sources)?;
                clause.queue.extend(returned);
            }
            (Kind::SetAddress, _) => {
                let addresses = sources[0].map(address);
                clause.address = Some(merged(step, lanes, &addresses, clause.address.as_ref()));
            }
            (Kind::SetIndex(register), Some(lane)) => {
                step.flow.indexes[*register] = match self.sources.is_empty() {
                    true => clause.address()?[lane].cast_signed().clamp(0, 255) as u32,
                    false => address(sources[0][lane]) & 0x1ff,
                };
            }
            (Kind::SetLdsSize, Some(lane)) if sources[1][lane] != 0 => {
                return Err(Trouble::lacks("the global mode of LDS"));
            }
            (Kind::SetLdsSize, Some(lane)) => clause.lds_size = sources[0][lane],
            (Kind::Barrier, _) => step.flow.is_waiting = true,
            _ => {}
        }
        Ok(())
    }

    fn decide(&self, step: &mut Step<'_, '_>, clause: &mut AluClause, outcome: &Outcome) -> Done {
        let (lanes, passing) = (outcome.lanes, outcome.lanes & outcome.passing);
        let (failing, stack) = (lanes & !passing, &mut step.flow.stack);
        if self.inst.opcode().starts_with("KILL") {
            stack.valid &= !failing;
        }
        if field(&self.inst, "update_pred") != 0 {
            clause.predicate = clause.predicate & !lanes | passing;
        }
        if field(&self.inst, "update_exec") != 0 {
            clause.dropped = clause.dropped & !lanes | failing;
        }
        // Cayman §9.2: a lane that the predicate did not select is dropped too.
        let Some(fate) = self.inst.value("exec_update") else {
            return Ok(());
        };
        let dropped = step.lanes & !passing;
        clause.dropped |= dropped;
        match fate {
            0 => {}
            1 => stack.leave_round(dropped, Exit::Break)?,
            2 => stack.leave_round(dropped, Exit::Continue)?,
            _ => stack.valid &= !dropped,
        }
        Ok(())
    }
}

/// What is out of range either way becomes the least.
fn address(index: u32) -> u32 {
    let is_in_range = ADDRESSES.contains(&index.cast_signed());
    if is_in_range {
        index
    } else {
        ADDRESSES.start().cast_unsigned()
    }
}

/// `new` in these lanes, and in the others `old`, or else what is undefined.
fn merged(step: &Step<'_, '_>, lanes: u64, new: &Row, old: Option<&Row>) -> Row {
    let old = old.copied().unwrap_or_else(|| [step.undefined(); _]);
    from_fn(|lane| {
        if lanes >> lane & 1 != 0 {
            new[lane]
        } else {
            old[lane]
        }
    })
}
