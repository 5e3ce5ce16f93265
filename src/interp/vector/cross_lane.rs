//! Opcodes that read or write another lane than their own. RDNA4 §16.8 and §16.12, CDNA4 §12.8,
//! CDNA5 §15.8 and §15.14.

use super::input::{LaneIndex, row_of};
use super::output::result_row;
use crate::codec::Argument;
use crate::interp::frame::{Frame, LANES, Row};
use crate::interp::integer::join;
use crate::interp::operation::{Operation, Refusal, Translated};
use crate::interp::scalar::operand::{Destination, Source};
use crate::state::{EXEC, MOST_LANES};

type Values = [u32; MOST_LANES];

/// A vector register across the whole wave.
#[derive(Clone, Copy)]
pub struct Wide {
    row: Row,
    lanes: usize,
}

/// What a lane does when the one that it reads is inactive or does not exist. RDNA3 §7.7.1.
#[derive(Clone, Copy)]
pub struct Fetch {
    pub reads_inactive: bool,
    /// It reads zero. Otherwise it is not written.
    pub zeroes_missing: bool,
}

pub fn translate(op: &mut Operation<'_>) -> Translated {
    match op.name {
        "v_readfirstlane_b32" => {
            let exec = Source::lane_mask(EXEC, op.wave_size());
            // With no lane active, the count is 64, which comes to lane 0.
            read_lane(op, move |frame| exec.read(frame).trailing_zeros() as usize)
        }
        "v_readlane_b32" => {
            let lane = scalar(op, 1)?;
            read_lane(op, move |frame| lane.read(frame) as usize)
        }
        "v_writelane_b32" => write_lane(op),

        "v_permlane16_b32" => permute_rows(op, 0),
        "v_permlanex16_b32" => permute_rows(op, 16),
        "v_permlane16_var_b32" => permute_rows_by_lane(op, 0),
        "v_permlanex16_var_b32" => permute_rows_by_lane(op, 16),
        "v_permlane64_b32" if op.wave_size() == 32 => Ok(()),
        "v_permlane64_b32" => permute(op, Fetch::ANY_LANE, |_, lane| Some(lane ^ 32)),
        "v_permlane16_swap_b32" => swap_lanes(op, 16),
        "v_permlane32_swap_b32" => swap_lanes(op, 32),

        "v_permlane_bcast_b32" => {
            permute_groups(op, |at| at.first + ((at.amount % 64) & (at.size - 1)))
        }
        "v_permlane_up_b32" => permute_groups(op, |at| at.or_own(at.lane.checked_sub(at.amount))),
        "v_permlane_down_b32" => permute_groups(op, |at| at.or_own(at.lane.checked_add(at.amount))),
        // Only a lane above the group is out of bounds.
        "v_permlane_xor_b32" => permute_groups(op, |at| match at.lane ^ at.amount {
            source if source < at.first + at.size => source,
            _ => at.lane,
        }),
        "v_permlane_idx_gen_b32" => {
            op.also_reading_lane()
                .lanewise(|a: u32, size: u32, LaneIndex(lane)| {
                    let within = size.wrapping_sub(1);
                    (((a % 64) & within) + (lane & !within)) << 2
                })
        }
        _ => Err(Refusal::Opcode),
    }
}

impl Wide {
    pub fn source(
        op: &mut Operation<'_>,
        input: &Argument<'_>,
        word: u16,
    ) -> Result<Wide, Refusal> {
        row_of(input, word, op).map(|row| Wide::of(op, row))
    }

    pub fn register(op: &mut Operation<'_>, register: u16) -> Wide {
        let row = op.row(register);
        Wide::of(op, row)
    }

    fn input(op: &mut Operation<'_>, index: usize) -> Result<Wide, Refusal> {
        let input = *op.inputs.get(index).ok_or(Refusal::Signature)?;
        Wide::source(op, &input, 0)
    }

    fn output(op: &mut Operation<'_>, index: usize) -> Result<Wide, Refusal> {
        let output = *op.outputs.get(index).ok_or(Refusal::Signature)?;
        result_row(op, &output, 0).map(|row| Wide::of(op, row))
    }

    fn of(op: &Operation<'_>, row: Row) -> Wide {
        let lanes = op.wave_size() as usize;
        Wide { row, lanes }
    }

    fn get(self, frame: &Frame<'_>, lane: usize) -> u32 {
        frame.vectors[self.row.in_half(lane / LANES).0][lane % LANES]
    }

    fn set(self, frame: &mut Frame<'_>, lane: usize, value: u32) {
        frame.vectors[self.row.in_half(lane / LANES).0][lane % LANES] = value;
    }

    pub fn write(self, frame: &mut Frame<'_>, values: &Values, lanes: u64) {
        for lane in (0..self.lanes).filter(|lane| lanes >> lane & 1 == 1) {
            self.set(frame, lane, values[lane]);
        }
    }
}

impl Fetch {
    const ANY_LANE: Fetch = Fetch {
        reads_inactive: true,
        zeroes_missing: false,
    };

    pub fn claim(op: &mut Operation<'_>) -> Fetch {
        Fetch {
            reads_inactive: op.claim("fi"),
            zeroes_missing: op.claim("bound_ctrl"),
        }
    }

    fn claim_from_op_sel(op: &mut Operation<'_>) -> Fetch {
        let flags = op.claim_field("op_sel").unwrap_or(0);
        Fetch {
            reads_inactive: flags & 1 != 0,
            zeroes_missing: flags & 2 != 0,
        }
    }

