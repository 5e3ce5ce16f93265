//! Instructions that move whole registers: fetches, GDS operations and writes to memory.

use super::flow::Flow;
use super::step::{Assigned, Issue, Lane, Step, displaced, unmodelled};
use crate::codec::{Inst, Operand};
use crate::spec::Place;
use crate::state::Stop;
use crate::symbolic::inputs::{Inputs, Obstacle};
use crate::term::Term;

const SEQUENCED: [&str; 7] = [
    "src_rel",
    "dst_rel",
    "data_rel",
    "burst",
    "broadcast",
    "vpm",
    "eop",
];

impl<'s, I: Inputs> Step<'s, '_, I> {
    pub fn transfer(&mut self, flow: &Flow, inst: &Inst<'_>, mask: Term) -> Result<(), Stop> {
        let meaning = self.meaning(inst, |_, name| SEQUENCED.contains(&name))?;
        let issue = self.issue(flow, inst, meaning, None);
        self.blaming(inst, |step| {
            if inst.value("broadcast") == Some(1) {
                return step.broadcast(flow, inst, &issue, mask);
            }
            for lane in step.ordered_lanes(mask, meaning) {
                for burst_step in 0..=inst.value("burst").unwrap_or(0) {
                    let assigned = step.transfer_lane(flow, inst, &issue, lane, burst_step)?;
                    step.deliver(flow, inst, &assigned, lane, burst_step)?;
                }
            }
            Ok(())
        })
    }

    /// The first active lane asks, and every lane gets the answer. Evergreen §10.6.
    fn broadcast(
        &mut self,
        flow: &Flow,
        inst: &Inst<'_>,
        issue: &Issue<'s>,
        mask: Term,
    ) -> Result<(), Obstacle> {
        if self.inputs.only_lane().is_some() {
            return Err(unmodelled("a broadcast in a proof"));
        }
        let Some(&first) = self.lanes(mask).first() else {
            return Ok(());
        };
        let assigned = self.transfer_lane(flow, inst, issue, first, 0)?;
        let all = self.lanes(Term::constant(u64::MAX.into(), 64));
        (all.into_iter()).try_for_each(|lane| self.deliver(flow, inst, &assigned, lane, 0))
    }

    fn transfer_lane(
        &mut self,
        flow: &Flow,
        inst: &Inst<'_>,
        issue: &Issue<'s>,
        lane: Lane,
        burst_step: u32,
    ) -> Result<Assigned<'s>, Obstacle> {
        self.evaluate(issue, Some(lane), |step, place, width| match place {
            Place::Operand(index) => {
                let name = &inst.form.signature[*index].name;
                if !matches!(
                    inst.arguments().nth(*index).map(|it| it.operand),
                    Some(Operand::Vector(_))
                ) {
                    return Ok(step.field(inst, name, width));
                }
                let register = step.register(flow, inst, name, burst_step)?.unwrap_or(0);
                let words = [0, 1, 2, 3].map(|channel| step.read(register, channel, lane));
                Ok(step.join(words))
            }
            Place::State(name) if name == "burst_step" => {
                Ok(Term::constant(burst_step.into(), width))
            }
            _ => Err(unmodelled("that state outside an ALU group")),
        })
    }

    /// The register that an operand names in this step of a burst, unless that is out of bounds.
    fn register(
        &mut self,
        flow: &Flow,
        inst: &Inst<'_>,
        operand: &str,
        burst_step: u32,
    ) -> Result<Option<u32>, Obstacle> {
        let (relative, moved) = match operand {
            "a" => (inst.value("src_rel"), 0),
            "d" => (inst.value("dst_rel"), burst_step),
            "data" => (inst.value("data_rel"), burst_step),
            _ => (None, 0),
        };
        let offset = match relative {
            None | Some(0) => 0,
            Some(1) => self.known(flow.innermost.index, "a loop index")?,
            Some(_) => return Err(unmodelled("the registers that waves share")),
        };
        Ok(displaced(inst.value(operand).unwrap_or(0) + moved, offset))
    }

    fn deliver(
        &mut self,
        flow: &Flow,
        inst: &Inst<'_>,
        assigned: &Assigned<'s>,
        lane: Lane,
        burst_step: u32,
    ) -> Result<(), Obstacle> {
        let (operand, value) = match (assigned.output(), assigned.state("semantic_result")) {
            (Some(value), _) => ("d", value),
            (_, Some(value)) => ("semantic", value),
            _ => return Ok(()),
        };
        // Out of bounds, a memory read writes T0 and all else nothing. Evergreen §4.6.3.
        let fallback = inst.value("burst").map(|_| 0);
        let Some(register) = self.register(flow, inst, operand, burst_step)?.or(fallback) else {
            return Ok(());
        };
        let kept = assigned.state("kept_channels").unwrap_or(Term::FALSE);
        let kept = self.known(kept, "a choice of channels")?;
        let value = self.terms.resize(value, 128);
        for channel in (0..4).filter(|channel| kept >> channel & 1 == 0) {
            let word = self.terms.extract(value, 32 * channel + 31, 32 * channel);
            self.write(register, channel, lane, word);
        }
        Ok(())
    }
}
