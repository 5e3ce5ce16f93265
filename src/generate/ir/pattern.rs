//! The source of a TableGen pattern, as IR that should come to the same nodes.

use std::collections::HashSet;
use std::sync::Arc;

use fastrand::Rng;

use super::draft::{Draft, WORD, poison, width};
use super::{Repertoire, Wrapper};
use crate::ir::IntegerOp::*;
use crate::ir::Intrinsic::{self, *};
use crate::ir::{
    Access, Cast, FLOAT_PREDICATES, Flags, FloatOperator, Function, Instruction, IntegerOp, Layout,
    Op, Operand, Predicate, Type, Update,
};
use crate::tablegen::llvm::{Backend, Tree};
use crate::tablegen::{self, AddressSpace, Class, Id, Rewrite};

/// Beyond these, a pattern's variants differ only in their modifiers.
const VARIANTS_FOR_SEEDS: usize = 4;

const FLOAT_CLASSES: u32 = 10;

/// Nodes that are one intrinsic under another name.
#[rustfmt::skip]
const INTRINSICS: &[(&str, Intrinsic)] = &[
    ("uaddsat", UAddSat), ("usubsat", USubSat), ("saddsat", SAddSat), ("ssubsat", SSubSat),
    ("fcopysign", CopySign), ("fsqrt", Sqrt), ("fldexp", Ldexp), ("fmad", FMulAdd),
    ("fminnum_ieee", MinNum), ("fmaxnum_ieee", MaxNum), ("is_fpclass", IsFpClass),
    ("AMDGPUfp_class", Class), ("AMDGPUbfe_u32", Ubfe), ("AMDGPUbfe_i32", Sbfe),
    ("AMDGPUffbh_i32", Sffbh), ("AMDGPUmul_u24", MulU24), ("AMDGPUmul_i24", MulI24),
    ("AMDGPUmulhi_u24", MulHiU24), ("AMDGPUmulhi_i24", MulHiI24), ("AMDGPUperm", Perm),
    ("AMDGPUpk_i16_i32", CvtPkI16), ("AMDGPUpk_u16_u32", CvtPkU16),
];

/// Patterns to grow functions around, one for each different source.
#[derive(Default)]
pub struct Seeds {
    pub(super) r600: Arc<Vec<Rewrite>>,
    pub(super) gcn: Arc<Vec<Rewrite>>,
}

impl Seeds {
    /// Gives how many there are in the tree.
    pub fn add(&mut self, tree: &Tree) -> usize {
        let mut patterns = tree.patterns();
        patterns.retain(|it| !matches!(it.class(), Class::Memory | Class::Image | Class::Other));
        let (mut seen, mut seeds) = (HashSet::new(), Vec::new());
        let repertoire = Repertoire::whole(tree.backend == Backend::R600);
        for variants in patterns.iter().map(|pattern| pattern.variants()) {
            for source in variants
                .iter()
                .flatten()
                .take(VARIANTS_FOR_SEEDS)
                .map(|it| it.source())
            {
                let function = of_pattern(source, Wrapper::Function, &repertoire, &|_| None);
                if function.is_ok_and(|function| seen.insert(function.to_string())) {
                    seeds.push(source.clone());
                }
            }
        }
        let own = if repertoire.is_r600 {
            &mut self.r600
        } else {
            &mut self.gcn
        };
        *own = Arc::new(seeds);
        own.len()
    }
}

/// Each input is a parameter, and each immediate what `immediate` gives for its name. An error
/// names a node that IR lacks.
pub fn of_pattern(
    rewrite: &Rewrite,
    wrapper: Wrapper,
    repertoire: &Repertoire,
    immediate: &dyn Fn(&str) -> Option<u128>,
) -> Result<Function, String> {
    let dice = &mut Rng::with_seed(0);
    let mut draft = Draft::new(wrapper, repertoire, Vec::new(), dice);
    draft.is_literal = true;
    let mut result = lower(
        &mut draft,
        rewrite,
        &mut |d, name, is_immediate, ty| match is_immediate {
            true => Operand::constant(ty, immediate(name).unwrap_or(1)),
            false => d.input(ty),
        },
    )?;
    if !rewrite.has_value() {
        result = Operand::constant(&WORD, 0);
    }
    let function = draft.finish("f", result);
    function.verify().map(|()| function)
}

