use fastrand::Rng;

use super::*;
use crate::generate::garbled;

const TYPED: &str = r#"; A comment with a "quote
source_filename = "a;b.c"
target triple = "amdgcn-amd-amdhsa"
%struct.Node = type { i8, %struct.Node addrspace(1)*, [2 x i16] }
@table = internal addrspace(4) constant [2 x i32] [i32 1, i32 2], align 4
$"odd name" = comdat any

define linkonce_odr hidden signext i16 @"odd name"(%struct.Node addrspace(1)* nocapture readonly, i32 inreg %"an index") #0 comdat {
  %2 = getelementptr inbounds %struct.Node, %struct.Node addrspace(1)* %0, i64 1, i32 2, i32 %"an index"
  %3 = load i16, i16 addrspace(1)* %2, align 2, !range !0
  br label %4
4:
  tail call i16 @llvm.bswap.i16(i16 %3) #1
  ret i16 %5
}

define internal i32 @loops(i32 %n) {
entry:
  br label %again
again:
  br label %again
}

declare i16 @llvm.bswap.i16(i16)
attributes #0 = { nounwind readonly "target-cpu"="gfx900" }
attributes #1 = { nounwind }
!0 = !{i16 0, i16 16384}
"#;

#[test]
fn every_release_writes_the_same_function() {
    let mut texts = vec![
        TYPED.to_owned(),
        format!("\u{feff}{}", TYPED.replace('\n', "\r\n")),
    ];
    texts.extend([13, 14, 16, 19, 22].map(|release| through(&format!("opt-{release} -S"), TYPED)));
    for text in texts {
        let (module, function) = (Module::parse(&text).unwrap(), read(&text));
        assert_eq!(module.triple.as_deref(), Some("amdgcn-amd-amdhsa"));
        assert_eq!(
            (&*function.name, function.attribute("target-cpu")),
            ("odd name", Some("gfx900"))
        );
        assert!(function.parameters[1].inreg && function.result_extension == Extension::Sign);
        assert_eq!(run(&function, [0, 1].into_iter()).unwrap(), "2a2b");
        assert_eq!(module.definitions[1].function, Err("a loop".to_owned()));
    }
}

#[test]
fn a_function_is_printed_for_any_release() {
    for release in [13, 14, 15, 22] {
        let text = through(
            &format!("opt-{release} -S"),
            &module_text([&read(TYPED)], release),
        );
        assert_eq!(run(&read(&text), [0, 1].into_iter()).unwrap(), "2a2b");
    }
}

#[test]
fn the_other_definitions_become_declarations() {
    let module = Module::parse(TYPED).unwrap();
    for definition in &module.definitions {
        let text = module.only(&definition.name);
        assert_eq!(
            Module::parse(&text).unwrap().definitions[0].line,
            definition.line
        );
        assert_eq!(through("opt-14 -S", &text).matches("define").count(), 1);
    }
}

#[test]
fn what_is_not_modelled_is_named() {
    for (header, body, expected) in [
        ("", "call void @g()", "a call of `g`"),
        (
            "",
            "call i32 @llvm.amdgcn.mbcnt.lo(i32 0, i32 0)",
            "the intrinsic `llvm.amdgcn.mbcnt.lo`",
        ),
        (
            "",
            "call i32 @llvm.smax.i32(i32 0)",
            "`smax` with these operands",
        ),
        ("", "call void asm \"\", \"\"()", "inline assembly"),
        ("", "frem float 1.0, 1.0", "the instruction `frem`"),
        ("", "load i8, ptr @g", "the global @g"),
        ("", "load i8, ptr null, !novel !{}", "the metadata `!novel`"),
        ("", "load i8, ptr addrspace(7) null", "address space 7"),
        ("", "add i256 1, 1", "the type `i256`"),
        (
            "",
            "add i8 %later, 1",
            "a use of %later that no such value precedes",
        ),
        (
            "",
            "atomicrmw fadd ptr null, float 1.0 monotonic",
            "`atomicrmw fadd`",
        ),
        (
            "",
            "fdiv float 1.0, 3.0, !fpmath !{float 2.5}",
            "an inexact `fdiv`",
        ),
        (
            "",
            "%p = alloca i8 store ptr %p, ptr null",
            "an `alloca` whose address escapes",
        ),
        ("strictfp", "", "the attribute `strictfp`"),
        (
            "\"denormal-fp-math\"=\"dynamic\"",
            "fadd float 1.0, 1.0",
            "the denormal mode `dynamic`",
        ),
    ] {
        let text = format!("define void @f() {header} {{ {body} ret void }}");
        let function = Module::parse(&text).unwrap().definitions.remove(0).function;
        assert_eq!(
            function.and_then(|it| run(&it, std::iter::empty())),
            Err(expected.to_owned())
        );
    }
}

#[test]
fn what_is_not_ir_gets_its_place() {
    for (text, line, message) in [
        ("\nint main() {}", 2, "expected a definition of LLVM IR"),
        ("define void @f() {\n ret void", 1, "this does not end"),
        (
            "BC\u{fffd}\u{fffd}5",
            1,
            "this is bitcode: turn it into text with llvm-dis",
        ),
    ] {
        let problem = Module::parse(text).unwrap_err();
        assert_eq!((problem.line, problem.message.as_str()), (line, message));
    }
}

#[test]
fn deep_and_doubling_types_are_refused() {
    let deep = format!("{}i8{}", "[1 x ".repeat(50_000), "]".repeat(50_000));
    let doubling = (0..20).map(|at| format!("%t{at} = type {{ %t{0}, %t{0} }}\n", at + 1));
    let types = String::from_iter(doubling) + "%t20 = type i8\n%own = type { %own }\n";
    for ty in [
        &deep,
        "%t0",
        "%own",
        "[4000000000 x [4000000000 x i64]]",
        "[1000 x i8]",
    ] {
        let module =
            Module::parse(&format!("{types} define void @f({ty} %a) {{ ret void }}")).unwrap();
        assert!(module.definitions[0].function.is_err(), "{ty:.40}");
    }
}

#[test]
fn garbled_text_is_read_or_refused() {
    let (dice, mut understood) = (&mut Rng::with_seed(5), 0);
    for _ in 0..3000 {
        let definitions =
            Module::parse(&garbled(TYPED, dice)).map_or(Vec::new(), |it| it.definitions);
        for function in definitions.into_iter().filter_map(|it| it.function.ok()) {
            understood += usize::from(run(&function, std::iter::repeat(0)).is_ok());
            assert!(Module::parse(&function.to_string()).is_ok(), "{function}");
        }
    }
    assert!((100..2900).contains(&understood), "{understood}");
}
