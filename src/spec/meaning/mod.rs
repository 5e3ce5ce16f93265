//! An opcode's semantics, type-checked and lowered to terms.

mod expression;
mod functions;

use super::parser::Parser;
use super::syntax::{Expr, ExprKind, Name, Statement};
use super::{Kind, Line, OpcodeDeclaration, Parameter, Result, Spec, Target, Type};
use crate::term::{MAX_WIDTH, Template, Term, Terms};

/// What one instruction does, or for a vector opcode, what one of its lanes does.
#[derive(Debug)]
pub struct Meaning {
    pub template: Template,
    /// Where each of the template's variables comes from.
    pub reads: Vec<Place>,
    /// What is assigned, and which of the template's results it gets.
    pub writes: Vec<(Place, usize)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// By its position in the signature. Reading an output gives its old value.
    Operand(usize),
    Scc,
    /// EXEC's low bits, this many. A lane of a vector opcode sees its own bit.
    Exec(u32),
    Vcc,
    /// The address of the next instruction to run.
    NextPc,
    Halt,
    Lane,
    Modifier(Name),
    /// A freedom's choice.
    Choice(Name),
}

#[derive(Clone, Copy, Debug)]
enum Value {
    /// A number that takes its type from where it is used.
    Untyped(i128),
    Typed(Term, Type),
}

struct Lowering<'a> {
    spec: &'a Spec,
    target: &'a Target,
    signature: &'a [Parameter],
    is_vector: bool,
    terms: Terms,
    /// The places whose value before the instruction was read. A variable is named by its index.
    reads: Vec<Place>,
    writes: Vec<(Place, Term)>,
    locals: Vec<(Name, Value)>,
    depth: u32,
    calls: u32,
}

impl Meaning {
    /// Each assigned value, over variables that are called what the spec calls them.
    pub fn named_results(&self, signature: &[Parameter]) -> (Terms, Vec<(String, Term)>) {
        let (mut terms, mut results) = (Terms::new(), Vec::new());
        let reads = self.reads.iter().zip(self.template.variables());
        let arguments: Vec<Term> = reads
            .map(|(place, (_, width))| terms.var(place.name(signature), *width))
            .collect();
        self.template.apply(&mut terms, &arguments, &mut results);
        let named = |(place, result): &(Place, usize)| {
            (format!("{}.new", place.name(signature)), results[*result])
        };
        (terms, self.writes.iter().map(named).collect())
    }
}

impl Place {
    fn name<'a>(&'a self, signature: &'a [Parameter]) -> &'a str {
        match self {
            Place::Operand(index) => &signature[*index].name,
            Place::Scc => "scc",
            Place::Exec(32) => "exec_lo",
            Place::Exec(_) => "exec",
            Place::Vcc => "vcc",
            Place::NextPc => "next_pc",
            Place::Halt => "halt",
            Place::Lane => "lane",
            Place::Modifier(name) | Place::Choice(name) => name,
        }
    }
}

impl Spec {
    /// `None` if the spec gives the opcode no semantics.
    pub fn meaning(
        &self,
        opcode: &OpcodeDeclaration,
        target: &Target,
        is_vector: bool,
    ) -> Result<Option<Meaning>> {
        if opcode.statements().next().is_none() {
            return Ok(None);
        }
        let signature = opcode.signature(target)?;
        let mut lowering = Lowering {
            spec: self,
            target,
            signature: &signature,
            is_vector,
            terms: Terms::new(),
            reads: Vec::new(),
            writes: Vec::new(),
            locals: Vec::new(),
            depth: 0,
            calls: 0,
        };
        for line in opcode.statements() {
            lowering.statement(line)?;
        }
        let (mut writes, mut roots) = (Vec::new(), Vec::new());
        for (place, value) in lowering.writes {
            let known = roots.iter().position(|root| *root == value);
            writes.push((place, known.unwrap_or(roots.len())));
            roots.extend(known.is_none().then_some(value));
        }
        for (index, output) in signature.iter().enumerate() {
            if output.is_output
                && writes
                    .iter()
                    .all(|(place, _)| *place != Place::Operand(index))
            {
                return Err(opcode
                    .header
                    .error(&output.span, "this output is never assigned"));
            }
        }
        let template = Template::new(&lowering.terms, &roots);
        let place =
            |(name, _): &(String, u32)| Some(lowering.reads[name.parse::<usize>().ok()?].clone());
        let reads = template.variables().iter().filter_map(place).collect();
        Ok(Some(Meaning {
            template,
            reads,
            writes,
        }))
    }
}

