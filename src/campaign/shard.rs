//! `--shard I/N`: one of N parts of a job, which machines can do without hearing from each other.

use std::str::FromStr;

use sha2::{Digest, Sha256};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 1 to `count`.
    number: u16,
    count: u16,
}

impl Shard {
    pub fn is_first(self) -> bool {
        self.number == 1
    }

    /// By its name alone, so an item stays in its shard while others come and go.
    pub fn has(self, name: &str) -> bool {
        let hash = Sha256::digest(name);
        let hash = u32::from_le_bytes([hash[0], hash[1], hash[2], hash[3]]);
        hash % u32::from(self.count) + 1 == u32::from(self.number)
    }

    /// Every Nth item, since neighbours tend to cost the same.
    pub fn deal<T>(self, items: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        let own = items.into_iter().skip(usize::from(self.number - 1));
        own.step_by(self.count.into())
    }

    /// With the shard's number as its upper half. So the seed that a shard prints repeats its run,
    /// whether or not `--shard` is given again.
    pub fn seed(self, seed: u64) -> u64 {
        u64::from(self.number) << 32 | u64::from(seed as u32)
    }
}

/// The whole job.
impl Default for Shard {
    fn default() -> Shard {
        Shard {
            number: 1,
            count: 1,
        }
    }
}

/// Schedulers count from 0 or from 1, so 0/N is taken for N/N.
impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let numbers = text.split_once('/');
        match numbers.map(|(number, count)| (number.parse(), count.parse())) {
            Some((Ok(number), Ok(count @ 1..))) if number <= count => Ok(Shard {
                number: if number == 0 { count } else { number },
                count,
            }),
            _ => Err("expected I/N such as 2/8, with I from 1 to N, and N at most 65535"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shards(numbers: [u32; 3]) -> [Shard; 3] {
        numbers.map(|number| format!("{number}/3").parse().unwrap())
    }

    #[test]
    fn each_item_is_in_one_shard_however_they_are_counted() {
        for shards in [shards([1, 2, 3]), shards([0, 1, 2])] {
            let mut dealt = Vec::from_iter(shards.iter().flat_map(|shard| shard.deal(0..100)));
            dealt.sort();
            assert_eq!(dealt, Vec::from_iter(0..100));
            for name in dealt.iter().map(u32::to_string) {
                assert_eq!(shards.iter().filter(|shard| shard.has(&name)).count(), 1);
            }
        }
    }

    #[test]
    fn shards_have_different_seeds_which_they_keep() {
        let [first, second, _] = shards([1, 2, 3]);
        assert_ne!(first.seed(7), second.seed(7));
        assert_ne!(first.seed(7), first.seed(8));
        assert_eq!(first.seed(first.seed(7)), first.seed(7));
    }

    #[test]
    fn a_part_that_does_not_exist_is_refused() {
        for text in ["4/3", "0/0", "1/0", "3", "-1/3", "1/3/5", "1/70000", ""] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
