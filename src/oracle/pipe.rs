//! A child's standard streams, which one thread serves without ever blocking on one of them.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// How often a wait looks at the clock and at the stop.
const TICK: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 20_000_000,
};

/// It holds `None` once it is closed.
pub struct Pipe(Option<File>);

impl Pipe {
    pub const CAPACITY: usize = 1 << 16;

    pub fn new(end: Option<impl Into<OwnedFd>>) -> io::Result<Pipe> {
        let file = File::from(end.expect("the stream is piped").into());
        rustix::io::ioctl_fionbio(&file, true)?;
        Ok(Pipe(Some(file)))
    }

    pub fn is_closed(&self) -> bool {
        self.0.is_none()
    }

    /// Writes what fits, and closes at the end of `input`.
    pub fn feed(&mut self, input: &mut &[u8]) -> io::Result<()> {
        let Some(file) = &mut self.0 else {
            return Ok(());
        };
        match file.write(input) {
            Ok(count) => *input = &input[count..],
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) if error.kind() == ErrorKind::BrokenPipe => *input = &[],
            Err(error) => return Err(error),
        }
        if input.is_empty() {
            self.0 = None;
        }
        Ok(())
    }

    /// Gives the number of bytes that it read.
    pub fn drain(&mut self, into: &mut Vec<u8>) -> io::Result<usize> {
        let before = into.len();
        if let Some(file) = &self.0 {
            match file.take(Pipe::CAPACITY as u64).read_to_end(into) {
                Ok(Pipe::CAPACITY) => {}
                Ok(_) => self.0 = None,
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => return Err(error),
            }
        }
        Ok(into.len() - before)
    }

    fn interest(&self, flags: PollFlags) -> Option<PollFd<'_>> {
        Some(PollFd::from_borrowed_fd(self.0.as_ref()?.as_fd(), flags))
    }
}

pub fn wait_for_any(input: &Pipe, outputs: [&Pipe; 2]) -> io::Result<()> {
    let readable = outputs.iter().filter_map(|p| p.interest(PollFlags::IN));
    let mut interests: Vec<_> = readable.chain(input.interest(PollFlags::OUT)).collect();
    match poll(&mut interests, Some(&TICK)) {
        Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
