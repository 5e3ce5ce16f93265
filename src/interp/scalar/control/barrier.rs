//! The barrier opcodes. RDNA4 §5.6.2, CDNA5 §5.6.3.
//!
//! A wave is in no trap handler and no cluster, so those barriers do nothing. On gfx1250 a workgroup
//! has all the named barriers that it could ask for.

use crate::codec::Operand;
use crate::interp::barrier::{Barrier, NAMED_BARRIERS, WORKGROUP_BARRIER};
use crate::interp::frame::{Frame, SCC, Status};
use crate::interp::operation::{Operation, Refusal, Translated};
use crate::interp::scalar::operand::{Destination, Source};
use crate::state::M0;

/// Places in [`Frame::listeners`].
const OWN: usize = 0;
const JOINED: usize = 1;

/// The operand that names a barrier.
#[derive(Clone, Copy)]
struct Choice {
    source: Source,
    is_m0: bool,
    named_barriers: u8,
}

pub fn translate(op: &mut Operation<'_>) -> Translated {
    match op.name {
        "s_barrier" => op.for_each_wave(|frame| {
            frame.shared.barriers.get(WORKGROUP_BARRIER).signal();
            frame.status = Status::Waiting(OWN);
        }),
        "s_barrier_signal" | "s_barrier_signal_isfirst" => {
            let (choice, tells) = (Choice::new(op)?, op.name.ends_with("isfirst"));
            op.for_each_wave(move |frame| {
                let barrier = choice.resized(frame);
                if tells {
                    frame.set_word(SCC, barrier.is_some_and(|it| it.signals.get() == 0).into());
                }
                barrier.into_iter().for_each(Barrier::signal);
            });
        }
        "s_barrier_wait" => {
            let [number] = op.scalar_sources()?;
            op.for_each_wave(move |frame| match number.read(frame) as i16 {
                -1 if frame.shared.barriers.exist => frame.status = Status::Waiting(OWN),
                0.. => frame.status = Status::Waiting(JOINED),
                _ => {}
            });
        }
        "s_barrier_init" => {
            let choice = Choice::new(op)?;
            op.for_each_wave(move |frame| {
                if choice.number(frame) != Some(WORKGROUP_BARRIER)
                    && let Some(barrier) = choice.resized(frame)
                {
                    barrier.signals.set(0);
                }
            });
        }
        "s_barrier_join" => {
            let choice = Choice::new(op)?;
            op.for_each_wave(move |frame| {
                let named = choice.number(frame).filter(|it| *it != WORKGROUP_BARRIER);
                frame.listeners[JOINED] = named.map(|it| frame.shared.barriers.listener(it));
            });
        }
        "s_barrier_leave" => op.for_each_wave(|frame| {
            let joined = frame.listeners[JOINED].take();
            let barrier = joined.map(|listener| frame.shared.barriers.get(listener.barrier));
            barrier.into_iter().for_each(Barrier::leave);
            frame.set_word(SCC, barrier.is_some_and(|it| it.members.get() == 0).into());
        }),
        "s_get_barrier_state" => {
            let choice = Choice::new(op)?;
            let [state]: [Destination; 1] = op.scalar_destinations()?;
            op.for_each_wave(move |frame| state.write_word(frame, choice.state(frame)));
        }
        _ => return Err(Refusal::Opcode),
    }
    Ok(())
}

impl Choice {
    fn new(op: &mut Operation<'_>) -> Result<Choice, Refusal> {
        let [source] = op.scalar_sources()?;
        Ok(Choice {
            source,
            is_m0: op.inputs[0].operand == Operand::Scalar(M0),
            named_barriers: if op.since("gfx1250") {
                NAMED_BARRIERS
            } else {
                0
            },
        })
    }

    /// `None` if the wave has no such barrier.
    fn number(self, frame: &Frame<'_>) -> Option<u8> {
        let value = self.source.read(frame) as i32;
        match if self.is_m0 { value & 0x1f } else { value } {
            _ if !frame.shared.barriers.exist => None,
            -1 => Some(WORKGROUP_BARRIER),
            named @ 1.. if named <= self.named_barriers.into() => Some(named as u8),
            _ => None,
        }
    }

    /// The barrier, after M0 has had its say on the number of members.
    fn resized<'w>(self, frame: &Frame<'w>) -> Option<&'w Barrier> {
        let barrier = frame.shared.barriers.get(self.number(frame)?);
        let members = frame.word(M0) >> 16 & 0x7f;
        if self.is_m0 && members != 0 {
            barrier.members.set(members);
        }
        Some(barrier)
    }

    fn state(self, frame: &Frame<'_>) -> u32 {
        self.number(frame).map_or(0, |number| {
            let barrier = frame.shared.barriers.get(number);
            let counts = (barrier.signals.get() & 0x7f) << 16 | barrier.members.get() << 4;
            u32::from(self.named_barriers / 4) << 24 | counts | 1
        })
    }
}
