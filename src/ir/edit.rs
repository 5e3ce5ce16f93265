//! Edits that keep what a function computes.

use compact_str::format_compact;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Flags, Function, Instruction, Intrinsic, Name, Op, Operand, Source};

impl Instruction {
    pub fn has_effect(&self) -> bool {
        let writes = matches!(self.op, Op::AtomicRmw(..) | Op::CmpXchg(_));
        self.name.is_none() || writes || self.flags.has(Flags::VOLATILE)
    }

    pub fn calls(&self, intrinsic: Intrinsic) -> bool {
        matches!(self.op, Op::Call(called, _) if called == intrinsic)
    }
}

impl Function {
    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.blocks
            .iter_mut()
            .flat_map(|block| &mut block.instructions)
    }

    pub fn replace_uses(&mut self, name: &Name, by: &Operand) {
        let operands = self.instructions_mut().flat_map(|user| &mut user.operands);
        for operand in operands.filter(|operand| operand.name() == Some(name)) {
            *operand = by.clone();
        }
    }

    /// Drops the instructions and the parameters that nothing needs.
    pub fn sweep(&mut self) {
        let by_name = self
            .instructions()
            .filter_map(|it| Some((it.name.as_ref()?, it)));
        let by_name: FxHashMap<&Name, &Instruction> = by_name.collect();
        let mut pending: Vec<&Instruction> =
            self.instructions().filter(|it| it.has_effect()).collect();
        let mut needed = FxHashSet::default();
        while let Some(user) = pending.pop() {
            for name in user.operands.iter().filter_map(Operand::name) {
                if needed.insert(name.clone()) {
                    pending.extend(by_name.get(name));
                }
            }
        }
        self.parameters
            .retain(|parameter| needed.contains(&parameter.name));
        for block in &mut self.blocks {
            let is_used =
                |it: &Instruction| it.name.as_ref().is_some_and(|name| needed.contains(name));
            block
                .instructions
                .retain(|it| it.has_effect() || is_used(it));
        }
    }

    /// In order: parameters become `%p0`, values `%v0` and blocks `%b0`.
    pub fn rename(&mut self) {
        let mut renamed = FxHashMap::default();
        let mut number = |prefix: char, names: Vec<&mut Name>| {
            for (index, name) in names.into_iter().enumerate() {
                let new = format_compact!("{prefix}{index}");
                renamed.insert(std::mem::replace(name, new.clone()), new);
            }
        };
        number(
            'p',
            self.parameters.iter_mut().map(|it| &mut it.name).collect(),
        );
        number(
            'b',
            self.blocks.iter_mut().map(|it| &mut it.label).collect(),
        );
        number(
            'v',
            self.instructions_mut()
                .filter_map(|it| it.name.as_mut())
                .collect(),
        );
        for user in self.instructions_mut() {
            let locals = user
                .operands
                .iter_mut()
                .filter_map(|operand| match &mut operand.source {
                    Source::Local(name) => Some(name),
                    _ => None,
                });
            for name in locals.chain(&mut user.labels) {
                *name = renamed.get(name).unwrap_or(name).clone();
            }
        }
    }
}
