//! Edits that keep a function well formed.

use compact_str::format_compact;
use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::Flow;
use super::{Block, Flags, Function, Instruction, Name, Op, Operand, Source, Type};

impl Instruction {
    pub fn has_effect(&self) -> bool {
        let writes = matches!(self.op, Op::AtomicRmw(..) | Op::CmpXchg(_));
        self.name.is_none() || writes || self.flags.has(Flags::VOLATILE)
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

    /// Makes a block's branch unconditional, and drops the blocks and edges that this cuts off.
    pub fn always_branch(&mut self, block: usize, label: &Name) {
        let branch = self.blocks[block].instructions.last_mut();
        *branch.expect("a block has an end") = Instruction {
            labels: vec![label.clone()],
            ..Instruction::new(Op::Br, Type::Void, Vec::new())
        };
        let Ok(order) = Flow::new(self).map(|flow| flow.order) else {
            return;
        };
        self.blocks = order.iter().map(|&at| self.blocks[at].clone()).collect();
        for at in (1..self.blocks.len()).rev() {
            let label = self.blocks[at].label.clone();
            let edges = self.blocks.iter().flat_map(|from| {
                let targets = from
                    .instructions
                    .last()
                    .into_iter()
                    .flat_map(|end| &end.labels);
                targets
                    .filter(|target| **target == label)
                    .map(|_| from.label.clone())
            });
            let sources: Vec<Name> = edges.collect();
            for phi in self.blocks[at]
                .instructions
                .iter_mut()
                .filter(|it| it.op == Op::Phi)
            {
                let arm = |source: &Name| {
                    let index = phi.labels.iter().position(|known| known == source)?;
                    Some((phi.operands[index].clone(), source.clone()))
                };
                (phi.operands, phi.labels) = sources.iter().filter_map(arm).unzip();
            }
            if let [source] = &sources[..] {
                self.append_block(at, source);
            }
        }
    }

    /// To the only block that leads to it, if that leads nowhere else.
    fn append_block(&mut self, at: usize, source: &Name) {
        let leads_on = |block: &Block| {
            block
                .instructions
                .last()
                .is_some_and(|end| end.labels.len() == 1)
        };
        let Some(into) = self
            .blocks
            .iter()
            .position(|block| block.label == *source && leads_on(block))
        else {
            return;
        };
        let Block {
            label,
            instructions,
        } = self.blocks.remove(at);
        let (phis, others): (Vec<_>, Vec<_>) =
            instructions.into_iter().partition(|it| it.op == Op::Phi);
        self.blocks[into].instructions.pop();
        self.blocks[into].instructions.extend(others);
        for phi in phis {
            if let (Some(name), [only]) = (&phi.name, &phi.operands[..]) {
                self.replace_uses(name, only);
            }
        }
        let mentions = self.instructions_mut().flat_map(|it| &mut it.labels);
        mentions
            .filter(|it| **it == label)
            .for_each(|it| *it = source.clone());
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
