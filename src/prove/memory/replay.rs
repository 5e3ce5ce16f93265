//! A counterexample in which memory, or a fault, is what goes wrong.

use std::collections::BTreeMap;

use crate::prove::outcome::{Decision, Number, Step, Verdict};
use crate::prove::refine::Obligation;
use crate::prove::replay::Start;
use crate::smt::Model;
use crate::spec::Space;
use crate::state::{self, Machine, Stop};
use crate::symbolic::Memory;
use crate::tablegen::Input;

type Bytes = BTreeMap<(usize, u64), (state::Space, u8)>;

impl Obligation<'_> {
    /// The memory that the counterexample starts from, as a machine with no waves.
    pub fn first_memory(&self, model: &Model) -> Machine {
        let (Some(effects), Some(machine)) = (&self.effects, &self.machine.memory) else {
            return Machine::default();
        };
        let value = |term| model.evaluate(&self.terms, term);
        Memory::witness(&[&effects.memory, machine], effects.sizes, value)
    }

    /// `None` if the interpreter ends with the memory that the source does.
    pub fn replay_effects(
        &mut self,
        model: &Model,
        culprits: &[Input],
        start: &Start,
    ) -> Option<Decision> {
        let expected = self.source_bytes(model, start)?;
        let judge = |end: Result<Machine, Stop>| match end {
            Ok(end) => Ok(first_difference(&expected, &start.memory, &end)),
            Err(Stop::Fault(why)) => Err(Ok(why)),
            Err(other) => Err(Err(other)),
        };
        let by_spec = judge(self.by_spec(start));
        let found = judge(self.by_interpreter(start, self.program.steps.len()));
        let unknown = |why: &dyn std::fmt::Display| {
            Decision::new(Verdict::Unknown, format!("the counterexample {why}"))
        };
        let (effect, bytes) = match (by_spec, found) {
            (Ok(None), Ok(None)) => return None,
            (Err(Err(stop)), _) => {
                return Some(Decision::new(Verdict::Unsupported, stop.to_string()));
            }
            (_, Err(Err(stop))) => {
                return Some(unknown(&format_args!("cannot be replayed: {stop}")));
            }
            (Err(_), Err(Ok(why))) => (format!("only the machine faults: {why}"), [0, 0]),
            (Ok(own), Ok(Some((place, bytes @ [source, machine]))))
                if own == Some((place.clone(), bytes)) =>
            {
                (
                    format!(
                        "the source leaves {source:#x} in {place}, but the machine leaves {machine:#x}"
                    ),
                    bytes,
                )
            }
            _ => {
                return Some(unknown(
                    &"does not replay: the spec and the interpreter disagree",
                ));
            }
        };
        Some(match self.describe(model, culprits, start) {
            Ok(mut example) => {
                [example.source, example.target] = bytes.map(|byte| Number::new(byte.into(), 8));
                example.effect = Some(effect);
                Decision {
                    reason: Some(example.summary()),
                    counterexample: Some(Box::new(example)),
                    ..Decision::bare(Verdict::Refuted)
                }
            }
            Err(stop) => unknown(&format_args!("cannot be replayed: {stop}")),
        })
    }

    /// A line for each run of memory that is not zero at the start.
    pub fn memory_steps(start: &Start) -> Vec<Step> {
        let memory = &start.memory;
        let regions = memory.global.regions().iter();
        let regions = regions.map(|region| (state::Space::Global, region.start, region.bytes()));
        let shares = [
            (state::Space::Lds, &memory.lds),
            (state::Space::Gds, &memory.gds),
        ];
        let shares = shares.into_iter().filter_map(|(space, bytes)| {
            let is_set = |byte: &u8| *byte != 0;
            let (first, last) = (
                bytes.iter().position(is_set)?,
                bytes.iter().rposition(is_set)?,
            );
            Some((
                space,
                first as u64,
                bytes[first..=last.min(first + 63)].to_vec(),
            ))
        });
        let step = |(space, address, bytes): (state::Space, u64, Vec<u8>)| Step {
            text: format!("{space}[{address:#x}] on, at the start"),
            value: hex::encode(bytes),
            bytes: String::new(),
        };
        regions.chain(shares).map(step).collect()
    }

    /// Each byte that the source stores.
    fn source_bytes(&self, model: &Model, start: &Start) -> Option<Bytes> {
        let value = |term| model.evaluate(&self.terms, term);
        let mut bytes = Bytes::new();
        for byte in self.effects.as_ref()?.memory.bytes() {
            let space = match byte.space {
                Space::Global => state::Space::Global,
                Space::Lds => state::Space::Lds,
                Space::Gds => state::Space::Gds,
            };
            let address = value(byte.address) as u64;
            if let Some(stored) = byte.stored.filter(|_| value(byte.guard) == 1)
                && start.memory.byte(space, address).is_some()
            {
                bytes.insert((space as usize, address), (space, value(stored) as u8));
            }
        }
        Some(bytes)
    }
}

/// Its place, and the source's byte and the machine's.
fn first_difference(expected: &Bytes, start: &Machine, end: &Machine) -> Option<(String, [u8; 2])> {
    let stored = expected
        .iter()
        .map(|(&(_, address), &(space, _))| (space, address));
    stored
        .chain(start.memory_differences(end))
        .find_map(|(space, address)| {
            let wanted = expected
                .get(&(space as usize, address))
                .map(|(_, byte)| *byte);
            let bytes = [
                wanted.or(start.byte(space, address))?,
                end.byte(space, address)?,
            ];
            (bytes[0] != bytes[1]).then(|| (format!("{space}[{address:#x}]"), bytes))
        })
}
