//! Prints functions as IR that a given release of LLVM reads.
//!
//! Flags and attributes that the release lacks are left out, which only makes less poison. So is
//! what metadata says of aliasing.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use super::token::{is_plain, quote};
use super::*;
use crate::term::{FloatOp, Format, Rounding, Term, Terms, mask, signed};

pub const NEWEST_RELEASE: u32 = 22;
const FIRST_WITH_OPAQUE_POINTERS: u32 = 15;

/// The functions, and declarations of the intrinsics that they call.
pub fn module_text<'a>(functions: impl IntoIterator<Item = &'a Function>, release: u32) -> String {
    let mut printer = Printer::new(release);
    let definitions = functions
        .into_iter()
        .map(|function| printer.function(function));
    let mut parts: Vec<String> = definitions.collect();
    parts.extend(
        (!printer.declarations.is_empty()).then(|| printer.declarations.into_iter().collect()),
    );
    parts.join("\n")
}

/// With the declarations that it needs.
impl fmt::Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&module_text([self], NEWEST_RELEASE))
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&Printer::new(NEWEST_RELEASE).instruction(self))
    }
}

struct Printer {
    release: u32,
    declarations: BTreeSet<String>,
    /// With typed pointers each is one to `i8`, and is cast for each use. These lines come first.
    casts: String,
    cast_count: usize,
}