    /// What each active lane reads, and a mask of those that are to be written.
    pub fn gather(
        self,
        frame: &Frame<'_>,
        from: Wide,
        source_lane: impl Fn(usize) -> Option<usize>,
    ) -> (Values, u64) {
        let exec = Source::lane_mask(EXEC, from.lanes as u32).read(frame);
        let is_active = |lane: &usize| exec >> lane & 1 == 1;
        let (mut values, mut written) = ([0; MOST_LANES], 0);
        for lane in (0..from.lanes).filter(is_active) {
            let source =
                source_lane(lane).filter(|source| self.reads_inactive || is_active(source));
            values[lane] = source.map_or(0, |source| from.get(frame, source));
            written |= u64::from(source.is_some() || self.zeroes_missing) << lane;
        }
        (values, written)
    }
}

fn scalar(op: &mut Operation<'_>, index: usize) -> Result<Source, Refusal> {
    let input = *op.inputs.get(index).ok_or(Refusal::Signature)?;
    Source::new(&input, op)
}

/// The lane need not be active, and its number wraps at the size of the wave.
fn read_lane(op: &mut Operation<'_>, lane: impl Fn(&Frame<'_>) -> usize + 'static) -> Translated {
    let from = Wide::input(op, 0)?;
    let [to]: [Destination; 1] = op.scalar_destinations()?;
    op.for_each_wave(move |frame| {
        let value = from.get(frame, lane(frame) & (from.lanes - 1));
        to.write_word(frame, value);
    });
    Ok(())
}

fn write_lane(op: &mut Operation<'_>) -> Translated {
    let (value, lane, to) = (scalar(op, 0)?, scalar(op, 1)?, Wide::output(op, 0)?);
    op.for_each_wave(move |frame| {
        let (value, lane) = (value.read(frame) as u32, lane.read(frame) as usize);
        to.set(frame, lane & (to.lanes - 1), value);
    });
    Ok(())
}

fn permute(
    op: &mut Operation<'_>,
    fetch: Fetch,
    source_lane: impl Fn(&Frame<'_>, usize) -> Option<usize> + 'static,
) -> Translated {
    let (from, to) = (Wide::input(op, 0)?, Wide::output(op, 0)?);
    op.for_each_wave(move |frame| {
        let (values, lanes) = fetch.gather(frame, from, |lane| source_lane(frame, lane));
        to.write(frame, &values, lanes);
    });
    Ok(())
}

/// Two scalars hold four bits for each lane of a row. `crossing` leads to the row that is read.
fn permute_rows(op: &mut Operation<'_>, crossing: usize) -> Translated {
    let (fetch, low, high) = (Fetch::claim_from_op_sel(op), scalar(op, 1)?, scalar(op, 2)?);
    permute(op, fetch, move |frame, lane| {
        let selectors = join(high.read(frame) as u32, low.read(frame) as u32);
        Some((lane & !15 ^ crossing) | ((selectors >> (4 * (lane % 16))) as usize % 16))
    })
}

fn permute_rows_by_lane(op: &mut Operation<'_>, crossing: usize) -> Translated {
    let (fetch, selectors) = (Fetch::claim_from_op_sel(op), Wide::input(op, 1)?);
    permute(op, fetch, move |frame, lane| {
        Some((lane & !15 ^ crossing) | (selectors.get(frame, lane) as usize % 16))
    })
}

/// The upper of each two runs of `length` lanes in the first register changes places with the lower
/// in the second. GFX1250 reads inactive lanes whatever the flags say.
fn swap_lanes(op: &mut Operation<'_>, length: usize) -> Translated {
    let mut fetch = Fetch::claim(op);
    fetch.reads_inactive |= op.since("gfx1250");
    let (first, second) = (Wide::output(op, 0)?, Wide::output(op, 1)?);
    let upper = (0..MOST_LANES).fold(0, |mask, lane| mask | u64::from(lane & length != 0) << lane);
    op.for_each_wave(move |frame| {
        let read = |from| fetch.gather(frame, from, |lane| Some(lane ^ length));
        let ((for_first, in_first), (for_second, in_second)) = (read(second), read(first));
        first.write(frame, &for_first, in_first & upper);
        second.write(frame, &for_second, in_second & !upper);
    });
    Ok(())
}

/// A lane's place in its group, and the operand that says where it reads.
#[derive(Clone, Copy)]
struct InGroup {
    lane: usize,
    first: usize,
    size: usize,
    amount: usize,
}

impl InGroup {
    fn or_own(self, source: Option<usize>) -> usize {
        let group = self.first..self.first + self.size;
        source
            .filter(|source| group.contains(source))
            .unwrap_or(self.lane)
    }
}

/// A lane that is in no whole group is not written.
fn permute_groups(op: &mut Operation<'_>, source_lane: fn(InGroup) -> usize) -> Translated {
    let (amount, size, lanes) = (scalar(op, 1)?, scalar(op, 2)?, op.wave_size() as usize);
    permute(op, Fetch::ANY_LANE, move |frame, lane| {
        let (amount, size) = (amount.read(frame) as usize, size.read(frame) as usize);
        let first = lane - lane.checked_rem(size)?;
        let at = InGroup {
            lane,
            first,
            size,
            amount,
        };
        (first + size <= lanes).then(|| source_lane(at))
    })
}
