use fastrand::Rng;

use super::*;
use crate::codec::Isa;
use crate::generate::Dice;
use crate::generate::ir::{Repertoire, Wrapper, aimed};
use crate::spec::Spec;

/// With a constant for each parameter.
fn applied(mut function: Function, dice: &mut Rng) -> Function {
    for Parameter { name, ty, .. } in std::mem::take(&mut function.parameters) {
        let mut number = |ty: &Type| {
            let (any, count) = (dice.u128(..), dice.below(64));
            Operand::constant(
                ty,
                dice.pick(&[
                    any,
                    any,
                    any >> 124,
                    !0 << count,
                    !(!0 << count),
                    1 << count,
                ]),
            )
        };
        let constant = match ty.lanes() {
            Some(count) => Operand {
                source: Source::Members((0..count).map(|_| number(ty.element())).collect()),
                ty,
            },
            None => number(&ty),
        };
        function.replace_uses(&name, &constant);
    }
    function
}

/// LLVM may refine poison to a number, but may neither change a number nor make it poison.
#[test]
fn llvm_folds_generated_functions_to_their_meaning() {
    let (spec, dice) = (Spec::embedded(), &mut Rng::with_seed(3));
    let isa = Isa::new(spec.clone(), spec.target("gfx1100", "").unwrap()).unwrap();
    let repertoire = Repertoire::new(&isa, NEWEST_RELEASE);
    let function = |index| {
        applied(
            aimed(&format!("f{index}"), Wrapper::Function, &repertoire, dice),
            dice,
        )
    };
    let mut functions: Vec<Function> = (0..2500).map(function).collect();
    functions.retain(|function| function.instructions().all(|it| it.op.access().is_none()));
    let passes =
        "instsimplify,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg,instsimplify";
    let command = format!("opt-22 -S -mtriple=amdgcn-- -passes={passes}");
    let folded =
        Module::parse(&through(&command, &module_text(&functions, NEWEST_RELEASE))).unwrap();
    let mut compared = 0;
    for (function, folded) in functions.iter().zip(folded.definitions) {
        let Some(folded) = folded
            .function
            .ok()
            .filter(|it| it.instructions().count() == 1)
        else {
            continue;
        };
        let [ours, theirs] = [function, &folded].map(|it| run(it, std::iter::empty()).unwrap());
        for (ours, theirs) in ours.split(' ').zip(theirs.split(' ')) {
            if !matches!(ours, "poison" | "undefined" | "free" | "nan") {
                assert_eq!(ours, theirs, "{function}");
                compared += 1;
            }
        }
    }
    assert!(compared > 1500, "{compared}");
}

