//! What the registers and the memory hold when the code starts.

use fastrand::Rng;

use super::draft::Draft;
use crate::codec::Form;
use crate::generate::{Dice, float, values};
use crate::spec::{Kind, Type};
use crate::state::r600::FLOW_CONSTANTS;
use crate::state::{Choices, EXEC, FLAT_SCRATCH, MODE, Machine, SCRATCH_BASE, Wave};

/// T0 to T2 hold sources. A double has its high word in X or Z, and its low word in the next.
pub(super) const DATA_REGISTERS: u32 = 3;
/// Addresses in a data share: of two words, a short and a byte. A few are out of range.
pub(super) const SHARE_ADDRESSES: u32 = 3;
/// An index below [`MOST_INDEX`], a return address, a value for AR and another index.
pub(super) const INDEXES: u32 = 4;
pub(super) const RESULTS: u32 = 5;
/// Two registers that get copies of other state.
pub(super) const COPIES: u32 = 6;
/// X is a hash of the lane's path, and Y a sum of loop indexes.
pub(super) const TRAIL: u32 = 8;
/// Iterations so far, for each depth of loop. They start as 0.
pub(super) const COUNTERS: u32 = 9;

pub(super) const MOST_INDEX: u32 = 16;
/// Nearest even, flushing, and the DX10 clamp.
const MESA_MODE: u32 = 0x100;
const SHARE_SIZE: u32 = 640;

/// The freedoms that are yes or no, and those that are a value.
const SWITCHES: [&str; 3] = ["wide_shift", "previous_factor", "cayman_compare_channel"];
const VALUES: [&str; 4] = [
    "r600_undefined",
    "r600_conversion_overflow",
    "integer_reciprocal",
    "r600_approximation",
];

/// Whether the sources are halves of doubles.
pub(super) fn reads_doubles(form: &Form) -> bool {
    let id = &form.opcode.id;
    id.contains("_64") || id.starts_with("FLT64")
}

impl<D: Dice> Draft<'_, D> {
    /// A program with no `focus` is long, and has few lanes.
    pub fn start_state(&mut self, focus: Option<&Form>) -> (Machine, Choices) {
        let mut wave = Wave::new(64);
        let few = (0..4).fold(0, |mask, _| mask | 1 << self.dice.below(64));
        let lanes = match focus {
            Some(_) if self.dice.one_in(3) => u64::MAX,
            Some(form) if !form.opcode.is_vector && self.dice.one_in(2) => {
                1 + u64::from(self.dice.below(3))
            }
            Some(_) => values::lane_mask(self.dice) | few,
            None => few,
        };
        wave.set_pair(EXEC, lanes);
        wave.scalars[usize::from(MODE)] = if self.dice.one_in(2) {
            MESA_MODE
        } else {
            float::mode(self.dice)
        };
        if self.regions.contains_key(&SCRATCH_BASE) {
            wave.set_pair(FLAT_SCRATCH, SCRATCH_BASE);
        }
        // The bulk comes from one seed, to keep a fuzzer's inputs short.
        let bulk = &mut Rng::with_seed(self.dice.bits());
        let mut machine = Machine::of(vec![wave; self.waves]);
        for wave in &mut machine.waves {
            (0..64).for_each(|lane| fill_lane(wave, lane, focus, bulk));
        }
        for (&start, &size) in &self.regions {
            let word = if start == FLOW_CONSTANTS {
                loop_constant
            } else {
                stored_word
            };
            let bytes = random_bytes(size as u32, word, bulk);
            let mapped = machine.global.map(start, size, &bytes);
            mapped.expect("each region has a window of its own");
        }
        if self.uses_shares {
            machine.lds = random_bytes(SHARE_SIZE, stored_word, bulk);
            machine.gds = random_bytes(SHARE_SIZE, stored_word, bulk);
        }
        (machine, self.choices())
    }

    fn choices(&mut self) -> Choices {
        let mut choices = Choices::default();
        for freedom in SWITCHES.into_iter().chain(["lane_order"]) {
            if self.dice.one_in(3) {
                choices.take(freedom, None);
            }
        }
        for freedom in VALUES {
            if self.dice.one_in(3) {
                choices.set(freedom, None, (1 + self.dice.below(7)).into());
            }
        }
        choices
    }
}

fn fill_lane(wave: &mut Wave, lane: usize, focus: Option<&Form>, dice: &mut Rng) {
    let mut set = |register: u32, channels: [u32; 4]| {
        for (channel, value) in (0..).zip(channels) {
            wave.set_lane((4 * register + channel) as u16, lane, value);
        }
    };
    let mut previous = [0; 4];
    for register in 0..DATA_REGISTERS {
        // Compares turn on equal values.
        if register == 0 || !dice.one_in(6) {
            previous = source_words(focus, previous, dice);
        }
        set(register, previous);
    }
    let aligned = |bytes| bytes * dice.below((SHARE_SIZE + 16) / bytes);
    set(SHARE_ADDRESSES, [4, 4, 2, 1].map(aligned));
    let return_address = if dice.one_in(8) {
        1024 + dice.below(2)
    } else {
        lane as u32
    };
    let address = if dice.one_in(8) {
        values::word(dice)
    } else {
        dice.below(10).wrapping_sub(3)
    };
    let [index, other] = [(); 2].map(|()| dice.below(MOST_INDEX));
    set(INDEXES, [index, return_address, address, other]);
    for register in RESULTS..=TRAIL {
        set(register, [(); 4].map(|()| dice.u32(..)));
    }
}

fn source_words(focus: Option<&Form>, previous: [u32; 4], dice: &mut Rng) -> [u32; 4] {
    let is_float = |form: &Form| {
        form.signature
            .iter()
            .any(|p| !p.is_output && p.ty.is_float())
    };
    let bits = match focus {
        Some(form) if reads_doubles(form) => 64,
        Some(form) if is_float(form) && !dice.one_in(8) => 32,
        _ => return [(); 4].map(|()| stored_word(dice)),
    };
    let [a, b] = [0, 2].map(|at| {
        let previous = u64::from(previous[at]) << 32 | u64::from(previous[at + 1]);
        float::next_values(Type::scalar(Kind::Float, bits), previous, dice)
    });
    [a >> 32, a, b >> 32, b].map(|word| word as u32)
}

/// Often one of a few values, so that a compare-and-exchange finds its comparand.
fn stored_word(dice: &mut Rng) -> u32 {
    if dice.one_in(3) {
        return dice.pick(&[0, 1, 0x8000_0000, 0x7fc0_0000]);
    }
    values::word(dice)
}

/// Up to three iterations, from a small index. As the booleans, its low bits vary.
fn loop_constant(dice: &mut Rng) -> u32 {
    dice.pick(&[0, 1, 2, 0xff]) << 24 | dice.pick(&[0, 1, 2, 3, 17]) << 12 | dice.below(4)
}

fn random_bytes(size: u32, word: fn(&mut Rng) -> u32, dice: &mut Rng) -> Vec<u8> {
    (0..size / 4)
        .flat_map(|_| word(dice).to_le_bytes())
        .collect()
}
