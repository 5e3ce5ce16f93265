//! The sources of an R600 ALU instruction, as the engines see them.

use super::group::FIFTH_SLOT;
use super::inst::{Inst, Operand};
use super::read_ports::Read;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AluSource<'a> {
    pub origin: Origin<'a>,
    /// The instruction's `index` says to what.
    pub is_relative: bool,
    pub neg: bool,
    pub abs: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin<'a> {
    /// `T3.Y` is 4 * 3 + 1.
    Register(u16),
    /// `KC1[3].Y` is word 4 * 3 + 1 of cache 1.
    Cache {
        cache: usize,
        word: u32,
    },
    /// A literal, or an inline constant.
    Constant(u32),
    /// PV or PS, by its slot.
    Previous(usize),
    /// The head of the LDS output queue: A is 0 and B is 1.
    Queue {
        side: usize,
        pops: bool,
    },
    /// The low or the high word of the active mask.
    ActiveMask {
        word: u8,
    },
    LoopIndex,
    /// Something that no engine has, by its name.
    Unmodelled(&'a str),
}

impl<'a> Inst<'a> {
    /// In the order of the text. SET_MODE's fields are constants.
    pub fn alu_sources(&self) -> impl Iterator<Item = AluSource<'a>> {
        const MARKS: [[&str; 3]; 3] = [
            ["rel0", "neg0", "abs0"],
            ["rel1", "neg1", "abs1"],
            ["rel2", "neg2", "abs2"],
        ];
        let sources = self.inputs().zip(self.reads()).zip(MARKS);
        sources.map(|((argument, read), marks)| {
            let [is_relative, neg, abs] = marks.map(|mark| self.value(mark) == Some(1));
            AluSource {
                origin: Origin::of(argument.operand, read),
                is_relative,
                neg,
                abs,
            }
        })
    }
}

impl<'a> Origin<'a> {
    fn of(operand: Operand<'a>, read: Read) -> Origin<'a> {
        let queue = |side, pops| Origin::Queue { side, pops };
        match (operand, read) {
            (Operand::Vector(register), _) => Origin::Register(register),
            (Operand::Constant(value), _) => Origin::Constant(value as u32),
            (_, Read::Cache { cache, entry }) => Origin::Cache { cache, word: entry },
            (Operand::Unmodelled(name), _) => match name {
                "PV.X" => Origin::Previous(0),
                "PV.Y" => Origin::Previous(1),
                "PV.Z" => Origin::Previous(2),
                "PV.W" => Origin::Previous(3),
                "PS" => Origin::Previous(FIFTH_SLOT),
                "OQA" => queue(0, false),
                "OQB" => queue(1, false),
                "OQAP" => queue(0, true),
                "OQBP" => queue(1, true),
                "MASK_LO" => Origin::ActiveMask { word: 0 },
                "MASK_HI" => Origin::ActiveMask { word: 1 },
                "LOOP_IDX" => Origin::LoopIndex,
                _ => Origin::Unmodelled(name),
            },
            _ => Origin::Unmodelled("this source"),
        }
    }
}