impl Lowering<'_> {
    fn statement(&mut self, line: &Line) -> Result<()> {
        match Parser::new(line).statement()? {
            Statement::Nothing => Ok(()),
            Statement::Let(name, value) => self.bind(line, name, &value),
            Statement::Return(value) => Err(line.error(&value.span, "only a function returns")),
            Statement::Assign {
                place,
                value,
                guard,
            } => self.assign(line, &place, &value, guard.as_ref()),
        }
    }

    fn bind(&mut self, line: &Line, name: Name, value: &Expr) -> Result<()> {
        let value = self.expr(line, value, None)?;
        self.locals.push((name, value));
        Ok(())
    }

    /// `d = ...` or `d[7:0] = ...`. The other bits keep their value.
    fn assign(
        &mut self,
        line: &Line,
        left: &Expr,
        right: &Expr,
        guard: Option<&Expr>,
    ) -> Result<()> {
        let (whole, bits) = match &left.kind {
            ExprKind::Slice(parts) => (&parts[0], Some(&parts[1])),
            _ => (left, None),
        };
        let found = whole
            .word()
            .filter(|name| self.locals.iter().all(|(local, _)| local != name));
        let found = found
            .and_then(|name| self.place(name))
            .filter(|(p, _)| self.is_writable(p));
        let (place, ty) =
            found.ok_or_else(|| line.error(&whole.span, "this cannot be assigned"))?;
        let old = self.read(line, whole, &place, ty)?;
        let mut new = match bits {
            None => self.of_width(line, right, ty)?,
            Some(bits) => {
                let (high, low) = self.bit_range(line, bits, ty)?;
                let mut new = self.of_width(line, right, Type::unsigned(high - low + 1))?;
                if low > 0 {
                    let below = self.terms.extract(old, low - 1, 0);
                    new = self.terms.concat(new, below);
                }
                if high + 1 < ty.bits() {
                    let above = self.terms.extract(old, ty.bits() - 1, high + 1);
                    new = self.terms.concat(above, new);
                }
                new
            }
        };
        if let Some(guard) = guard {
            let condition = self.of_width(line, guard, Type::BOOL)?;
            new = self.terms.ite(condition, new, old);
        }
        self.writes.retain(|(written, _)| *written != place);
        self.writes.push((place, new));
        Ok(())
    }

    fn place(&self, name: &str) -> Option<(Place, Type)> {
        if let Some(index) = self
            .signature
            .iter()
            .position(|parameter| parameter.name == name)
        {
            let ty = self.signature[index].ty;
            return Some((
                Place::Operand(index),
                if ty.kind == Kind::Mask {
                    Type::BOOL
                } else {
                    ty
                },
            ));
        }
        let (place, bits) = match (name, self.is_vector) {
            ("exec", true) => (Place::Exec(self.target.wave_size), 1),
            ("lane", true) => (Place::Lane, 6),
            ("clamp", true) => (Place::Modifier(name.into()), 1),
            ("scc", false) => (Place::Scc, 1),
            ("exec", false) => (Place::Exec(64), 64),
            ("exec_lo", false) => (Place::Exec(32), 32),
            ("vcc", false) => (Place::Vcc, 64),
            ("next_pc", false) => (Place::NextPc, 64),
            ("halt", false) => (Place::Halt, 1),
            _ => return None,
        };
        Some((place, Type::unsigned(bits)))
    }

    fn is_writable(&self, place: &Place) -> bool {
        match place {
            Place::Operand(index) => self.signature[*index].is_output,
            Place::Scc | Place::Exec(_) | Place::NextPc | Place::Halt => true,
            Place::Vcc | Place::Lane | Place::Modifier(_) | Place::Choice(_) => false,
        }
    }

    /// What was last assigned to the place, or else its value before the instruction.
    fn read(&mut self, line: &Line, at: &Expr, place: &Place, ty: Type) -> Result<Term> {
        if ty.bits() > MAX_WIDTH {
            return Err(line.error(&at.span, format!("a value has at most {MAX_WIDTH} bits")));
        }
        let is_other_exec = |(other, _): &(Place, Term)| matches!((other, place), (Place::Exec(a), Place::Exec(b)) if a != b);
        if self.writes.iter().any(is_other_exec) {
            return Err(line.error(&at.span, "use either `exec` or `exec_lo` in one opcode"));
        }
        if let Some((_, value)) = self.writes.iter().find(|(written, _)| written == place) {
            return Ok(*value);
        }
        let is_fresh = matches!(place, Place::Choice(_));
        let known = self
            .reads
            .iter()
            .position(|known| known == place)
            .filter(|_| !is_fresh);
        let index = known.unwrap_or_else(|| {
            self.reads.push(place.clone());
            self.reads.len() - 1
        });
        Ok(self.terms.var(&index.to_string(), ty.bits()))
    }
}
