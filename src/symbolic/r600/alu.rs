//! An ALU group: every slot reads, and then all write. Evergreen §4.9 and §4.10.

use smallvec::SmallVec;

use super::clause::{Clause, Column, SLOTS, empty_column};
use super::flow::Flow;
use super::source::Context;
use super::step::{Assigned, Lane, Step, assigns, displaced, fault, unmodelled};
use crate::codec::{AluSource, Bundle, FIFTH_SLOT, Inst, Operand, Origin};
use crate::spec::{Kind, Meaning, Place};
use crate::state::Stop;
use crate::symbolic::inputs::{Cell, Inputs, Obstacle};
use crate::symbolic::operand::at_lane;
use crate::term::{Term, Terms};

/// Values of `pred_sel`.
const IF_CLEAR: u32 = 2;
const IF_SET: u32 = 3;
/// Values of Cayman's `exec_update`.
const BREAK: u32 = 1;
const CONTINUE: u32 = 2;
const KILL: u32 = 3;
/// Values of `index_destination`.
const ADDRESS_REGISTER: u32 = 0;
const FIRST_INDEX_REGISTER: u32 = 2;

struct Member<'s, 'a> {
    inst: Inst<'a>,
    slot: usize,
    meaning: &'s Meaning,
    sources: SmallVec<[AluSource<'a>; 3]>,
}

/// One lane of a member. `lane` is active only if its predicate lets it be.
struct Outcome<'s> {
    lane: Lane,
    is_selected: Term,
    assigned: Assigned<'s>,
    /// The register and channel that it writes.
    destination: Option<(u32, u32)>,
}