/// A shape: a seed, whose inputs are holes.
pub fn seed(d: &mut Draft, ty: &Type) -> Option<Operand> {
    let seeds = &d.repertoire.seeds;
    let rewrite = d.dice.choice(&**seeds)?;
    let result = lower(
        d,
        rewrite,
        &mut |d, _, is_immediate, ty| match is_immediate {
            true if matches!(ty, Type::Int(8..)) && d.dice.bool() => {
                Operand::constant(ty, d.count(width(ty)).into())
            }
            true => d.constant(ty),
            false => d.value(ty),
        },
    );
    let result = result.ok()?;
    let [from, to] = [&result.ty, ty].map(|ty| Layout::default().bits(ty));
    if from == to || from > 128 || to > 128 {
        return (from == to).then(|| d.cast(Cast::Bit, &result, ty));
    }
    let integer = d.cast(Cast::Bit, &result, &Type::Int(from));
    let resized = d.resize_somehow(&integer, &Type::Int(to));
    Some(d.cast(Cast::Bit, &resized, ty))
}

/// From an input's name, whether it is an immediate, and its type.
type Fill<'a> = dyn FnMut(&mut Draft, &str, bool, &Type) -> Operand + 'a;

fn lower(d: &mut Draft, rewrite: &Rewrite, fill: &mut Fill) -> Result<Operand, String> {
    let mut values: Vec<Option<Operand>> = vec![None; rewrite.source + 1];
    for id in rewrite.below(rewrite.source) {
        let node = &rewrite.nodes[id];
        let x: Vec<Operand> = node
            .operands
            .iter()
            .filter_map(|&operand| values[operand].clone())
            .collect();
        let ty = rewrite.types[id].map_or(Type::Void, |ty| {
            let element = ty.format().map_or(Type::Int(ty.element_width), Type::Float);
            if ty.is_vector() {
                Type::Vector(ty.elements(), Box::new(element))
            } else {
                element
            }
        });
        if width(&ty) > 128 || ty.leaves() > 16 {
            return Err(format!("the type {ty}"));
        }
        values[id] = match &node.op {
            tablegen::Op::Condition(_) | tablegen::Op::Type(_) => None,
            tablegen::Op::Input { is_immediate } => Some(fill(
                d,
                node.name.as_deref().unwrap_or_default(),
                *is_immediate,
                &ty,
            )),
            tablegen::Op::Constant(bits) => Some(Operand::constant(&ty, *bits as u128)),
            tablegen::Op::Source(source) => {
                let value =
                    operation(d, rewrite, id, source.name, &ty, &x).filter(|value| value.ty == ty);
                let flags = node
                    .flags
                    .iter()
                    .filter_map(|flag| Flags::from_keyword(flag.name));
                flags.for_each(|flag| d.flag_last(flag));
                Some(value.ok_or_else(|| format!("`{}` on {ty}", source.name))?)
            }
            tablegen::Op::Access(access) => {
                let name = access.node.name;
                let space = match access.space {
                    AddressSpace::Global | AddressSpace::Bound { .. } => 1,
                    AddressSpace::Local => 3,
                    other => return Err(format!("`{name}` in {other:?} memory")),
                };
                let is_whole = access.memory_bits.is_none_or(|bits| {
                    x.iter()
                        .map(|it| &it.ty)
                        .chain([&ty])
                        .any(|ty| width(ty) == bits)
                });
                let value = is_whole
                    .then(|| memory(d, name, space, access.alignment, &ty, &x))
                    .flatten();
                Some(value.ok_or_else(|| format!("this `{name}`"))?)
            }
            _ => return Err("a value that only the compiler knows".to_owned()),
        };
    }
    values
        .pop()
        .flatten()
        .ok_or_else(|| "a pattern with no value".to_owned())
}

/// `None` if the operands do not fit it.
fn emit(d: &mut Draft, op: Op, x: &[&Operand]) -> Option<Operand> {
    op.result_type(&Vec::from_iter(x.iter().map(|&it| it.clone())))?;
    Some(d.emit(op, x))
}

fn call(d: &mut Draft, intrinsic: Intrinsic, ty: &Type, x: &[&Operand]) -> Option<Operand> {
    let fits = intrinsic.accepts(ty, &Vec::from_iter(x.iter().map(|&it| it.clone())))
        && (intrinsic != IsFpClass || x[1].bits() < Some(1 << FLOAT_CLASSES));
    fits.then(|| d.call(intrinsic, ty, x))?
}

