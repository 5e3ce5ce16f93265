//! One incremental SAT solver, which is told of a gate only once a question depends on it.

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};

use super::gates::{Bit, Gate, Gates};

/// The conflicts that are left to a search. Counting them, and not seconds, makes answers repeat.
struct Allowance(u32);

impl Callbacks for Allowance {
    fn on_new_clause(&mut self, _clause: &[Lit], kind: ClauseKind) {
        if kind == ClauseKind::Learnt {
            self.0 = self.0.saturating_sub(1);
        }
    }

    fn stop(&self) -> bool {
        self.0 == 0
    }
}

pub struct Sat {
    solver: Solver<Allowance>,
    literals: Vec<Option<Lit>>,
    pub conflicts_left: u32,
}

impl Sat {
    pub fn new(conflicts: u32) -> Sat {
        let mut solver = Solver::new(SolverOpts::default(), Allowance(0));
        let never = Lit::new(solver.new_var_default(), true);
        solver.add_clause_reuse(&mut vec![!never]);
        Sat {
            solver,
            literals: vec![Some(never)],
            conflicts_left: conflicts,
        }
    }

    /// From now on, one of the bits is true.
    pub fn require_any(&mut self, gates: &Gates, bits: &[Bit]) {
        let mut clause = Vec::from_iter(bits.iter().map(|bit| self.load(gates, *bit)));
        self.solver.add_clause_reuse(&mut clause);
    }

    /// Whether the bits can all be true. `None` if that takes over `limit` conflicts.
    pub fn allows(&mut self, gates: &Gates, bits: &[Bit], limit: u32) -> Option<bool> {
        let assumptions = Vec::from_iter(bits.iter().map(|bit| self.load(gates, *bit)));
        let limit = limit.min(self.conflicts_left);
        self.solver.cb_mut().0 = limit;
        let answer = self.solver.solve_limited(&assumptions);
        self.conflicts_left -= limit - self.solver.cb().0;
        (answer != lbool::UNDEF).then_some(answer == lbool::TRUE)
    }

    /// In the last solution. `None` if that does not depend on the bit.
    pub fn value(&self, bit: Bit) -> Option<bool> {
        let literal = self.loaded(bit)?;
        Some(self.solver.value_lit(literal) == lbool::TRUE)
    }

    fn loaded(&self, bit: Bit) -> Option<Lit> {
        Some((*self.literals.get(bit.gate())?)? ^ bit.is_inverted())
    }

    fn load(&mut self, gates: &Gates, root: Bit) -> Lit {
        self.literals.resize(gates.all.len(), None);
        let mut pending = vec![root.gate()];
        while let Some(&number) = pending.last() {
            let gate = gates.all[number];
            if self.literals[number].is_some() {
                pending.pop();
            } else if let Some(operand) = gate.operands().find(|bit| self.loaded(*bit).is_none()) {
                pending.push(operand.gate());
            } else {
                self.literals[number] = Some(self.define(gate));
            }
        }
        self.loaded(root).expect("it has just been loaded")
    }

    fn define(&mut self, gate: Gate) -> Lit {
        let out = Lit::new(self.solver.new_var_default(), true);
        let mut operands = gate.operands().filter_map(|bit| self.loaded(bit));
        let [a, b, c] = std::array::from_fn(|_| operands.next().unwrap_or(out));
        drop(operands);
        let clauses: &[&[Lit]] = match gate {
            Gate::False | Gate::Input => &[],
            Gate::And(..) => &[&[!out, a], &[!out, b], &[out, !a, !b]],
            Gate::Xor(..) => &[&[!out, a, b], &[!out, !a, !b], &[out, !a, b], &[out, a, !b]],
            Gate::Select(..) => &[
                &[!a, !b, out],
                &[!a, b, !out],
                &[a, !c, out],
                &[a, c, !out],
                &[!b, !c, out],
                &[b, c, !out],
            ],
            Gate::Majority(..) => &[
                &[!a, !b, out],
                &[!a, !c, out],
                &[!b, !c, out],
                &[a, b, !out],
                &[a, c, !out],
                &[b, c, !out],
            ],
        };
        for clause in clauses {
            self.solver.add_clause_reuse(&mut clause.to_vec());
        }
        out
    }
}