impl<'s, 'a, I: Inputs> Step<'s, 'a, I> {
    pub fn group(
        &mut self,
        flow: &mut Flow,
        clause: &mut Clause,
        bundle: &Bundle<'a>,
    ) -> Result<(), Stop> {
        let mut members = SmallVec::<[Member<'s, 'a>; SLOTS]>::new();
        for (&inst, slot) in bundle.insts.iter().zip(bundle.slots()) {
            let meaning =
                self.meaning(&inst, |meaning, name| self.handles(&inst, meaning, name))?;
            members.push(Member {
                inst,
                slot,
                meaning,
                sources: inst.alu_sources().collect(),
            });
        }
        // SET_MODE acts on its own group, and a slot can take the result of a later one.
        let mut outcomes: [Vec<Outcome<'s>>; SLOTS] = Default::default();
        let sets_mode = |member: &&Member<'s, 'a>| assigns(member.meaning, "clause_mode");
        let others = members.iter().rev().filter(|member| !sets_mode(member));
        for member in members.iter().filter(sets_mode).chain(others) {
            let lanes = self.blaming(&member.inst, |step| {
                step.member(flow, clause, &members, member, &outcomes)
            })?;
            if let Some(mode) = lanes
                .first()
                .and_then(|first| first.assigned.state("clause_mode"))
            {
                clause.mode = Some(self.kept(mode));
            }
            outcomes[member.slot] = lanes;
        }

        let pops =
            |source: &AluSource<'_>| matches!(source.origin, Origin::Queue { pops: true, .. });
        if members.iter().flat_map(|member| &member.sources).any(pops) {
            clause.queue.pop_front();
        }
        let mut previous = std::mem::take(&mut clause.previous);
        for member in &members {
            let lanes = &outcomes[member.slot];
            if member.inst.outputs().next().is_some() {
                let old = previous[member.slot].take();
                clause.previous[member.slot] = Some(self.column(old, lanes, Assigned::output));
            }
            self.blaming(&member.inst, |step| {
                step.retire(flow, clause, member, lanes)
            })?;
        }
        Ok(())
    }

    fn handles(&self, inst: &Inst<'_>, meaning: &Meaning, modifier: &str) -> bool {
        let takes_sign = |position: &str| {
            let mut sources = inst.form.signature.iter().filter(|p| !p.is_output);
            let source = position
                .parse()
                .ok()
                .and_then(|position| sources.nth(position));
            source.is_some_and(|source| source.ty.kind == Kind::Float)
                || self.semantics.isa().has_trait(inst.form, "takes_signs") == Some(true)
        };
        match modifier {
            "pred_sel" => !["clause_mode", "lds_limit", "at_barrier"]
                .iter()
                .any(|state| assigns(meaning, state)),
            "index" | "dst_rel" | "rel0" | "rel1" | "rel2" => true,
            "update_pred" | "update_exec" | "exec_update" => assigns(meaning, "predicate"),
            _ => (modifier
                .strip_prefix("neg")
                .or(modifier.strip_prefix("abs")))
            .is_some_and(takes_sign),
        }
    }

    fn member(
        &mut self,
        flow: &Flow,
        clause: &Clause,
        members: &[Member<'s, 'a>],
        member: &Member<'s, 'a>,
        outcomes: &[Vec<Outcome<'s>>; SLOTS],
    ) -> Result<Vec<Outcome<'s>>, Obstacle> {
        let inst = &member.inst;
        let context = Context { flow, clause, inst };
        let issue = self.issue(flow, inst, member.meaning, clause.mode);
        let (output, selector) = (inst.outputs().next(), inst.value("pred_sel"));
        let is_relative = inst.value("dst_rel") == Some(1);
        let mut lanes = Vec::new();
        for mut lane in self.ordered_lanes(clause.lanes, member.meaning) {
            let predicate = clause.predicate[lane.index].unwrap_or(Term::TRUE);
            let is_selected = match selector {
                Some(IF_SET) => predicate,
                Some(IF_CLEAR) => self.terms.not(predicate),
                _ => Term::TRUE,
            };
            lane.is_active = self.terms.and(lane.is_active, is_selected);
            let assigned = self.evaluate(&issue, Some(lane), |step, place, width| {
                Ok(match place {
                    Place::Operand(index) => {
                        let source = index
                            .checked_sub(output.iter().len())
                            .and_then(|at| member.sources.get(at));
                        step.source(
                            context,
                            *source.ok_or_else(|| unmodelled("a read of the result"))?,
                            lane,
                        )?
                    }
                    Place::State(name) => match name.as_str() {
                        "slot" => Term::constant(member.slot as u128, width),
                        "address_register" => step.address_register(clause, lane)?,
                        "lds_limit" => clause.lds_limit,
                        "first_sources" => step.joined_sources(context, members, 0, lane)?,
                        "second_sources" => step.joined_sources(context, members, 1, lane)?,
                        "third_sources" => step.joined_sources(context, members, 2, lane)?,
                        "next_result" => result_in(outcomes, member.slot + 1, lane)?,
                        "second_next_result" => result_in(outcomes, member.slot + 2, lane)?,
                        _ => return Err(unmodelled(format!("`{name}` in an ALU group"))),
                    },
                    _ => return Err(unmodelled("that state in an ALU group")),
                })
            })?;
            let destination = match output.map(|output| output.operand) {
                Some(Operand::Vector(entry)) => {
                    let (entry, offset) =
                        (u32::from(entry), self.offset(context, is_relative, lane)?);
                    displaced(entry / 4, offset).map(|register| (register, entry % 4))
                }
                _ => None,
            };
            lanes.push(Outcome {
                lane,
                is_selected,
                assigned,
                destination,
            });
        }
        Ok(lanes)
    }

    /// One source of each vector slot that has the instruction's opcode, with X in the low word.
    fn joined_sources(
        &mut self,
        context: Context<'_>,
        members: &[Member<'s, 'a>],
        position: usize,
        lane: Lane,
    ) -> Result<Term, Obstacle> {
        let mut words = [Term::zero(32); FIFTH_SLOT];
        for other in members
            .iter()
            .filter(|other| other.inst.opcode() == context.inst.opcode())
        {
            if let (Some(word), Some(source)) =
                (words.get_mut(other.slot), other.sources.get(position))
            {
                *word = self.source(
                    Context {
                        inst: &other.inst,
                        ..context
                    },
                    *source,
                    lane,
                )?;
            }
        }
        Ok(self.join(words))
    }

    /// A lane that its predicate leaves out keeps what it had.
    fn column(
        &mut self,
        old: Option<Column>,
        lanes: &[Outcome<'s>],
        pick: impl Fn(&Assigned<'s>) -> Option<Term>,
    ) -> Column {
        let mut column = old.unwrap_or_else(empty_column);
        for outcome in lanes
            .iter()
            .filter(|outcome| outcome.is_selected != Term::FALSE)
        {
            let (entry, Some(mut value)) =
                (&mut column[outcome.lane.index], pick(&outcome.assigned))
            else {
                continue;
            };
            if outcome.is_selected != Term::TRUE {
                let old = entry.unwrap_or_else(|| {
                    if value.width() == 1 {
                        Term::TRUE
                    } else {
                        self.undefined()
                    }
                });
                value = self.terms.ite(outcome.is_selected, value, old);
            }
            *entry = Some(self.kept(value));
        }
        column
    }

    fn retire(
        &mut self,
        flow: &mut Flow,
        clause: &mut Clause,
        member: &Member<'s, 'a>,
        lanes: &[Outcome<'s>],
    ) -> Result<(), Obstacle> {
        for outcome in lanes {
            if let (Some((register, channel)), Some(value)) =
                (outcome.destination, outcome.assigned.output())
            {
                self.write(register, channel, outcome.lane, value);
            }
        }
        let state = |name: &'static str| move |assigned: &Assigned<'s>| assigned.state(name);
        let Some(first) = lanes
            .iter()
            .min_by_key(|outcome| (outcome.is_selected == Term::FALSE, outcome.lane.index))
        else {
            return Ok(());
        };
        if assigns(member.meaning, "queue_a") {
            let entry = ["queue_a", "queue_b"].map(|side| self.column(None, lanes, state(side)));
            clause.queue.push_back(entry);
        }
        if let Some(limit) = first.assigned.state("lds_limit") {
            clause.lds_limit = self.kept(limit);
        }
        if let Some(waits) = first.assigned.state("at_barrier") {
            self.changes
                .extend([(Cell::Arrives, waits), (Cell::Waits, waits)]);
        }
        if let [Some(destination), Some(value)] =
            ["index_destination", "index_value"].map(|name| first.assigned.state(name))
        {
            match self.known(destination, "a destination")? {
                ADDRESS_REGISTER => {
                    clause.address =
                        Some(self.column(clause.address.take(), lanes, state("index_value")))
                }
                _ if first.is_selected == Term::FALSE => {}
                _ if self.inputs.only_lane().is_some() => {
                    return Err(unmodelled("another lane's index in a proof"));
                }
                number => flow.indexes[(number % FIRST_INDEX_REGISTER) as usize] = self.kept(value),
            }
        }
        if assigns(member.meaning, "killed") {
            let killed = self.mask_of(clause, lanes, |terms, outcome| {
                let holds = outcome.assigned.state("killed").unwrap_or(Term::FALSE);
                terms.and(outcome.is_selected, holds)
            });
            clause.updates.killed = self.terms.or(clause.updates.killed, killed);
        }
        if member.inst.value("update_pred") == Some(1) {
            clause.predicate = self.column(
                Some(std::mem::take(&mut clause.predicate)),
                lanes,
                state("predicate"),
            );
        }
        if member.inst.value("exec_update").is_some() && !assigns(member.meaning, "predicate") {
            return Err(unmodelled("a kill that changes the active mask"));
        }
        self.update_active(flow, clause, &member.inst, lanes)
    }

    /// Cayman also dismisses the lanes that the old predicate leaves out (its §9.2).
    fn update_active(
        &mut self,
        flow: &Flow,
        clause: &mut Clause,
        inst: &Inst<'_>,
        lanes: &[Outcome<'s>],
    ) -> Result<(), Obstacle> {
        let way = inst.value("exec_update");
        if way.is_none() && inst.value("update_exec") != Some(1) {
            return Ok(());
        }
        let failed = self.mask_of(clause, lanes, |terms, outcome| {
            let holds = outcome.assigned.state("predicate").unwrap_or(Term::FALSE);
            let fails = terms.not(holds);
            terms.ite(outcome.is_selected, fails, Term::bool(way.is_some()))
        });
        clause.updates.inactive = failed;
        let dismissed = match way {
            Some(BREAK | CONTINUE) if !flow.is_in_loop() => {
                return Err(fault("it is not in a loop"));
            }
            Some(BREAK) => &mut clause.updates.broken,
            Some(CONTINUE) => &mut clause.updates.continued,
            Some(KILL) => &mut clause.updates.killed,
            _ => return Ok(()),
        };
        *dismissed = self.terms.or(*dismissed, failed);
        Ok(())
    }

    /// The clause's lanes that pass the test.
    fn mask_of(
        &mut self,
        clause: &Clause,
        lanes: &[Outcome<'s>],
        test: impl Fn(&mut Terms, &Outcome<'s>) -> Term,
    ) -> Term {
        lanes.iter().fold(Term::zero(64), |mask, outcome| {
            let (passes, number) = (test(self.terms, outcome), outcome.lane.number);
            let is_in_clause = self.inputs.lane_bit(self.terms, clause.lanes, number);
            let own = self.terms.and(passes, is_in_clause);
            if self.inputs.only_lane().is_some() {
                return self.inputs.lane_mask(self.terms, own, clause.lanes);
            }
            let own = self.kept(own);
            let placed = at_lane(self.terms, own, number, 64);
            self.terms.or(mask, placed)
        })
    }
}

fn result_in(
    outcomes: &[Vec<Outcome<'_>>; SLOTS],
    slot: usize,
    lane: Lane,
) -> Result<Term, Obstacle> {
    let mut lanes = outcomes[..FIFTH_SLOT].get(slot).into_iter().flatten();
    let other = lanes.find(|other| other.lane.index == lane.index);
    let result = other.and_then(|other| {
        other
            .assigned
            .state("unscaled_result")
            .or(other.assigned.output())
    });
    result.ok_or_else(|| fault("the slot whose result it takes has none"))
}