fn commas(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

impl Printer {
    fn new(release: u32) -> Printer {
        Printer {
            release,
            declarations: BTreeSet::new(),
            casts: String::new(),
            cast_count: 0,
        }
    }

    fn has_typed_pointers(&self) -> bool {
        self.release < FIRST_WITH_OPAQUE_POINTERS
    }

    fn function(&mut self, function: &Function) -> String {
        let convention = match &function.convention {
            Convention::Default => String::new(),
            Convention::Gfx => " amdgpu_gfx".to_owned(),
            Convention::Kernel => " amdgpu_kernel".to_owned(),
            Convention::Shader(keyword) => format!(" {keyword}"),
        };
        let parameters = commas(function.parameters.iter().map(|parameter| {
            let passing = passing(parameter.inreg, parameter.extension);
            let noalias = if parameter.noalias { " noalias" } else { "" };
            let promises = self.promises(&parameter.promises, &parameter.ty);
            format!(
                "{}{passing}{noalias}{promises} %{}",
                self.ty(&parameter.ty),
                parameter.name
            )
        }));
        let is_bare = is_plain(&function.name) || function.name.parse::<u32>().is_ok();
        let mut text = format!(
            "define{convention}{}{} {} @{}({parameters})",
            passing(function.result_inreg, function.result_extension),
            self.promises(&function.result_promises, &function.result),
            self.ty(&function.result),
            if is_bare {
                function.name.clone()
            } else {
                quote(&function.name)
            },
        );
        for (key, value) in &function.attributes {
            write!(text, " {}={}", quote(key), quote(value)).expect("a string takes any text");
        }
        text += " {\n";
        for block in &function.blocks {
            if function.blocks.len() > 1 {
                text += &format!("{}:\n", block.label);
            }
            for instruction in &block.instructions {
                let line = self.instruction(instruction);
                text += &format!("{}  {line}\n", std::mem::take(&mut self.casts));
            }
        }
        text + "}\n"
    }

    fn ty(&self, ty: &Type) -> String {
        let text = ty.to_string();
        if !self.has_typed_pointers() || !text.contains("ptr") {
            return text;
        }
        let opaque = text.replace("ptr addrspace", "i8 addrspace");
        opaque.replace(')', ")*").replace("ptr", "i8*")
    }

    fn promises(&self, promises: &Promises, ty: &Type) -> String {
        let mut words = Vec::new();
        words.extend(promises.noundef.then(|| " noundef".to_owned()));
        words.extend(promises.nonnull.then(|| " nonnull".to_owned()));
        words.extend(promises.alignment.map(|bytes| format!(" align {bytes}")));
        if promises.nofpclass != 0 && self.release >= 17 {
            words.push(format!(" nofpclass({})", promises.nofpclass));
        }
        if let ([(low, high)], Type::Int(width), 19..) =
            (&promises.ranges[..], ty.element(), self.release)
        {
            let [low, high] = [low, high].map(|&bound| signed(bound, *width));
            words.push(format!(" range(i{width} {low}, {high})"));
        }
        words.concat()
    }

    fn flags(&self, instruction: &Instruction) -> String {
        let since = |flag: Flags| match (flag, &instruction.op) {
            (Flags::DISJOINT, _) | (Flags::NNEG, Op::Cast(Cast::ZExt)) => 18,
            (Flags::INBOUNDS, _) => 0,
            (Flags::SAMESIGN, _) | (_, Op::Cast(Cast::FpExt | Cast::FpTrunc)) => 20,
            (_, Op::Cast(_) | Op::GetElementPtr(_)) => 19,
            _ => 0,
        };
        let known = instruction
            .flags
            .each()
            .filter(|(flag, _)| since(*flag) <= self.release);
        known.map(|(_, keyword)| format!(" {keyword}")).collect()
    }

    fn value(&self, operand: &Operand) -> String {
        match (&operand.source, &operand.ty) {
            (Source::Local(name), _) => format!("%{name}"),
            (Source::Undef, _) => "undef".to_owned(),
            (Source::Poison, _) => "poison".to_owned(),
            (Source::Bits(bits), Type::Int(1)) => (*bits == 1).to_string(),
            (Source::Bits(bits), Type::Int(width)) => signed(*bits, *width).to_string(),
            (Source::Bits(bits), Type::Float(format)) => float(*bits, *format),
            (Source::Members(members), ty) => {
                let members = self.operands(members);
                match ty {
                    Type::Vector(..) => format!("<{members}>"),
                    Type::Array(..) => format!("[{members}]"),
                    Type::Struct(_, true) => format!("<{{ {members} }}>"),
                    _ => format!("{{ {members} }}"),
                }
            }
            (_, Type::Pointer(_)) => "null".to_owned(),
            _ => "zeroinitializer".to_owned(),
        }
    }

    fn operand(&self, operand: &Operand) -> String {
        format!("{} {}", self.ty(&operand.ty), self.value(operand))
    }

    fn operands(&self, operands: &[Operand]) -> String {
        commas(operands.iter().map(|operand| self.operand(operand)))
    }

    /// Writes an instruction ahead of the current one, and gives its name.
    fn ahead(&mut self, text: String) -> String {
        self.cast_count += 1;
        self.casts += &format!("  %typed.{} = {text}\n", self.cast_count);
        format!("%typed.{}", self.cast_count)
    }

    fn pointer_to(&mut self, pointee: &Type, pointer: &Operand) -> String {
        match (self.operand(pointer), &pointer.ty) {
            (untyped, Type::Pointer(space)) if self.has_typed_pointers() => {
                let ty = format!("{} addrspace({space})*", self.ty(pointee));
                format!("{ty} {}", self.ahead(format!("bitcast {untyped} to {ty}")))
            }
            (opaque, _) => opaque,
        }
    }

    /// For `text`, which gives a pointer to `pointee`.
    fn untyped(&mut self, text: String, pointee: &Type, pointer: &Type) -> String {
        match pointer {
            Type::Pointer(space) if self.has_typed_pointers() => {
                let (name, pointee) = (self.ahead(text), self.ty(pointee));
                format!(
                    "bitcast {pointee} addrspace({space})* {name} to {}",
                    self.ty(pointer)
                )
            }
            _ => text,
        }
    }

    fn instruction(&mut self, instruction: &Instruction) -> String {
        let Instruction {
            op,
            operands,
            labels,
            ..
        } = instruction;
        let head = format!("{}{}", op.keyword(), self.flags(instruction));
        let (ty, all) = (self.ty(&instruction.ty), self.operands(operands));
        let pair = || {
            format!(
                "{}, {}",
                self.operand(&operands[0]),
                self.value(&operands[1])
            )
        };
        let targets = || commas(labels.iter().map(|label| format!("label %{label}")));
        let text = match op {
            Op::Integer(_) | Op::Float(_) if operands.len() == 2 => format!("{head} {}", pair()),
            Op::ICmp(predicate) => format!("{head} {} {}", predicate.keyword(), pair()),
            Op::FCmp(mask) => format!("{head} {} {}", FLOAT_PREDICATES[*mask as usize], pair()),
            Op::Cast(_) => format!("{head} {all} to {ty}"),
            Op::ExtractValue(indices) | Op::InsertValue(indices) => {
                format!(
                    "{head} {all}, {}",
                    commas(indices.iter().map(u32::to_string))
                )
            }
            Op::Phi => {
                let arm = |(value, label)| format!("[ {}, %{label} ]", self.value(value));
                format!(
                    "{head} {ty} {}",
                    commas(operands.iter().zip(labels).map(arm))
                )
            }
            Op::Br if operands.is_empty() => format!("br {}", targets()),
            Op::Br => format!("br {all}, {}", targets()),
            Op::Switch => {
                let arm = |(value, label)| format!("{}, label %{label}", self.operand(value));
                let arms: Vec<String> = operands.iter().zip(labels).map(arm).collect();
                format!("switch {} [ {} ]", arms[0], arms[1..].join(" "))
            }
            Op::Ret if operands.is_empty() => "ret void".to_owned(),
            Op::Unreachable => head,
            Op::Fence(ordering) => format!("fence {ordering}"),
            Op::Call(_, callee) => self.call(callee, instruction),
            Op::Alloca(held, alignment) => {
                let Type::Pointer(space) = instruction.ty else {
                    unreachable!("an alloca gives a pointer")
                };
                let text = format!(
                    "alloca {}{}, addrspace({space})",
                    self.ty(held),
                    aligned(*alignment)
                );
                self.untyped(text, held, &instruction.ty)
            }
            Op::GetElementPtr(counted) => {
                let base = self.pointer_to(counted, &operands[0]);
                let indices = operands[1..].iter().map(|index| self.operand(index));
                let text = format!(
                    "{head} {}",
                    commas([self.ty(counted), base].into_iter().chain(indices))
                );
                let pointee = operands.iter().skip(2).fold(counted, |ty, index| {
                    let field = matches!(ty, Type::Struct(..))
                        .then(|| index.bits())
                        .flatten();
                    ty.member(field.unwrap_or(0) as u32).unwrap_or(ty)
                });
                self.untyped(text, pointee, &instruction.ty)
            }
            _ => match op.access() {
                Some(access) => self.access(access, instruction),
                None => format!("{head} {all}"),
            },
        };
        match &instruction.name {
            Some(name) => format!("%{name} = {text}"),
            None => text,
        }
    }

    fn call(&mut self, callee: &str, call: &Instruction) -> String {
        let ty = self.ty(&call.ty);
        let types = commas(call.operands.iter().map(|operand| self.ty(&operand.ty)));
        self.declarations
            .insert(format!("declare {ty} @{callee}({types})\n"));
        let arguments = commas(call.operands.iter().enumerate().map(|(at, operand)| {
            let promises = call.operand_promises.get(at);
            let promises = promises.map_or(String::new(), |made| self.promises(made, &operand.ty));
            format!("{}{promises} {}", self.ty(&operand.ty), self.value(operand))
        }));
        let (flags, promises) = (self.flags(call), self.promises(&call.promises, &call.ty));
        format!("call{flags}{promises} {ty} @{callee}({arguments})")
    }

    fn access(&mut self, access: &Access, instruction: &Instruction) -> String {
        let Instruction {
            op,
            operands,
            ty,
            promises,
            ..
        } = instruction;
        let flags = self.flags(instruction);
        let atomic = if access.ordering.is_some() {
            " atomic"
        } else {
            ""
        };
        let mut text = match op {
            Op::Load(_) => {
                let pointer = self.pointer_to(ty, &operands[0]);
                format!("load{atomic}{flags} {}, {pointer}", self.ty(ty))
            }
            Op::Store(_) => {
                let pointer = self.pointer_to(&operands[0].ty, &operands[1]);
                format!(
                    "store{atomic}{flags} {}, {pointer}",
                    self.operand(&operands[0])
                )
            }
            _ => {
                let update = match op {
                    Op::AtomicRmw(update, _) => format!(" {}", update.keyword()),
                    _ => String::new(),
                };
                let pointer = self.pointer_to(&operands[1].ty, &operands[0]);
                format!(
                    "{}{flags}{update} {pointer}, {}",
                    op.keyword(),
                    self.operands(&operands[1..])
                )
            }
        };
        text.extend(
            access
                .ordering
                .iter()
                .map(|ordering| format!(" {ordering}")),
        );
        text += &aligned(access.alignment);
        if !promises.ranges.is_empty() {
            let bounds = promises.ranges.iter().flat_map(|&(low, high)| [low, high]);
            let bounds = bounds.map(|bound| self.operand(&Operand::constant(ty.element(), bound)));
            text += &format!(", !range !{{{}}}", commas(bounds));
        }
        text.extend(
            promises
                .alignment
                .map(|bytes| format!(", !align !{{i64 {bytes}}}")),
        );
        text.extend(promises.nonnull.then_some(", !nonnull !{}"));
        text.extend(promises.noundef.then_some(", !noundef !{}"));
        text.extend(
            access
                .aliasing
                .is_invariant
                .then_some(", !invariant.load !{}"),
        );
        text
    }
}

fn aligned(alignment: Option<u64>) -> String {
    alignment.map_or(String::new(), |bytes| format!(", align {bytes}"))
}

fn passing(inreg: bool, extension: Extension) -> String {
    let extension = match extension {
        Extension::None => "",
        Extension::Zero => " zeroext",
        Extension::Sign => " signext",
    };
    format!("{}{extension}", if inreg { " inreg" } else { "" })
}

fn float(bits: u128, format: Format) -> String {
    let double = match format {
        Format::F16 => return format!("0xH{bits:04X}"),
        Format::BF16 => return format!("0xR{bits:04X}"),
        Format::F32 if bits & mask(31) > format.infinity() => {
            (bits >> 31) << 63 | Format::F64.infinity() | (bits & mask(23)) << 29
        }
        Format::F32 => {
            let (op, nearest) = (FloatOp::Convert(Format::F64), Rounding::NearestEven.term());
            let wide = Terms::new().float(op, format, &[Term::constant(bits, 32)], nearest);
            wide.as_constant().expect("constants fold")
        }
        _ => bits,
    };
    match f64::from_bits(double as u64) {
        value if value.abs() < 1e9 && (value * 256.0).fract() == 0.0 => format!("{value:?}"),
        _ => format!("0x{double:016X}"),
    }
}