fn operation(
    d: &mut Draft,
    rewrite: &Rewrite,
    id: Id,
    name: &str,
    ty: &Type,
    x: &[Operand],
) -> Option<Operand> {
    let all: Vec<&Operand> = x.iter().collect();
    let (number, bit) = (
        |value: u128| Operand::constant(ty, value),
        |is_set: bool| Operand::constant(&Type::BOOL, is_set.into()),
    );
    let others = || {
        rewrite.nodes[id]
            .operands
            .iter()
            .map(|&operand| &rewrite.nodes[operand].op)
    };
    let is_signed =
        matches!(name, "mulhs" | "abds" | "AMDGPUmad_i24") || name.starts_with("AMDGPUs");
    let (least, most) = if is_signed {
        (SMin, SMax)
    } else {
        (UMin, UMax)
    };
    let cast = match name {
        "zext" | "anyext" | "trunc" | "zext_or_trunc" => return Some(d.resize(&x[0], ty, false)),
        "sext" | "sext_or_trunc" => return Some(d.resize(&x[0], ty, true)),
        "bitconvert" => Some(Cast::Bit),
        "fpextend" => Some(Cast::FpExt),
        "fpround" => Some(Cast::FpTrunc),
        "fp_to_sint" => Some(Cast::FpToSi),
        "fp_to_uint" => Some(Cast::FpToUi),
        "sint_to_fp" => Some(Cast::SiToFp),
        "uint_to_fp" => Some(Cast::UiToFp),
        _ => None,
    };
    if let Some(cast) = cast {
        return cast.accepts(&x[0].ty, ty).then(|| d.cast(cast, &x[0], ty));
    }
    match name {
        "undef" => Some(poison(ty)),
        "AMDGPUdwordaddr" => Some(d.with(Shl, &x[0], 2)),
        "freeze" => emit(d, Op::Freeze, &all),
        "not" => emit(d, Op::Integer(Xor), &[&x[0], &number(!0)]),
        "ineg" => emit(d, Op::Integer(Sub), &[&number(0), &x[0]]),
        "shl" | "srl" | "sra" | "rotl" | "rotr" | "fshl" | "fshr" => {
            let amount = x.last().filter(|amount| amount.ty.lanes() == ty.lanes())?;
            let amount = amount
                .bits()
                .map_or_else(|| d.resize(amount, ty, false), number);
            match name {
                "shl" => emit(d, Op::Integer(Shl), &[&x[0], &amount]),
                "srl" => emit(d, Op::Integer(LShr), &[&x[0], &amount]),
                "sra" => emit(d, Op::Integer(AShr), &[&x[0], &amount]),
                _ => call(
                    d,
                    if name.ends_with('l') { Fshl } else { Fshr },
                    ty,
                    &[&x[0], &x[x.len() - 2], &amount],
                ),
            }
        }
        "mulhu" | "mulhs" => {
            let wide = (width(ty) <= 64).then(|| ty.with_element(Type::Int(2 * width(ty))))?;
            let [a, b] = [0, 1].map(|at| d.resize(&x[at], &wide, is_signed));
            let product = d.binary(Mul, &a, &b);
            let upper = d.with(LShr, &product, width(ty).into());
            Some(d.resize(&upper, ty, false))
        }
        "abs" => call(d, Abs, ty, &[&x[0], &bit(false)]),
        "abds" | "abdu" => {
            let (high, low) = (call(d, most, ty, &all)?, call(d, least, ty, &all)?);
            Some(d.binary(Sub, &high, &low))
        }
        "ctpop" | "ctlz" | "cttz" | "ctlz_zero_undef" | "cttz_zero_undef" => {
            let (intrinsic, is_poison) = (
                Intrinsic::from_keyword(name.trim_end_matches("_zero_undef"))?,
                bit(name.contains('_')),
            );
            let count = call(
                d,
                intrinsic,
                &x[0].ty,
                &[&x[0], &is_poison][..if intrinsic == Ctpop { 1 } else { 2 }],
            )?;
            Some(d.resize(&count, ty, false))
        }
        "sext_inreg" => {
            let bits = others().find_map(|op| {
                if let tablegen::Op::Type(from) = op {
                    Some(from.element_width)
                } else {
                    None
                }
            })?;
            let narrow = d.resize(&x[0], &ty.with_element(Type::Int(bits)), false);
            Some(d.resize(&narrow, ty, true))
        }
        "setcc" | "selectcc" => {
            let code = others().find_map(|op| {
                if let tablegen::Op::Condition(code) = op {
                    Some(code.name)
                } else {
                    None
                }
            })?;
            let condition = emit(d, comparison(code, &x[0].ty)?, &all[..2])?;
            match name {
                "setcc" => {
                    (condition.ty.lanes() == ty.lanes()).then(|| d.resize(&condition, ty, true))
                }
                _ => emit(d, Op::Select, &[&condition, &x[2], &x[3]]),
            }
        }
        "select" => emit(d, Op::Select, &all),
        "extractelt" => emit(d, Op::ExtractElement, &all),
        "insertelt" => emit(d, Op::InsertElement, &all),
        "build_vector" | "scalar_to_vector" => {
            (0..).zip(x).try_fold(poison(ty), |vector, (at, lane)| {
                emit(
                    d,
                    Op::InsertElement,
                    &[&vector, lane, &Operand::constant(&WORD, at)],
                )
            })
        }
        "AMDGPUbfi" => {
            let opposite = d.with(Xor, &x[0], !0);
            let (inserted, kept) = (d.binary(And, &x[0], &x[1]), d.binary(And, &opposite, &x[2]));
            Some(d.binary(Or, &inserted, &kept))
        }
        "AMDGPUmad_u24" | "AMDGPUmad_i24" => {
            let product = call(d, if is_signed { MulI24 } else { MulU24 }, ty, &all[..2])?;
            Some(d.binary(Add, &product, &x[2]))
        }
        "AMDGPUsmin3" | "AMDGPUumin3" | "AMDGPUsmax3" | "AMDGPUumax3" => {
            let which = if name.contains("min") { least } else { most };
            let first = call(d, which, ty, &all[..2])?;
            call(d, which, ty, &[&first, &x[2]])
        }
        "AMDGPUsmed3" | "AMDGPUumed3" => {
            let raised = call(d, most, ty, &all[..2])?;
            let capped = call(d, least, ty, &[&raised, &x[2]])?;
            if x[1].bits().and(x[2].bits()).is_some() {
                return Some(capped);
            }
            let low = call(d, least, ty, &all[..2])?;
            call(d, most, ty, &[&low, &capped])
        }
        _ => {
            if let Some(op) = IntegerOp::from_keyword(name)
                .map(Op::Integer)
                .or(FloatOperator::from_keyword(name).map(Op::Float))
            {
                return emit(d, op, &all);
            }
            let listed = INTRINSICS
                .iter()
                .find(|(node, _)| *node == name)
                .map(|pair| pair.1);
            let spellings = [
                name,
                name.strip_prefix('f').unwrap_or(name),
                &name.trim_start_matches("int_").replace('_', "."),
            ];
            call(
                d,
                listed.or(spellings.into_iter().find_map(Intrinsic::from_keyword))?,
                ty,
                &all,
            )
        }
    }
}