/// Each line is a result's type, instructions of which the last gives the result, and that result.
/// Too much poison would prove wrong code right, so each promise is here both kept and broken.
const LIMITS: &str = "
    i8 | add nuw i8 254, 1 | ff
    i8 | add nuw i8 255, 1 | poison
    i8 | add nsw i8 -127, -1 | 80
    i8 | add nsw i8 127, 1 | poison
    i8 | sub nuw i8 1, 1 | 0
    i8 | sub nuw i8 0, 1 | poison
    i8 | sub nsw i8 -1, -128 | 7f
    i8 | sub nsw i8 0, -128 | poison
    i8 | mul nuw i8 15, 17 | ff
    i8 | mul nuw i8 16, 16 | poison
    i8 | mul nsw i8 -16, 8 | 80
    i8 | mul nsw i8 16, 8 | poison
    i8 | shl nuw i8 1, 7 | 80
    i8 | shl nuw i8 2, 7 | poison
    i8 | shl nsw i8 -1, 7 | 80
    i8 | shl nsw i8 1, 7 | poison
    i8 | lshr i8 -1, 8 | poison
    i24 | ashr i24 -8388608, 23 | ffffff
    i24 | ashr i24 1, 24 | poison
    i8 | lshr exact i8 12, 2 | 3
    i8 | lshr exact i8 12, 3 | poison
    i8 | sdiv exact i8 -12, 4 | fd
    i8 | udiv exact i8 13, 4 | poison
    i8 | udiv i8 1, 0 | undefined
    i8 | srem i8 -128, -1 | undefined
    i8 | srem i8 -127, -1 | 0
    i8 | or disjoint i8 5, 2 | 7
    i8 | or disjoint i8 5, 4 | poison
    i16 | zext nneg i8 127 to i16 | 7f
    i16 | zext nneg i8 128 to i16 | poison
    i8 | trunc nuw i16 255 to i8 | ff
    i8 | trunc nsw i16 255 to i8 | poison
    i8 | trunc nsw i16 -1 to i8 | ff
    i8 | trunc nuw i16 256 to i8 | poison
    i1 | icmp samesign ult i8 -2, -1 | 1
    i1 | icmp samesign ult i8 0, -1 | poison
    i8 | call i8 @llvm.abs.i8(i8 -128, i1 false) | 80
    i8 | call i8 @llvm.abs.i8(i8 -128, i1 true) | poison
    i8 | call i8 @llvm.ctlz.i8(i8 1, i1 true) | 7
    i8 | call i8 @llvm.cttz.i8(i8 0, i1 true) | poison
    i8 | call range(i8 -2, 3) i8 @llvm.smin.i8(i8 2, i8 9) | 2
    i8 | call range(i8 -2, 3) i8 @llvm.smin.i8(i8 3, i8 9) | poison
    i8 | call noundef i8 @llvm.smin.i8(i8 poison, i8 9) | undefined
    i8 | select i1 true, i8 1, i8 poison | 1
    i8 | select i1 poison, i8 1, i8 1 | poison
    i8 | and i8 undef, 0 | 0
    i8 | freeze i8 poison | free
    i8 | call void @llvm.assume(i1 true); add i8 1, 1 | 2
    i8 | call void @llvm.assume(i1 false); add i8 1, 1 | undefined
    i8 | br i1 poison, label %a, label %a; a: add i8 1, 1 | undefined
    i8 | br i1 true, label %a, label %b; b: unreachable; a: add i8 1, 1 | 2
    i8 | extractelement <2 x i8> <i8 1, i8 2>, i32 2 | poison
    <2 x i8> | shufflevector <2 x i8> <i8 1, i8 2>, <2 x i8> poison, <2 x i32> <i32 1, i32 2> | 2 poison
    <2 x i16> | bitcast <4 x i8> <i8 1, i8 2, i8 poison, i8 4> to <2 x i16> | 201 poison
    i8 | fptoui float -0.75 to i8 | 0
    i8 | fptoui float -1.0 to i8 | poison
    i8 | fptosi float -128.5 to i8 | 80
    i8 | fptosi float 128.0 to i8 | poison
    float | fmul float 0.0, 0x7FF0000000000000 | nan
    float | fmul nnan float 0.0, 0x7FF0000000000000 | poison
    float | fadd ninf float 1.0, 1.0 | 40000000
    float | fadd nsz float 0.0, 0.0 | free
    float | call float @llvm.minnum.f32(float 0.0, float -0.0) | free
    float | call float @llvm.minimum.f32(float 0.0, float -0.0) | 80000000
    ptr | getelementptr inbounds i32, ptr null, i64 3 | c
    ptr | getelementptr { i8, i64 }, ptr null, i64 -1, i32 1 | fffffffffffffff8
    ptr | getelementptr nuw i32, ptr null, i64 -1 | poison
    ptr | %p = inttoptr i64 8 to ptr; getelementptr inbounds i8, ptr %p, i64 -8 | 0
    ptr | %p = inttoptr i64 8 to ptr; getelementptr inbounds i8, ptr %p, i64 -9 | poison
    i32 | %p = inttoptr i64 2 to ptr; load i32, ptr %p, align 2 | 5040302
    i32 | %p = inttoptr i64 2 to ptr; load i32, ptr %p | undefined
    i8 | load i8, ptr null, !range !{i8 4, i8 8, i8 0, i8 1} | 0
    i8 | load i8, ptr null, !range !{i8 1, i8 0} | poison
    i32 | %p = inttoptr i64 4 to ptr; store i8 1, ptr %p; load i32, ptr null, !invariant.load !{} | 3020100
    i32 | %p = inttoptr i64 3 to ptr; store i8 1, ptr %p; load i32, ptr null, !invariant.load !{} | undefined
    i8 | %o = atomicrmw udec_wrap ptr null, i8 9 seq_cst; load i8, ptr null | 9
    i8 | %o = cmpxchg ptr null, i8 1, i8 9 seq_cst monotonic; load i8, ptr null | 0
    i8 | %o = cmpxchg ptr null, i8 0, i8 9 seq_cst monotonic; load i8, ptr null | 9
    i16 | %p = alloca i32; store i32 66051, ptr %p; store i8 9, ptr %p; load i16, ptr %p | 209
    i64 | %p = alloca i32; load i64, ptr %p, align 4 | undefined
    i32 | call i32 @llvm.amdgcn.sbfe.i32(i32 -2147483648, i32 28, i32 8) | fffffff8
    i32 | call i32 @llvm.amdgcn.ubfe.i32(i32 -1, i32 0, i32 32) | 0
    i32 | call i32 @llvm.amdgcn.sdot4(i32 255, i32 1, i32 -2147483648, i1 true) | 80000000";

