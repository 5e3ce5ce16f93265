//! What the names in a table mean, for one target and one opcode.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use super::field::Field;
use super::form::Slot;
use super::formula::Formula;
use super::registers::{Kinds, Registers};
use crate::spec::{
    BinaryOp, Declaration, Directive, Expr, ExprKind, Kind, Name, OpcodeDeclaration, Parameter,
    Result, Section, Spec, Target, UnaryOp,
};

/// Traits, fields and groups may refer to each other; this ends a cycle.
pub const DEEPEST_REFERENCE: u32 = 16;

#[derive(Clone)]
pub struct Scope<'a> {
    pub spec: &'a Spec,
    pub target: &'a Target,
    pub registers: Option<&'a Registers>,
    pub opcode: Option<&'a OpcodeDeclaration>,
    /// The encoding that gives the opcode its number.
    pub encoding: &'a str,
    pub signature: &'a [Parameter],
    pub formats: &'a [&'a Declaration],
    /// The operand whose class is being read.
    pub this: Option<&'a Parameter>,
    /// The slots so far.
    pub slots: &'a [Slot],
    /// The names that mean the same everywhere in this form. Most are asked for many times.
    pub known: Option<&'a RefCell<FxHashMap<Name, Formula>>>,
    /// Set when a value rests on `this` or on `slots`.
    is_local: Cell<bool>,
    depth: Cell<u32>,
}

impl<'a> Scope<'a> {
    pub fn new(spec: &'a Spec, target: &'a Target) -> Self {
        Scope {
            spec,
            target,
            registers: None,
            opcode: None,
            encoding: "",
            signature: &[],
            formats: &[],
            this: None,
            slots: &[],
            known: None,
            is_local: Cell::new(false),
            depth: Cell::new(0),
        }
    }

    /// Whether the line's guard holds, if it has one.
    pub fn applies(&self, line: &Directive) -> Result<bool> {
        match &line.guard {
            Some(guard) => Ok(self.constant(line, guard)? != 0),
            None => Ok(true),
        }
    }

    pub fn constant(&self, line: &Directive, expr: &Expr) -> Result<i64> {
        self.formula(line, expr)?
            .as_constant()
            .ok_or_else(|| line.error_at(expr, "this must not depend on the instruction's bits"))
    }

    pub fn unsigned(&self, line: &Directive, expr: &Expr) -> Result<u32> {
        u32::try_from(self.constant(line, expr)?)
            .map_err(|_| line.error_at(expr, "expected a number from 0 to 0xffffffff"))
    }

    /// The number that a `gfx6=1 gfx10=2` line gives this target, if the line applies.
    pub fn selected(&self, line: &Directive, index: usize) -> Result<Option<u32>> {
        match self.target.select(line, index) {
            Some(value) if self.applies(line)? => self.unsigned(line, value).map(Some),
            _ => Ok(None),
        }
    }

    pub fn formula(&self, line: &Directive, expr: &Expr) -> Result<Formula> {
        let formula = |expr: &Expr| self.formula(line, expr);
        Ok(match &expr.kind {
            ExprKind::Number(value) | ExprKind::Bits { value, .. } => {
                Formula::Constant(*value as i64)
            }
            ExprKind::Name(name) => self.remembered(line, expr, name)?,
            ExprKind::List(_) => Formula::Field(self.field(line, expr)?),
            ExprKind::Unary(op, operand) => Formula::unary(*op, formula(operand)?),
            // The side not taken may name a field that this target lacks.
            ExprKind::Binary(op, pair) => match (op, formula(&pair[0])?) {
                (BinaryOp::And, Formula::Constant(0)) => Formula::Constant(0),
                (BinaryOp::Or, Formula::Constant(left)) if left != 0 => Formula::Constant(1),
                (_, left) => Formula::binary(*op, left, formula(&pair[1])?),
            },
            ExprKind::If(arms) => match formula(&arms[0])? {
                Formula::Constant(0) => formula(&arms[2])?,
                Formula::Constant(_) => formula(&arms[1])?,
                test => Formula::If(Box::new([test, formula(&arms[1])?, formula(&arms[2])?])),
            },
            ExprKind::Call(name, arguments) => match (name.as_str(), arguments.as_slice()) {
                ("popcount", [operand]) => Formula::Popcount(Box::new(formula(operand)?)),
                ("is", [role, kinds @ ..]) => match self.slot(line.word_of(role)?) {
                    Some(slot) => Formula::Is {
                        slot,
                        kinds: self.kinds(line, kinds)?,
                    },
                    None => Formula::Constant(0),
                },
                _ => return Err(line.error_at(expr, "expected `popcount(X)` or `is(ROLE, KIND)`")),
            },
            _ => return Err(line.error_at(expr, "expected a number")),
        })
    }

