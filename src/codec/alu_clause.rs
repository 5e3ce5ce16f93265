//! The rules for the groups of an R600 ALU clause, which need what came before them in it.

use super::inst::Inst;
use super::isa::Isa;
use super::legality::Violation;
use super::notation::CacheLock;
use super::read_ports::Read;

/// Values of an ALU form's `effect`.
const SETS_PREDICATE: u32 = 1;
const SETS_ADDRESS: u32 = 2;

/// The values of `index` that add AR.
const ADDRESS_INDEX_MODES: [u32; 2] = [0, 6];

const ONE_PREDICATE: Violation<'static> = Violation {
    rule: "one-predicate",
    message: "a group has at most one PRED_SET or KILL opcode",
};
const ONE_ADDRESS: Violation<'static> = Violation {
    rule: "one-address",
    message: "a group has at most one MOVA_INT",
};
const ADDRESS_IN_USE: Violation<'static> = Violation {
    rule: "address-in-use",
    message: "AR cannot be an index in the group that sets it",
};
const ADDRESS_UNSET: Violation<'static> = Violation {
    rule: "address-unset",
    message: "AR is an index, and no earlier group of this clause sets it",
};
const UNLOCKED_CONSTANT: Violation<'static> = Violation {
    rule: "unlocked-constant",
    message: "the instruction that starts this clause does not lock that constant",
};

pub(super) struct AluClause {
    /// How many constants each cache holds.
    locked: [u32; 4],
    has_address: bool,
}

impl AluClause {
    /// `previous` may be an ALU_EXTENDED, which locks two more caches.
    pub fn new(start: &Inst<'_>, previous: Option<&Inst<'_>>) -> Self {
        let lock = |name| start.value(name).or_else(|| previous?.value(name));
        let locks = [
            lock("cache0"),
            lock("cache1"),
            lock("cache2"),
            lock("cache3"),
        ];
        AluClause {
            locked: locks.map(|lock| lock.map_or(0, |lock| CacheLock::from(lock).count)),
            has_address: false,
        }
    }

    /// Takes the groups in order. Evergreen §4.6 and §4.8, Cayman §4.6 and §4.8.
    pub fn check(&mut self, isa: &Isa, group: &[Inst<'_>]) -> Result<(), Violation<'static>> {
        let count = |effect: u32| {
            let has_effect = |inst: &&Inst<'_>| inst.value("effect") == Some(effect);
            group.iter().filter(has_effect).count()
        };
        let (had_address, moves) = (self.has_address, count(SETS_ADDRESS));
        self.has_address |= moves > 0;
        isa.assign_slots(group)?.check_read_ports()?;

        let uses_address = group.iter().any(uses_address);
        let is_unlocked = |read: Read| match read {
            Read::Cache { cache, entry } => entry >> 2 >= self.locked[cache],
            _ => false,
        };
        let rules = [
            (count(SETS_PREDICATE) > 1, ONE_PREDICATE),
            (moves > 1, ONE_ADDRESS),
            (uses_address && moves > 0, ADDRESS_IN_USE),
            (uses_address && !had_address, ADDRESS_UNSET),
            (
                group.iter().flat_map(Inst::reads).any(is_unlocked),
                UNLOCKED_CONSTANT,
            ),
        ];
        match rules.into_iter().find(|(is_broken, _)| *is_broken) {
            Some((_, violation)) => Err(violation),
            None => Ok(()),
        }
    }
}

fn uses_address(inst: &Inst<'_>) -> bool {
    let is_set = |name: &&str| inst.value(name) == Some(1);
    ["rel0", "rel1", "rel2", "dst_rel"].iter().any(is_set)
        && ADDRESS_INDEX_MODES.contains(&inst.value("index").unwrap_or(0))
}
