//! Finds the exact inputs that kill a batch, and still gets an answer for all the others.
//!
//! Where a dead run's output ends is only a hint: buffers are lost, and a wrapper may die before
//! or after the tool. So an input is blamed only if it kills the tool when it is alone, and only
//! if the tool still works on other input afterwards.

use std::ops::Range;

use anyhow::Result;

use super::Reply;
use super::ending::Failure;

/// One run of a tool on a batch.
pub struct Attempt<T> {
    /// For the first requests; for all of them if there is no failure.
    pub replies: Vec<Reply<T>>,
    pub failure: Option<Failure>,
    /// Where in the batch the cause of a failure is likely to be.
    pub suspects: Range<usize>,
}

struct Inquiry<'a, T> {
    replies: &'a mut [Option<Reply<T>>],
    attempt: &'a dyn Fn(&[usize]) -> Result<Attempt<T>>,
    control: &'a dyn Fn() -> Result<()>,
    blamed: usize,
    /// No run has gone well since an input was blamed for a crash.
    is_in_doubt: bool,
}

/// Fills in `replies` at each index of `batch`. `control` fails if the tool no longer works at all.
pub fn settle<T>(
    batch: Vec<usize>,
    replies: &mut [Option<Reply<T>>],
    attempt: &dyn Fn(&[usize]) -> Result<Attempt<T>>,
    control: &dyn Fn() -> Result<()>,
) -> Result<()> {
    let mut inquiry = Inquiry {
        replies,
        attempt,
        control,
        blamed: 0,
        is_in_doubt: false,
    };
    inquiry.settle(batch)?;
    inquiry.clear_doubt()
}

impl<T> Inquiry<'_, T> {
    fn settle(&mut self, mut batch: Vec<usize>) -> Result<()> {
        while !batch.is_empty() {
            let attempt = (self.attempt)(&batch)?;
            let answered = attempt.replies.len();
            for (&index, reply) in batch.iter().zip(attempt.replies) {
                self.replies[index] = Some(reply);
            }
            let Some(failure) = attempt.failure else {
                self.is_in_doubt = false;
                break;
            };
            if let [culprit] = batch[..] {
                return self.blame(culprit, failure);
            }
            let Range { start, end } = attempt.suspects;
            let start = start.min(batch.len() - 1);
            let end = end.clamp(start + 1, batch.len().min(start + batch.len() / 2));
            let is_all_answered = answered == batch.len();
            let blamed_before = self.blamed;
            self.settle(batch.drain(start..end).collect())?;
            // A tool that died only after its last answer may have met more than one cause.
            if self.blamed > blamed_before && !is_all_answered {
                batch.drain(..answered.min(start));
            } else {
                // Even those that were answered may hold a cause.
                let later = batch.split_off(batch.len() / 2);
                self.settle(std::mem::replace(&mut batch, later))?;
            }
        }
        Ok(())
    }

    fn blame(&mut self, culprit: usize, failure: Failure) -> Result<()> {
        // A hang has cost seconds already, and its reply is kept even if the batch is cut short.
        self.is_in_doubt |= failure == Failure::TimedOut;
        self.clear_doubt()?;
        self.is_in_doubt = failure != Failure::TimedOut;
        self.replies[culprit] = Some(failure.into());
        self.blamed += 1;
        Ok(())
    }

    fn clear_doubt(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_in_doubt) {
            (self.control)()?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use anyhow::bail;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const CRASHED: Reply<usize> = Reply::Crashed(String::new());

    /// A tool that echoes its input, dies of each of `fatal`, and points at `hint(where it died)`.
    fn run(
        count: usize,
        fatal: &[usize],
        hint: impl Fn(usize) -> usize,
        control: &dyn Fn() -> Result<()>,
    ) -> Result<(Vec<Option<Reply<usize>>>, usize)> {
        let (mut replies, runs) = (vec![None; count], Cell::new(0));
        let attempt = |batch: &[usize]| {
            runs.set(runs.get() + 1);
            let death = batch.iter().position(|index| fatal.contains(index));
            let answered = death.map_or(batch.len(), |at| hint(at).min(batch.len()));
            let echoes = batch[..answered].iter().copied().map(Reply::Accepted);
            Ok(Attempt {
                replies: echoes.collect(),
                failure: death.map(|_| Failure::Crashed(String::new())),
                suspects: answered..answered + 1,
            })
        };
        settle((0..count).collect(), &mut replies, &attempt, control)?;
        Ok((replies, runs.get()))
    }

    #[test]
    fn a_good_hint_costs_two_more_runs() {
        let (replies, runs) = run(1000, &[700], |at| at, &|| Ok(())).unwrap();
        assert_eq!((&replies[700], runs), (&Some(CRASHED), 3));
    }

    #[test]
    fn a_tool_that_dies_of_anything_is_broken() {
        let all: Vec<usize> = (0..50).collect();
        let error = run(50, &all, |at| at, &|| bail!("broken")).unwrap_err();
        assert_eq!(error.to_string(), "broken");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(0),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn exactly_the_fatal_inputs_are_blamed(
            count in 1..80usize,
            fatal in prop::collection::vec(0..80usize, 0..6),
            lost in prop::option::of(0..40usize),
        ) {
            // Either some output is lost with the tool, or it dies only once it has answered all.
            let hint = |at: usize| lost.map_or(usize::MAX, |lost| at.saturating_sub(lost));
            let (replies, _) = run(count, &fatal, hint, &|| Ok(())).unwrap();
            for (index, reply) in replies.into_iter().enumerate() {
                let is_fatal = fatal.contains(&index);
                let right = if is_fatal { CRASHED } else { Reply::Accepted(index) };
                prop_assert_eq!(reply, Some(right));
            }
        }
    }
}