#[test]
fn promises_hold_up_to_their_limits_and_no_further() {
    for line in LIMITS.trim().lines() {
        let [ty, body, expected] = Vec::from_iter(line.split('|').map(str::trim))[..] else {
            panic!("{line}");
        };
        let at = body.rfind([';', ':']).map_or(0, |at| at + 1);
        let (before, last) = (body[..at].replace(';', "\n"), &body[at..]);
        let function = read(&format!(
            "define {ty} @f() {{ {before} %r = {last} ret {ty} %r }}"
        ));
        assert_eq!(
            run(&function, std::iter::empty()).unwrap(),
            expected,
            "{body}"
        );
    }
}

const SOURCE: &str = "
    typedef struct { short low; int high; } Pair;
    int mix(int a, unsigned b) {
        int table[4] = { 3, a, 7, a >> 2 };
        Pair pair = { a, b }, copy = pair;
        if (b & 8) return table[b & 3] ^ copy.low;
        switch (b % 3) { case 0: return a < 0 && b > 5; case 1: table[b >> 30] = 1; }
        return table[1] ^ copy.high;
    }
    int apart(int *restrict a, int *restrict b) { *a = 1; *b = 2; return *a; }
    int typed(int *a, short *b) { *a = 1; *b = 2; return *a; }
    int bytes(int *a, char *b) { *a = 1; *b = 2; return *a; }";

fn mix(a: i32, b: u32) -> i32 {
    match b % 3 {
        _ if b & 8 != 0 => [3, a, 7, a >> 2][b as usize & 3] ^ i32::from(a as i16),
        0 => (a < 0 && b > 5).into(),
        1 if b >> 30 == 1 => 1 ^ b as i32,
        _ => a ^ b as i32,
    }
}

fn from_clang(level: &str) -> Vec<Function> {
    let command = format!(
        "clang-22 -x c --target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -S -emit-llvm -g {level} -o - -"
    );
    let definitions = Module::parse(&through(&command, SOURCE))
        .unwrap()
        .definitions;
    definitions
        .into_iter()
        .map(|it| it.function.unwrap())
        .collect()
}

#[test]
fn what_clang_writes_means_what_its_source_does() {
    let dice = &mut Rng::with_seed(4);
    for function in ["-O0", "-O2"].map(|level| from_clang(level).remove(0)) {
        for (a, b) in (0..60).map(|_| (dice.i32(..), dice.u32(..))) {
            let result = run(&function, [a as u128, b.into()].into_iter()).unwrap();
            assert_eq!(result, format!("{:x}", mix(a, b)), "{a} {b}");
        }
    }
}

#[test]
fn an_overlap_is_undefined_only_where_it_was_promised_away() {
    let results = |function| [[8, 8], [8, 12]].map(|at| run(function, at.into_iter()).unwrap());
    let functions = from_clang("-O2");
    assert_eq!(results(&functions[1]), ["undefined", "1"]);
    assert_eq!(results(&functions[2]), ["undefined", "1"]);
    assert_eq!(results(&functions[3]), ["2", "1"]);
}

#[test]
fn only_poison_makes_freeze_a_choice() {
    let choices = |operation: &str| {
        let function = read(&format!(
            "define i8 @f(i8 %a) {{ %b = {operation} i8 %a, 1 %c = freeze i8 %b ret i8 %c }}"
        ));
        let terms = &mut Terms::new();
        let arguments = [vec![Scalar::defined(terms.var("a", 8))]];
        let meaning =
            function.meaning(terms, &Layout::default(), &arguments, &mut Bytes::default());
        meaning.unwrap().choices.len()
    };
    assert_eq!([choices("add"), choices("add nsw")], [0, 1]);
}
