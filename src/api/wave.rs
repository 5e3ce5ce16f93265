//! One wave in the interpreter.

use std::fmt;

use super::Error;
use crate::codec::Isa;
use crate::interp;
use crate::state::{self, Choices, EXEC, Machine, Register, Stop};

/// The registers of one wave, and the global memory that it sees. It has no LDS and no scratch.
///
/// A register is named `v7`, `a7`, `s7`, `vcc`, `exec`, `scc`, `m0` or `mode`, or on Evergreen and
/// Cayman `T7.X`. `vcc` and `exec` have 64 bits.
pub struct Wave<'a> {
    isa: &'a Isa,
    machine: Machine,
}

impl<'a> Wave<'a> {
    pub(super) fn new(isa: &'a Isa) -> Self {
        let mut wave = state::Wave::new(isa.target().wave_size);
        wave.set_pair(EXEC, u64::MAX >> (64 - wave.size));
        let machine = Machine::of([wave]);
        Wave { isa, machine }
    }

    /// 32 or 64.
    pub fn lanes(&self) -> usize {
        self.isa.target().wave_size as usize
    }

    /// A register's value. A scalar register has the same in every lane.
    pub fn get(&self, register: &str, lane: usize) -> Result<u64, Error> {
        if lane >= self.lanes() {
            return Err(Error::argument(format!("there is no lane {lane}")));
        }
        let register = register.parse().map_err(Error::Argument)?;
        Ok(self.machine.waves[0].get(register, lane))
    }

    /// Sets a register to a function of the lane. A scalar register takes the value for lane 0.
    ///
    /// ```
    /// let target = wavecheck::Target::new("gfx900")?;
    /// let mut wave = target.wave();
    /// wave.set("v0", |lane| 2 * lane as u64)?;
    /// assert!(wave.set("v0", |lane| 1 << lane).is_err());
    /// assert_eq!(wave.get("v0", 3)?, 6);
    /// # Ok::<(), wavecheck::Error>(())
    /// ```
    pub fn set(&mut self, register: &str, value: impl FnMut(usize) -> u64) -> Result<(), Error> {
        let register: Register = register.parse().map_err(Error::Argument)?;
        let is_vector = matches!(register, Register::Vector(_));
        let values = Vec::from_iter((0..if is_vector { self.lanes() } else { 1 }).map(value));
        let is_too_wide = |value: &&u64| value.unbounded_shr(register.bits()) != 0;
        if let Some(wide) = values.iter().find(is_too_wide) {
            let message = format!("{wide:#x} does not fit in `{register}`");
            return Err(Error::Argument(message));
        }
        for (lane, value) in values.into_iter().enumerate() {
            self.machine.waves[0].set(register, lane, value);
        }
        Ok(())
    }

    /// Adds global memory that holds these bytes. It must overlap no other.
    ///
    /// ```
    /// let target = wavecheck::Target::new("gfx900")?;
    /// let mut wave = target.wave();
    /// wave.map(0x1000, &[0; 64])?;
    /// wave.set("s0", |_| 0x1000)?;
    /// wave.set("v0", |lane| lane as u64)?;
    /// wave.run(&target.assemble("global_store_byte v0, v0, s[0:1]")?, 10)?;
    ///
    /// let mut bytes = [0; 3];
    /// wave.read(0x1005, &mut bytes)?;
    /// assert_eq!(bytes, [5, 6, 7]);
    /// # Ok::<(), wavecheck::Error>(())
    /// ```
    pub fn map(&mut self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        let mapped = self.machine.global.map(address, bytes.len() as u64, bytes);
        mapped.map_err(Error::Argument)
    }

    /// Fills `bytes` from global memory.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        let read = self.machine.global.read(address, bytes);
        read.map_err(|address| Error::argument(format!("no memory at {address:#x}")))
    }

    /// Runs code from its start to its end or an `s_endpgm`, for at most `max_steps` instructions.
    /// Where the hardware may give one of several results, the interpreter picks one.
    ///
    /// ```
    /// let target = wavecheck::Target::new("gfx1200")?;
    /// let code = target.assemble("spin: s_branch spin")?;
    /// assert_eq!(target.wave().run(&code, 1000), Err(wavecheck::Error::StepLimit));
    /// # Ok::<(), wavecheck::Error>(())
    /// ```
    pub fn run(&mut self, code: &[u8], max_steps: u64) -> Result<(), Error> {
        let wave = &mut self.machine.waves[0];
        (wave.pc, wave.halted) = (0, false);
        let choices = Choices::default();
        let ending = interp::run(self.isa, code, &mut self.machine, &choices, max_steps);
        ending.map_err(|stop| match stop {
            Stop::Unsupported(reason) => Error::Unsupported(reason),
            Stop::Fault(reason) => Error::Fault(reason),
            Stop::StepLimit => Error::StepLimit,
        })
    }
}

impl fmt::Debug for Wave<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.machine.fmt(out)
    }
}
