//! Functions of LLVM IR, to be compiled and validated.
//!
//! A function grows from its result down, so nothing in it is dead and most values have the single
//! use that combines ask for. Each shape is a family of idioms with holes, which other shapes fill.
//! Each function favours a few shapes, so that they meet themselves and each other often.

mod arithmetic;
mod bits;
mod boolean;
mod constant;
mod draft;
mod float;
mod flow;
mod memory;
mod pattern;
mod repertoire;
mod shapes;
#[cfg(test)]
mod tests;
mod vector;

use fastrand::Rng;

pub use pattern::{Seeds, of_pattern};
pub use repertoire::Repertoire;

use super::Dice;
use crate::ir::{Function, IntegerOp, Op, Type};
use draft::Draft;

/// How many operations a plain function has.
const PLAIN_SIZES: std::ops::RangeInclusive<usize> = 8..=20;

/// How a function gets its arguments and gives its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Wrapper {
    /// The default convention, whose values differ by lane
    Function,
    /// amdgpu_ps with inreg arguments, whose values are uniform
    Shader,
    /// A kernel that stores its result, with values of both kinds
    Kernel,
}

/// A function made of the shapes that the back end's combines look for.
pub fn aimed(name: &str, wrapper: Wrapper, repertoire: &Repertoire, dice: &mut Rng) -> Function {
    let mut draft = Draft::new(
        wrapper,
        repertoire,
        shapes::favouring(!repertoire.seeds.is_empty(), dice),
        dice,
    );
    let ty = draft.result_type();
    let result = draft.value(&ty);
    draft.finish(name, result)
}

/// Scalar integer operations at random, with no division. By `index`, a quarter each have `i64`, a
/// multiplication, a branch, and none of these.
pub fn plain(name: &str, index: usize, wrapper: Wrapper, dice: &mut Rng) -> Function {
    let [has_wide, has_product, has_branch] = [0, 1, 2].map(|quarter| index % 4 == quarter);
    let repertoire = Repertoire::plain(has_wide);
    loop {
        let mut draft = Draft::new(
            wrapper,
            &repertoire,
            shapes::plain(has_product, has_branch),
            dice,
        );
        let ty = Type::Int(if has_wide {
            draft.dice.pick(&[32, 64, 64])
        } else {
            32
        });
        let result = draft.value(&ty);
        let function = draft.finish(name, result);
        let operations = function
            .instructions()
            .filter(|it| it.name.is_some())
            .count();
        let is_wide = function.instructions().any(|it| it.ty == Type::Int(64));
        let multiplies = function
            .instructions()
            .any(|it| it.op == Op::Integer(IntegerOp::Mul));
        if PLAIN_SIZES.contains(&operations)
            && [is_wide, multiplies, function.blocks.len() > 1]
                == [has_wide, has_product, has_branch]
        {
            return function;
        }
    }
}