    /// `vdst`, `[7:0]`, `[0b1 vdst]`, `[~s0 src0]`, or a number for a field that is implied.
    pub fn field(&self, line: &Directive, expr: &Expr) -> Result<Field> {
        match &expr.kind {
            ExprKind::Bits {
                value,
                width: width @ ..=32,
            } => Ok(Field::constant(*value as u32, *width)),
            ExprKind::Number(_) => Ok(Field::constant(self.unsigned(line, expr)?, 32)),
            ExprKind::Unary(UnaryOp::Invert, inner) => Ok(self.field(line, inner)?.inverted()),
            ExprKind::If(arms) => {
                let taken = if self.constant(line, &arms[0])? != 0 {
                    1
                } else {
                    2
                };
                self.field(line, &arms[taken])
            }
            ExprKind::Name(name) => self
                .nested(line, expr, || self.named_field(name))?
                .ok_or_else(|| {
                    line.error_at(expr, format!("no field `{name}` on {}", self.target))
                }),
            ExprKind::List(items) => items.iter().try_fold(Field::default(), |field, item| {
                self.list_item(line, item)?
                    .and_then(|low| field.followed_by(&low))
                    .ok_or_else(|| line.error_at(item, "a field is up to 32 bits, highest first"))
            }),
            _ => Err(line.error_at(expr, "expected a field")),
        }
    }

    pub fn named_field(&self, name: &str) -> Result<Option<Field>> {
        let lines = self.formats.iter().rev().flat_map(|format| &format.body);
        for line in lines.filter(|line| line.keyword == name) {
            if let Some(value) = self.target.select(line, 0)
                && self.applies(line)?
            {
                return self.field(line, value).map(Some);
            }
        }
        Ok(None)
    }

    pub fn kinds(&self, line: &Directive, names: &[Expr]) -> Result<Kinds> {
        names.iter().try_fold(Kinds::NONE, |kinds, name| {
            let word = line.word_of(name)?;
            let kind = self.registers.and_then(|registers| registers.kind(word));
            Ok(kinds.with(kind.ok_or_else(|| line.error_at(name, "unknown kind of register"))?))
        })
    }

    /// A form calls an operand by its role, or by its own name.
    pub fn parameter(&self, role: &str) -> Option<usize> {
        self.signature
            .iter()
            .position(|p| p.role == role || p.name == role)
    }

    fn slot(&self, role: &str) -> Option<usize> {
        self.is_local.set(true);
        let parameter = self.parameter(role)?;
        self.slots
            .iter()
            .position(|slot| slot.parameter == Some(parameter))
    }

    fn list_item(&self, line: &Directive, item: &Expr) -> Result<Option<Field>> {
        let (high, low) = match &item.kind {
            ExprKind::Number(_) | ExprKind::Binary(..) => (item, item),
            ExprKind::Range(ends) => (&ends[0], &ends[1]),
            _ => return self.field(line, item).map(Some),
        };
        Ok(Field::bits(
            self.unsigned(line, high)?,
            self.unsigned(line, low)?,
        ))
    }

    fn remembered(&self, line: &Directive, expr: &Expr, name: &Name) -> Result<Formula> {
        if let Some(formula) = self
            .known
            .and_then(|known| known.borrow().get(name).cloned())
        {
            return Ok(formula);
        }
        let was_local = self.is_local.replace(false);
        let formula = self.nested(line, expr, || self.name(line, expr, name))?;
        if let Some(known) = self.known.filter(|_| !self.is_local.get()) {
            known.borrow_mut().insert(name.clone(), formula.clone());
        }
        self.is_local.set(self.is_local.get() || was_local);
        Ok(formula)
    }

