//! When to give up waiting for a tool.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// Due at a deadline, or once its flag is raised. Clones share the flag.
#[derive(Clone)]
pub struct Stop {
    flag: Arc<AtomicBool>,
    deadline: Option<Instant>,
}

/// The work was cut short, which says nothing about the tool or its input.
#[derive(Debug, thiserror::Error)]
#[error("stopped before it answered")]
pub struct Stopped;

impl Stop {
    pub fn new(flag: Arc<AtomicBool>, deadline: Option<Instant>) -> Stop {
        Stop { flag, deadline }
    }

    pub fn never() -> Stop {
        Stop::new(Arc::default(), None)
    }

    pub fn raise(&self) {
        self.flag.store(true, Ordering::Relaxed);
    }

    pub fn is_due(&self) -> bool {
        self.flag.load(Ordering::Relaxed) || self.deadline.is_some_and(|at| Instant::now() >= at)
    }
}
