//! Finds out what each word of R600 code is.
//!
//! The bits do not say: the same word can be a control flow instruction, an ALU instruction or two
//! literals. A program starts with control flow, which gives the place and length of each clause.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use smallvec::SmallVec;

use super::alu_clause::AluClause;
use super::decode::DecodeError;
use super::group::ALU_CLAUSE;
use super::inst::Inst;
use super::isa::Isa;
use super::legality::Violation;

/// Addresses and counts are in words of this many bytes.
const WORD: usize = 8;
/// In words. The registers that hold a program's address leave out its low eight bits.
const PROGRAM_ALIGNMENT: usize = 256 / WORD;

/// Values of a control flow form's `starts`.
const STARTS_ALU: u32 = 1;
const STARTS_FETCH: u32 = 2;

const PROGRAM_END: Violation<'static> = Violation {
    rule: "program-end",
    message: "the control flow runs on past this instruction, and nothing ends it",
};
const BRANCH_TARGET: Violation<'static> = Violation {
    rule: "branch-target",
    message: "the target is in a clause, or past the end of the code",
};
const CLAUSE_RANGE: Violation<'static> = Violation {
    rule: "clause-range",
    message: "the clause runs past the end of the code",
};
const CLAUSE_OVERLAP: Violation<'static> = Violation {
    rule: "clause-overlap",
    message: "the clause overlaps code of another kind",
};
const CLAUSE_LENGTH: Violation<'static> = Violation {
    rule: "clause-length",
    message: "the clause ends inside a group, or before its literals",
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clause {
    ControlFlow,
    Alu,
    Literals,
    Fetch,
}

impl Clause {
    /// As the spec's formats give it.
    pub(super) fn name(self) -> &'static str {
        match self {
            Clause::ControlFlow => "cf",
            Clause::Alu => ALU_CLAUSE,
            Clause::Literals => "literals",
            Clause::Fetch => "fetch",
        }
    }

    pub fn instruction_size(self) -> usize {
        if self == Clause::Fetch {
            2 * WORD
        } else {
            WORD
        }
    }
}

/// How to take R600 code. GCN has only one way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// As a program if it starts like one, and otherwise as loose ALU instructions.
    Guess,
    Program,
    /// Instructions of one kind, each judged alone.
    Loose(Clause),
}

/// The line that llc writes before a clause.
#[derive(Clone, Copy, Debug)]
pub struct Heading {
    clause: Clause,
    address: usize,
}

impl fmt::Display for Heading {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.clause == Clause::Alu {
            "ALU"
        } else {
            "Fetch"
        };
        write!(out, "{kind} clause starting at {}:", self.address)
    }
}

pub(super) struct CodeMap {
    /// For each word. Padding and data have none.
    clauses: Vec<Option<Clause>>,
    /// By offset.
    pub headings: BTreeMap<usize, Heading>,
    /// The rules that instructions break together, by the offset of the one to blame.
    pub faults: BTreeMap<usize, Violation<'static>>,
}

impl CodeMap {
    pub fn clause_at(&self, offset: usize) -> Option<Clause> {
        self.clauses[offset / WORD]
    }
}

impl Isa {
    /// `None` on GCN.
    #[inline]
    pub(super) fn map_code(&self, code: &[u8], reading: Reading) -> Option<CodeMap> {
        self.is_r600().then(|| self.map_clauses(code, reading))
    }

    fn map_clauses(&self, code: &[u8], reading: Reading) -> CodeMap {
        let words = code.len().div_ceil(WORD);
        let mut walker = Walker {
            isa: self,
            code,
            map: CodeMap {
                clauses: vec![None; words],
                headings: BTreeMap::new(),
                faults: BTreeMap::new(),
            },
        };
        match reading {
            Reading::Program => walker.follow_programs(),
            Reading::Guess if walker.recognise_program(0).is_ok() => walker.follow_programs(),
            Reading::Guess | Reading::Loose(Clause::Alu) => walker.mark_groups(0..words, None),
            Reading::Loose(clause) => walker.map.clauses.fill(Some(clause)),
        }
        walker.map
    }
}

