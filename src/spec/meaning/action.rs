//! What semantics ask of the machine beyond their operands: memory, other lanes, other registers.

use super::expression::settle;
use super::{Computation, Lowering, Place, Value};
use crate::spec::{Expr, ExprKind, Kind, Line, Name, Result, Type};
use crate::term::{MAX_WIDTH, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Lds,
    Gds,
}

#[derive(Debug)]
pub struct Action {
    pub request: Request,
    /// The action is taken only if the guard holds. Otherwise its answer is 0.
    pub key_and_guard: Computation,
    /// The read that it gives a value to, if that is used.
    pub answer: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// So many bits, at the address in the key.
    Load(Space, u32),
    /// That operand in the lane that the key names.
    InLane(usize),
    /// The registers that lie as far after that operand as the key says.
    Relative(usize),
    Fault(Name),
    Unmodelled(Name),
}

#[derive(Clone, Copy, Debug)]
pub struct Store<T> {
    pub space: Space,
    pub address: T,
    pub value: T,
    pub guard: T,
}

impl<T: Copy> Store<T> {
    pub fn map<U>(&self, mut f: impl FnMut(T) -> U) -> Store<U> {
        Store {
            space: self.space,
            address: f(self.address),
            value: f(self.value),
            guard: f(self.guard),
        }
    }
}

impl Space {
    pub fn name(self) -> &'static str {
        match self {
            Space::Global => "global",
            Space::Lds => "lds",
            Space::Gds => "gds",
        }
    }
}

impl Lowering<'_> {
    pub(super) fn load(&mut self, line: &Line, [space, address, ty]: [&Expr; 3]) -> Result<Value> {
        let (space, address) = self.address(line, space, address)?;
        let loaded = value_type(line, ty)?;
        require_bytes(line, ty, loaded)?;
        Ok(self.ask(Request::Load(space, loaded.bits()), address, loaded))
    }

    pub(super) fn in_lane(&mut self, line: &Line, operand: &Expr, lane: &Expr) -> Result<Value> {
        let (index, ty) = self.whole_registers(line, operand)?;
        let lane = self.of_width(line, lane, Type::unsigned(6))?;
        let last = Term::constant((self.target.wave_size - 1).into(), 6);
        let lane = self.terms.and(lane, last);
        Ok(self.ask(Request::InLane(index), lane, ty))
    }

    pub(super) fn relative(&mut self, line: &Line, operand: &Expr, offset: &Expr) -> Result<Value> {
        let (index, ty) = self.whole_registers(line, operand)?;
        let offset = self.of_width(line, offset, Type::unsigned(32))?;
        Ok(self.ask(Request::Relative(index), offset, ty))
    }

    pub(super) fn whole_registers(&self, line: &Line, operand: &Expr) -> Result<(usize, Type)> {
        match self.expect_operand(line, operand)? {
            (index, ty) if ty.bits().is_multiple_of(32) && ty.bits() <= MAX_WIDTH => {
                Ok((index, ty))
            }
            _ => Err(line.error(
                &operand.span,
                "expected an operand of one to four registers",
            )),
        }
    }

    /// A call that stands alone on its line.
    pub(super) fn effect(&mut self, line: &Line, call: &Expr) -> Result<()> {
        let ExprKind::Call(name, arguments) = &call.kind else {
            unreachable!("the parser gives only calls");
        };
        if let Some(function) = self.spec.functions.get(name) {
            return match self.expand(line, call, function, arguments)? {
                None => Ok(()),
                Some(_) => Err(line.error(&call.span, "this function's result is not used")),
            };
        }
        let text = |why: &Expr| match &why.kind {
            ExprKind::Text(text) => Ok(text.clone()),
            _ => Err(line.error(&why.span, "expected a reason in quotes")),
        };
        match (name.as_str(), &arguments[..]) {
            ("fault", [why]) => self.request(Request::Fault(text(why)?), Term::FALSE),
            ("unmodelled", [what]) => self.request(Request::Unmodelled(text(what)?), Term::FALSE),
            ("store", [space, address, value]) => {
                let (space, address) = self.address(line, space, address)?;
                let stored = self.expr(line, value, None)?;
                let (stored, ty) = settle(line, value, stored, None)?;
                require_bytes(line, value, ty)?;
                self.stores
                    .extend((self.guard != Term::FALSE).then_some(Store {
                        space,
                        address,
                        value: stored,
                        guard: self.guard,
                    }));
            }
            _ => {
                let count = arguments.len();
                let message = format!("no statement `{name}` takes {count} argument(s)");
                return Err(line.error(&call.span, message));
            }
        }
        Ok(())
    }

    fn address(&mut self, line: &Line, space: &Expr, address: &Expr) -> Result<(Space, Term)> {
        let spaces = [Space::Global, Space::Lds, Space::Gds];
        let space = (spaces
            .into_iter()
            .find(|known| space.word() == Some(known.name())))
        .ok_or_else(|| line.error(&space.span, "expected `global`, `lds` or `gds`"))?;
        let bits = if space == Space::Global { 64 } else { 32 };
        Ok((space, self.of_width(line, address, Type::unsigned(bits))?))
    }

    fn request(&mut self, request: Request, key: Term) {
        if self.guard != Term::FALSE {
            self.requests.push((request, [key, self.guard]));
        }
    }

    fn ask(&mut self, request: Request, key: Term, ty: Type) -> Value {
        if self.guard == Term::FALSE {
            return Value::Typed(Term::zero(ty.bits()), ty);
        }
        let answer = self.new_read(Place::Answer(self.requests.len()), ty.bits());
        self.request(request, key);
        Value::Typed(answer, ty)
    }
}

/// The type that an argument names.
pub(super) fn value_type(line: &Line, name: &Expr) -> Result<Type> {
    let ty = name.word().and_then(Type::parse);
    ty.filter(|ty| ty.bits() <= MAX_WIDTH && ty.kind != Kind::Mask)
        .ok_or_else(|| line.error(&name.span, "expected the type of a value, such as `u32`"))
}

fn require_bytes(line: &Line, at: &Expr, ty: Type) -> Result<()> {
    match ty.bits() % 8 {
        0 => Ok(()),
        _ => Err(line.error(&at.span, format!("{ty} is not a whole number of bytes"))),
    }
}
