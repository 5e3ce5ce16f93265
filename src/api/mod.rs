//! The library's face on the codec and the interpreter. All that is public here is promised for
//! ever, so it wraps the inner types and shows none of them.

mod wave;

use std::fmt;

use crate::codec::Isa;
use crate::spec::Spec;
pub use wave::Wave;

/// One processor in one mode, with the built-in spec. Threads may share it.
pub struct Target(Isa);

/// One decoded instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    /// Where it starts in the code.
    pub offset: usize,
    /// In bytes.
    pub size: usize,
    /// In llvm-mc's syntax.
    pub text: String,
}

/// Why a call failed. The messages are for people, and may change.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An unknown processor, feature or register, or a value or an address that is out of place.
    #[error("{0}")]
    Argument(String),
    /// A line that does not assemble.
    #[error("line {line}: {message}")]
    #[non_exhaustive]
    Text {
        /// Counted from 1.
        line: usize,
        /// What is wrong with it.
        message: String,
    },
    /// Bytes that are no legal instruction.
    #[error("offset {offset:#x}: {message}")]
    #[non_exhaustive]
    Code {
        /// Where they start in the code.
        offset: usize,
        /// What is wrong with them.
        message: String,
    },
    /// The interpreter does not model an instruction that it reached.
    #[error("{0}")]
    Unsupported(String),
    /// The code did something wrong, such as to use an address that has no memory.
    #[error("{0}")]
    Fault(String),
    /// The code had not ended after the given number of steps.
    #[error("the step limit was reached")]
    StepLimit,
}

impl Target {
    /// By LLVM's name, such as `gfx1100`, `gfx90a:xnack-` or `cypress`.
    pub fn new(mcpu: &str) -> Result<Target, Error> {
        Target::with_features(mcpu, "")
    }

    /// With LLVM's features, as for its `-mattr`.
    ///
    /// ```
    /// use wavecheck::Target;
    ///
    /// assert_eq!(Target::with_features("gfx1100", "+wavefrontsize64")?.wave().lanes(), 64);
    /// assert!(Target::with_features("gfx900", "+wavefrontsize32").is_err());
    /// # Ok::<(), wavecheck::Error>(())
    /// ```
    pub fn with_features(mcpu: &str, mattr: &str) -> Result<Target, Error> {
        let spec = Spec::embedded();
        let target = spec.target(mcpu, mattr).map_err(Error::argument)?;
        Isa::new(spec, target).map(Target).map_err(Error::argument)
    }

    /// The code of a file in llvm-mc's syntax, or its first error. An address that only a linker
    /// can give is an error.
    ///
    /// ```
    /// use wavecheck::{Error, Target};
    ///
    /// let target = Target::new("gfx900")?;
    /// assert_eq!(target.assemble("spin: s_branch spin")?, [0xff, 0xff, 0x82, 0xbf]);
    /// let two_scalars = target.assemble("s_nop 0\nv_add_f32 v0, s1, s2");
    /// assert!(matches!(two_scalars, Err(Error::Text { line: 2, .. })));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn assemble(&self, source: &str) -> Result<Vec<u8>, Error> {
        let assembly = self.0.assemble(source);
        match assembly.first_problem() {
            Some((line, message)) => Err(Error::Text { line, message }),
            None => Ok(assembly.code),
        }
    }

    /// Each instruction, or an error in its place. Evergreen's and Cayman's code is read as ALU
    /// groups.
    ///
    /// ```
    /// let target = wavecheck::Target::new("gfx900")?;
    /// let mut listing = target.disassemble(&[0x01, 0x03, 0x00, 0x7e, 0xff, 0xff, 0xff, 0xff]);
    /// assert_eq!(listing.next().unwrap()?.text, "v_mov_b32_e32 v0, v1");
    /// assert!(matches!(listing.next(), Some(Err(wavecheck::Error::Code { offset: 4, .. }))));
    /// # Ok::<(), wavecheck::Error>(())
    /// ```
    pub fn disassemble(&self, code: &[u8]) -> impl Iterator<Item = Result<Instruction, Error>> {
        let listing = self.0.disassemble(code);
        listing.map(|decoded| match decoded.result {
            Ok(inst) => Ok(Instruction {
                offset: decoded.offset,
                size: decoded.size,
                text: inst.to_string(),
            }),
            Err(error) => Err(Error::Code {
                offset: decoded.offset,
                message: error.to_string(),
            }),
        })
    }

    /// A wave with every lane active and no memory. Its other registers are 0, MODE included.
    pub fn wave(&self) -> Wave<'_> {
        Wave::new(&self.0)
    }
}

impl Error {
    fn argument(message: impl ToString) -> Error {
        Error::Argument(message.to_string())
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Target({})", self.0.target())
    }
}
