//! Which lanes are active, and the stack that branches, loops and calls keep it on. §3.6, §3.7.

use super::step::{Done, Trouble};

/// Far above any chip's.
const MOST_ENTRIES: usize = 1 << 12;
const DEEPEST_CALL: u32 = 32;

pub struct Stack {
    pub active: u64,
    /// The lanes that have not been killed.
    pub valid: u64,
    pub loop_index: i32,
    call_depth: u32,
    entries: Vec<Entry>,
}

enum Entry {
    Branch { active: u64 },
    Loop(Loop),
    Call { return_to: u64, depth: u32 },
}

struct Loop {
    entered: u64,
    /// The lanes that have not broken out, and of those the ones still in this round.
    looping: u64,
    in_round: u64,
    counter: Counter,
    outer_index: i32,
}

#[derive(Clone, Copy, Default)]
pub struct Counter {
    /// How many are left, if there is a limit.
    pub rounds: Option<u32>,
    /// The loop index at first, if the loop has its own.
    pub first: Option<i32>,
    pub step: i32,
}

/// How lanes leave a round of a loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Break,
    Continue,
}

impl Stack {
    pub fn new(active: u64) -> Stack {
        Stack {
            active,
            valid: active,
            loop_index: 0,
            call_depth: 0,
            entries: Vec::new(),
        }
    }

    pub fn push(&mut self) -> Done {
        let active = self.active;
        self.add(Entry::Branch { active })
    }

    pub fn pop(&mut self, count: u32) -> Done {
        for _ in 0..count {
            let Some(Entry::Branch { active }) = self.entries.pop() else {
                return Err(Trouble::Fault("pops more than was pushed"));
            };
            self.active = active & self.in_round();
        }
        Ok(())
    }

    /// Of these lanes, those that took the innermost branch change places with those that did not.
    pub fn invert(&mut self, lanes: u64) -> Done {
        let Some(&Entry::Branch { active }) = self.entries.last() else {
            return Err(Trouble::Fault("follows no push"));
        };
        self.active ^= active & self.in_round() & lanes;
        Ok(())
    }

    pub fn enter_loop(&mut self, lanes: u64, counter: Counter) -> Done {
        self.add(Entry::Loop(Loop {
            entered: self.active,
            looping: lanes,
            in_round: lanes,
            counter,
            outer_index: self.loop_index,
        }))?;
        self.active = lanes;
        self.loop_index = counter.first.unwrap_or(self.loop_index);
        Ok(())
    }

    /// Whether there is another round. Only `allowed` lanes may go on to it.
    pub fn end_round(&mut self, allowed: u64) -> Result<bool, Trouble> {
        let Some(Entry::Loop(own)) = self.entries.last_mut() else {
            return Err(Trouble::Fault("ends no loop"));
        };
        own.looping &= allowed;
        own.in_round = own.looping;
        own.counter.rounds = own.counter.rounds.map(|rounds| rounds - 1);
        let goes_on = own.looping != 0 && own.counter.rounds != Some(0);
        if goes_on {
            self.active = own.looping;
            self.loop_index += own.counter.step;
        } else {
            (self.active, self.loop_index) = (own.entered, own.outer_index);
            self.entries.pop();
        }
        Ok(goes_on)
    }

    /// No pop will bring these lanes back.
    pub fn leave_round(&mut self, lanes: u64, exit: Exit) -> Done {
        let (_, own) = (self.innermost_loop()).ok_or(Trouble::Fault("is in no loop"))?;
        own.in_round &= !lanes;
        if exit == Exit::Break {
            own.looping &= !lanes;
        }
        Ok(())
    }

    /// If every lane has left the round, drops the branches that were begun in it.
    pub fn unwind_if_round_is_over(&mut self) -> bool {
        let over = self.innermost_loop().filter(|(_, own)| own.in_round == 0);
        let place = over.map(|(place, _)| place);
        place.inspect(|at| self.entries.truncate(at + 1)).is_some()
    }

    /// Whether the call is made: one that nests too deep is skipped.
    pub fn call(&mut self, return_to: u64, added_depth: u32) -> Result<bool, Trouble> {
        let depth = self.call_depth;
        let is_made = depth + added_depth <= DEEPEST_CALL;
        if is_made {
            self.add(Entry::Call { return_to, depth })?;
            self.call_depth += added_depth;
        }
        Ok(is_made)
    }

    pub fn return_address(&mut self) -> Result<u64, Trouble> {
        let Some(Entry::Call { return_to, depth }) = self.entries.pop() else {
            return Err(Trouble::Fault("returns from no call"));
        };
        self.call_depth = depth;
        Ok(return_to)
    }

    fn add(&mut self, entry: Entry) -> Done {
        if self.entries.len() == MOST_ENTRIES {
            return Err(Trouble::Fault("overflows the stack"));
        }
        self.entries.push(entry);
        Ok(())
    }

    fn in_round(&mut self) -> u64 {
        self.innermost_loop().map_or(!0, |(_, own)| own.in_round)
    }

    fn innermost_loop(&mut self) -> Option<(usize, &mut Loop)> {
        let mut entries = self.entries.iter_mut().enumerate().rev();
        entries.find_map(|(place, entry)| match entry {
            Entry::Loop(own) => Some((place, own)),
            _ => None,
        })
    }
}