struct Walker<'a, 'b> {
    isa: &'a Isa,
    code: &'b [u8],
    map: CodeMap,
}

impl<'a> Walker<'a, '_> {
    /// The first program starts with the code. An object's other kernels follow it after padding.
    fn follow_programs(&mut self) {
        self.follow_program(0);
        let mut start = PROGRAM_ALIGNMENT;
        while start < self.map.clauses.len() {
            let mut last_seen = start;
            if self.map.clauses[start].is_none() {
                match self.recognise_program(start) {
                    Ok(()) => self.follow_program(start),
                    Err(stop) => last_seen = stop,
                }
            }
            start = (last_seen + 1).next_multiple_of(PROGRAM_ALIGNMENT);
        }
    }

    /// Looks for control flow as compilers write it, which ALU code and data hardly ever are: no
    /// ignored bit is set, and it comes to a plain end with a barrier. The error is where it stops.
    fn recognise_program(&self, start: usize) -> Result<(), usize> {
        let mut at = start;
        loop {
            let inst = self.control_flow(at).ok_or(at)?;
            if inst.ignored_bits().is_some() || inst.opcode() == "PAD" {
                return Err(at);
            }
            if ends_control_flow(&inst) {
                let goes_nowhere = inst.value("target").or(inst.value("address")).is_none();
                let is_plain = goes_nowhere && inst.value("barrier") == Some(1);
                return is_plain.then_some(()).ok_or(at);
            }
            at += 1;
        }
    }

    fn follow_program(&mut self, start: usize) {
        let mut branches = Vec::new();
        self.follow_control_flow(start, start, &mut branches);
        while let Some((branch, target)) = branches.pop() {
            match self.map.clauses.get(target) {
                Some(None) => self.follow_control_flow(start, target, &mut branches),
                Some(Some(Clause::ControlFlow)) => {}
                _ => self.blame(branch, BRANCH_TARGET),
            }
        }
    }

    /// From `entry` to an end. Adds the place and the target of each branch on the way.
    fn follow_control_flow(
        &mut self,
        start: usize,
        entry: usize,
        branches: &mut Vec<(usize, usize)>,
    ) {
        let (mut at, mut previous) = (entry, None);
        while self.claim_control_flow(at) {
            let inst = self.control_flow(at);
            if let Some(inst) = &inst {
                branches.extend(
                    inst.value("target")
                        .map(|target| (at, start + target as usize)),
                );
                if let Err(violation) = self.follow_clause(start, inst, previous.as_ref()) {
                    self.blame(at, violation);
                }
                if ends_control_flow(inst) {
                    return self.claim_trailer(at + 1);
                }
            }
            (at, previous) = (at + 1, inst);
        }
        if previous.is_some() && self.map.clauses.get(at) != Some(&Some(Clause::ControlFlow)) {
            self.blame(at - 1, PROGRAM_END);
        }
    }

    /// llc writes CF_END even after a store that ends the program, and then pads to an even count.
    fn claim_trailer(&mut self, mut at: usize) {
        for opcode in ["CF_END", "PAD"] {
            let is_it = |inst: Inst<'_>| inst.opcode() == opcode && inst.ignored_bits().is_none();
            if self.control_flow(at).is_some_and(is_it) && self.claim_control_flow(at) {
                at += 1;
            }
        }
    }

    fn claim_control_flow(&mut self, at: usize) -> bool {
        let free = self.map.clauses.get_mut(at).filter(|word| word.is_none());
        free.map(|word| *word = Some(Clause::ControlFlow)).is_some()
    }

    /// Marks the clause that `inst` starts, if any. Two instructions may share a clause's words.
    fn follow_clause(
        &mut self,
        start: usize,
        inst: &Inst<'_>,
        previous: Option<&Inst<'_>>,
    ) -> Result<(), Violation<'static>> {
        let Some(clause) = inst.started_clause() else {
            return Ok(());
        };
        let number = |name| inst.value(name).unwrap_or(0) as usize;
        let address = number("address");
        let first = start + address;
        let end = first + (number("count") + 1) * clause.instruction_size() / WORD;
        let present = first.min(self.map.clauses.len())..end.min(self.map.clauses.len());
        let may_share = |word: &Option<Clause>| match word {
            Some(Clause::Literals) => clause == Clause::Alu,
            _ => word.is_none_or(|other| other == clause),
        };
        if !self.map.clauses[present.clone()].iter().all(may_share) {
            return Err(CLAUSE_OVERLAP);
        }
        let heading = Heading { clause, address };
        self.map.headings.insert(first * WORD, heading);
        match clause {
            Clause::Alu => self.mark_groups(present.clone(), Some(AluClause::new(inst, previous))),
            _ => self.map.clauses[present.clone()].fill(Some(clause)),
        }
        (present.end == end).then_some(()).ok_or(CLAUSE_RANGE)
    }

    /// Tells ALU instructions from their literals. In a clause, it judges their groups too.
    fn mark_groups(&mut self, words: Range<usize>, mut clause: Option<AluClause>) {
        let mut at = words.start;
        while at < words.end {
            let (first, mut is_closed) = (at, false);
            let mut group: SmallVec<[Inst<'_>; 5]> = SmallVec::new();
            let mut pairs = 0;
            while !is_closed && at < words.end {
                let decoded = self.decode(Clause::Alu, at);
                if let Ok(inst) | Err(DecodeError::Illegal { inst, .. }) = decoded {
                    pairs = pairs.max(inst.literal_pairs());
                }
                group.extend(decoded.ok().filter(|_| clause.is_some()));
                is_closed = self.is_last_of_group(at);
                at += 1;
            }
            let end = words.end.min(at + pairs);
            self.map.clauses[first..at].fill(Some(Clause::Alu));
            self.map.clauses[at..end].fill(Some(Clause::Literals));
            // An instruction that is wrong in itself has its own error.
            if let Some(clause) = clause.as_mut().filter(|_| group.len() == at - first) {
                let is_whole = is_closed && end == at + pairs;
                let length = is_whole.then_some(()).ok_or(CLAUSE_LENGTH);
                if let Err(violation) = length.and_then(|()| clause.check(self.isa, &group)) {
                    self.blame(at - 1, violation);
                }
            }
            at = end;
        }
    }

    /// Every ALU format has this in bit 31, so it is known even where the opcode is not.
    fn is_last_of_group(&self, at: usize) -> bool {
        self.code
            .get(at * WORD + 3)
            .is_some_and(|byte| byte >> 7 == 1)
    }

    fn decode(&self, clause: Clause, at: usize) -> Result<Inst<'a>, DecodeError<'a>> {
        let bytes = self.code.get(at * WORD..).unwrap_or_default();
        self.isa.decode_in(clause.name(), bytes)
    }

    fn control_flow(&self, at: usize) -> Option<Inst<'a>> {
        self.decode(Clause::ControlFlow, at).ok()
    }

    fn blame(&mut self, at: usize, violation: Violation<'static>) {
        self.map.faults.entry(at * WORD).or_insert(violation);
    }
}

impl Inst<'_> {
    /// The kind of clause that a control flow instruction runs.
    pub fn started_clause(&self) -> Option<Clause> {
        match self.value("starts")? {
            STARTS_ALU => Some(Clause::Alu),
            STARTS_FETCH => Some(Clause::Fetch),
            _ => None,
        }
    }
}

fn ends_control_flow(inst: &Inst<'_>) -> bool {
    inst.value("ends") == Some(1)
}
