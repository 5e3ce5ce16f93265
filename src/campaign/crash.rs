//! Shrinks a workload that ends wavecheck itself.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use crate::codec::Isa;
use crate::finding::{Case, Disagreement, Finding, Job, Outcome, Workload};
use crate::shrink;
use crate::state::Vector;

/// Each try costs a process, and one that hangs costs more than all of this.
const SHRINKING_TIME: Duration = Duration::from_secs(30);

/// As small as it gets in the time, while `survives` still gives the same cause.
pub fn shrunk_crash(
    isa: &Isa,
    original: Workload,
    found: Disagreement,
    survives: impl Fn(&Workload) -> Outcome,
) -> Finding {
    let (start, latest) = (Instant::now(), RefCell::new(found));
    let with_job = |job| Workload {
        job,
        ..original.clone()
    };
    let fails = |job: Job| {
        if start.elapsed() > SHRINKING_TIME {
            return false;
        }
        match survives(&with_job(job)) {
            Outcome::Disagreed(again) if again.cause == latest.borrow().cause => {
                latest.replace(*again);
                true
            }
            _ => false,
        }
    };
    let job = match &original.job {
        Job::Decode { clause, bytes } => {
            let job = |bytes: &[u8]| Job::Decode {
                clause: clause.clone(),
                bytes: bytes.to_vec(),
            };
            job(&fewest(bytes.clone(), |bytes| fails(job(bytes))))
        }
        Job::ReadFile { format, bytes } => {
            let job = |bytes: &[u8]| Job::ReadFile {
                format: format.clone(),
                bytes: bytes.to_vec(),
            };
            job(&fewest(bytes.clone(), |bytes| fails(job(bytes))))
        }
        Job::Assemble(text) => shortest(text, Job::Assemble, fails),
        Job::ReadRules(text) => shortest(text, Job::ReadRules, fails),
        Job::ReadSpec { path, text } => shortest(
            text,
            |text| Job::ReadSpec {
                path: path.clone(),
                text,
            },
            fails,
        ),
        Job::Execute(vector) => {
            let fails = |vector: &Vector| fails(Job::Execute(Box::new(vector.clone())));
            Job::Execute(Box::new(shrink::vector(isa, (**vector).clone(), fails)))
        }
    };
    let shrunk = Finding::new(Case::Crash(with_job(job)), latest.into_inner());
    Finding {
        original: Case::Crash(original),
        ..shrunk
    }
}

/// Fewer lines, and then fewer characters.
fn shortest(text: &str, job: impl Fn(String) -> Job, fails: impl Fn(Job) -> bool) -> Job {
    let lines = text.split_inclusive('\n').collect();
    let lines = fewest(lines, |lines| fails(job(lines.concat())));
    let characters = lines.concat().chars().collect();
    let characters = fewest(characters, |it| fails(job(it.iter().collect())));
    job(characters.iter().collect())
}

/// Takes out runs of items, from half of them down to single ones.
fn fewest<T: Copy>(mut items: Vec<T>, fails: impl Fn(&[T]) -> bool) -> Vec<T> {
    let mut length = items.len().next_power_of_two() / 2;
    while length > 0 {
        let mut start = 0;
        while start < items.len() {
            let end = items.len().min(start + length);
            let fewer = [&items[..start], &items[end..]].concat();
            match fails(&fewer) {
                true => items = fewer,
                false => start = end,
            }
        }
        length /= 2;
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::{Evidence, Severity};
    use crate::spec::Spec;

    fn crash(cause: &str) -> Disagreement {
        Disagreement {
            cause: cause.to_owned(),
            severity: Severity::High,
            title: cause.to_owned(),
            opcodes: Vec::new(),
            evidence: Evidence::default(),
        }
    }

    #[test]
    fn a_crash_shrinks_to_what_it_needs_and_into_no_other() {
        let spec = Spec::embedded();
        let isa = Isa::new(spec.clone(), spec.target("gfx900", "").unwrap()).unwrap();
        let assembling = |text: &str| Workload {
            target: "gfx900".into(),
            mattr: String::new(),
            job: Job::Assemble(text.into()),
        };
        let survives = |workload: &Workload| match &workload.job {
            Job::Assemble(text) if text.contains("[:\u{e9}") => crash("a range").into(),
            Job::Assemble(text) if text.contains('[') => crash("a bracket").into(),
            _ => Outcome::Agreed,
        };
        let original = assembling("s_nop 0\nv_mov_b32 v[:\u{e9}], 1\ns_endpgm\n");
        let shrunk = shrunk_crash(&isa, original.clone(), crash("a range"), survives);
        assert_eq!(shrunk.smallest, Case::Crash(assembling("[:\u{e9}")));
        assert_eq!(shrunk.original, Case::Crash(original));
    }
}
