//! The properties that the layers are held to, as plain functions from a case to an outcome.

mod vectors;

pub use vectors::{Engine, VectorVerdict, run_vector};