    fn name(&self, line: &Directive, expr: &Expr, name: &str) -> Result<Formula> {
        let unknown = || line.error_at(expr, format!("`{name}` is unknown on {}", self.target));
        if let Some(encoding) = name.strip_prefix("encoding.") {
            self.spec
                .find(Section::Encoding, encoding)
                .ok_or_else(unknown)?;
            return Ok(Formula::Constant((encoding == self.encoding).into()));
        }
        if let Some((role, property)) = name.split_once('.') {
            return self.property(role, property).ok_or_else(unknown);
        }
        if let Some(value) = self.spec.target_fact(self.target, name) {
            return Ok(Formula::Constant(value as i64));
        }
        if let Some(declaration) = self.spec.find(Section::Trait, name) {
            return self.trait_value(declaration).map(Formula::tabulated);
        }
        match name {
            "constant_bus" => Ok(Formula::ConstantBus),
            _ => self
                .named_field(name)?
                .map(Formula::Field)
                .ok_or_else(unknown),
        }
    }

    /// `None` if the spec has no such trait, or if it depends on the instruction's bits.
    pub fn has_trait(&self, name: &str) -> Option<bool> {
        let value = self.trait_value(self.spec.find(Section::Trait, name)?);
        Some(value.ok()?.as_constant()? != 0)
    }

    /// The opcode's last `has` or `lacks` that applies, or else the trait's own formula.
    fn trait_value(&self, declaration: &Declaration) -> Result<Formula> {
        let name = declaration.name.as_str();
        for line in self
            .opcode
            .iter()
            .flat_map(|opcode| opcode.directives().iter().rev())
        {
            let is_named = line.arguments.iter().any(|word| word.word() == Some(name));
            match (line.keyword.as_str(), line.option(name)) {
                ("has", Some(value)) if self.applies(line)? => return self.formula(line, value),
                (keyword @ ("has" | "lacks"), _) if is_named && self.applies(line)? => {
                    return Ok(Formula::Constant((keyword == "has").into()));
                }
                _ => {}
            }
        }
        match self.target.select(&declaration.header, 1) {
            Some(default) => self.formula(&declaration.header, default),
            None => Ok(Formula::Constant(0)),
        }
    }

    /// Every property of an operand that the opcode lacks is 0.
    fn property(&self, role: &str, property: &str) -> Option<Formula> {
        let parameter = match role {
            "this" => {
                self.is_local.set(true);
                self.this
            }
            _ => self.parameter(role).map(|index| &self.signature[index]),
        };
        let ty = parameter.map(|parameter| parameter.ty);
        let is_of_slot = matches!(property, "value" | "count");
        let slot = is_of_slot
            .then(|| self.slot(role))
            .flatten()
            .map(|slot| &self.slots[slot]);
        let value = match property {
            "present" => ty.map(|_| 1),
            "bits" => ty.map(|ty| self.bits(ty)),
            "element" => ty.map(|ty| ty.element_bits),
            "packed" => ty.map(|ty| (ty.elements > 1).into()),
            "float" => ty.map(|ty| ty.is_float().into()),
            "bfloat" => ty.map(|ty| (ty.kind == Kind::BrainFloat).into()),
            "signed" => ty.map(|ty| (ty.kind == Kind::Signed).into()),
            "value" if slot.is_some() => return Some(Formula::Field(slot?.field.clone())),
            "count" if slot.is_some() => return Some(slot?.register()?.count.clone()),
            "value" | "count" => None,
            _ => return None,
        };
        Some(Formula::Constant(value.unwrap_or(0).into()))
    }

    /// The size of the operand in its registers.
    pub fn bits(&self, ty: crate::spec::Type) -> u32 {
        match ty.kind {
            Kind::Mask => self.target.wave_size,
            _ => ty.bits(),
        }
    }

    fn nested<T>(&self, line: &Directive, at: &Expr, read: impl Fn() -> Result<T>) -> Result<T> {
        let depth = self.depth.get();
        if depth == DEEPEST_REFERENCE {
            return Err(line.error_at(at, "this is defined in terms of itself"));
        }
        self.depth.set(depth + 1);
        let value = read();
        self.depth.set(depth);
        value
    }
}