/// From a `CondCode` such as `SETULT`.
fn comparison(code: &str, operands: &Type) -> Option<Op> {
    let code = code.strip_prefix("SET")?.to_lowercase();
    if let Type::Int(_) = operands.element() {
        let spellings = [&code, &format!("s{code}"), code.trim_start_matches('u')];
        return spellings
            .into_iter()
            .find_map(Predicate::from_keyword)
            .map(Op::ICmp);
    }
    let word = match code.as_str() {
        "o" => "ord".to_owned(),
        "uo" => "uno".to_owned(),
        either if either.len() == 2 => format!("o{either}"),
        _ => code,
    };
    FLOAT_PREDICATES
        .iter()
        .position(|&known| known == word)
        .map(|mask| Op::FCmp(mask as u8))
}

fn memory(
    d: &mut Draft,
    name: &str,
    space: u32,
    alignment: u32,
    ty: &Type,
    x: &[Operand],
) -> Option<Operand> {
    let address = x.get(usize::from(name == "store"))?;
    let pointer = matches!(address.ty, Type::Int(_))
        .then(|| d.cast(Cast::IntToPtr, address, &Type::Pointer(space)))?;
    let access = Access {
        alignment: (!name.starts_with("atomic")).then(|| alignment.into()),
        ordering: name.starts_with("atomic").then(|| "monotonic".to_owned()),
        ..Access::default()
    };
    let update = match name {
        "load" => {
            return Some(d.push(Instruction::new(
                Op::Load(access),
                ty.clone(),
                vec![pointer],
            )));
        }
        "store" => return emit(d, Op::Store(access), &[&x[0], &pointer]),
        "atomic_swap" => Update::Xchg,
        "atomic_cmp_swap" => {
            let ordering = Some("monotonic monotonic".to_owned());
            let pair = emit(
                d,
                Op::CmpXchg(Access { ordering, ..access }),
                &[&pointer, x.get(1)?, x.get(2)?],
            )?;
            return emit(d, Op::ExtractValue(vec![0]), &[&pair]);
        }
        _ => Update::from_keyword(name.strip_prefix("atomic_load_")?)?,
    };
    emit(d, Op::AtomicRmw(update, access), &[&pointer, x.get(1)?])
}
