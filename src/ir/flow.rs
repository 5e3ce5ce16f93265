//! The order of a function's blocks, and which dominate which.

use rustc_hash::FxHashMap;

use super::{Function, Name};

/// Blocks go by their indices in the function.
pub struct Flow<'a> {
    pub index: FxHashMap<&'a Name, usize>,
    /// The blocks that can be reached, each after all that lead to it.
    pub order: Vec<usize>,
    /// Each block's immediate dominator. The entry has itself.
    pub dominator: Vec<usize>,
    depth: Vec<usize>,
}

impl<'a> Flow<'a> {
    pub fn new(function: &'a Function) -> Result<Flow<'a>, String> {
        let blocks = &function.blocks;
        let index: FxHashMap<_, _> = blocks.iter().map(|block| &block.label).zip(0..).collect();
        if blocks.is_empty() || index.len() < blocks.len() {
            return Err("a body with no blocks, or two of one name".to_owned());
        }
        let mut successors = Vec::new();
        for block in blocks {
            let find = |label: &Name| {
                let unknown = || format!("a branch to %{label:.80}, which is no block");
                index.get(label).copied().ok_or_else(unknown)
            };
            let labels = block
                .instructions
                .last()
                .map_or(&[][..], |last| &last.labels);
            successors.push(labels.iter().map(find).collect::<Result<Vec<_>, _>>()?);
        }
        let mut flow = Flow {
            index,
            order: sort(&successors).ok_or("a loop")?,
            dominator: vec![usize::MAX; blocks.len()],
            depth: vec![0; blocks.len()],
        };
        flow.dominator[0] = 0;
        for &block in &flow.order {
            for &next in &successors[block] {
                let known = flow.dominator[next];
                let shared = match known {
                    usize::MAX => block,
                    _ => flow.shared_dominator(known, block),
                };
                (flow.dominator[next], flow.depth[next]) = (shared, flow.depth[shared] + 1);
            }
        }
        Ok(flow)
    }

    pub fn is_reachable(&self, block: usize) -> bool {
        self.dominator[block] != usize::MAX
    }

    /// Both can be reached.
    pub fn dominates(&self, a: usize, b: usize) -> bool {
        self.shared_dominator(a, b) == a
    }

    fn shared_dominator(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            match self.depth[a] > self.depth[b] {
                true => a = self.dominator[a],
                false => b = self.dominator[b],
            }
        }
        a
    }
}

/// `None` if there is a cycle.
fn sort(successors: &[Vec<usize>]) -> Option<Vec<usize>> {
    let (mut is_seen, mut is_done) = (vec![false; successors.len()], vec![false; successors.len()]);
    let (mut order, mut path) = (Vec::new(), vec![(0, successors[0].iter())]);
    is_seen[0] = true;
    while let Some((block, pending)) = path.last_mut() {
        match pending.next_back() {
            Some(&next) if is_done[next] => {}
            Some(&next) if is_seen[next] => return None,
            Some(&next) => {
                is_seen[next] = true;
                path.push((next, successors[next].iter()));
            }
            None => {
                is_done[*block] = true;
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    Some(order)
}
