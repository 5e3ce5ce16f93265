use super::*;
use crate::codec::Isa;
use crate::ir::{Module, module_text};
use crate::oracle::{Compiled, Llc, Stop};
use crate::spec::Spec;

fn repertoire(processor: &str, release: u32) -> Repertoire {
    let spec = Spec::embedded();
    let target = spec.target(processor, "").unwrap();
    Repertoire::new(&Isa::new(spec, target).unwrap(), release)
}

fn population(processor: &str, release: u32, count: usize) -> Vec<Function> {
    let (repertoire, mut dice) = (repertoire(processor, release), Rng::with_seed(1));
    let wrappers = [Wrapper::Function, Wrapper::Shader, Wrapper::Kernel];
    let function = |index: usize| {
        aimed(
            &format!("f{index}"),
            wrappers[index % 3],
            &repertoire,
            &mut dice,
        )
    };
    (0..count).map(function).collect()
}

#[test]
fn what_is_generated_is_read_back_as_it_was_printed() {
    let functions = population("gfx1100", 22, 3000);
    let module = Module::parse(&module_text(&functions, 22)).unwrap();
    for (made, read) in functions.iter().zip(&module.definitions) {
        let read = read
            .function
            .as_ref()
            .unwrap_or_else(|why| panic!("{why}:\n{made}"));
        assert_eq!(read.to_string(), made.to_string());
    }
}

#[test]
fn each_release_reads_what_is_generated_for_it() {
    for release in [13, 15, 19, 22] {
        let llc = Llc::new(&format!("llc-{release}"), Stop::never()).unwrap();
        let text = module_text(&population("gfx906", release, 300), release);
        let flags = ["-mtriple=amdgcn--", "-mcpu=gfx906", "-run-pass=none"].map(String::from);
        // Asked to run no pass, llc wants machine IR, which may hold a module.
        let wrapped = format!("--- |\n  {}\n...\n", text.replace('\n', "\n  "));
        let compiled = llc
            .assembly(&wrapped, &[&flags[..], &["-x=mir".to_owned()]].concat())
            .unwrap();
        assert!(
            matches!(compiled, Compiled::Object(_)),
            "{release}: {compiled:?}"
        );
    }
}

#[test]
fn a_quarter_each_of_the_plain_functions_are_wide_multiply_and_branch() {
    let mut dice = Rng::with_seed(2);
    let texts = (0..40).map(|index| plain("f", index, Wrapper::Function, &mut dice).to_string());
    let texts: Vec<String> = texts.collect();
    for word in ["i64", " mul ", " br "] {
        assert_eq!(
            texts.iter().filter(|text| text.contains(word)).count(),
            10,
            "{word}"
        );
    }
    for text in &texts {
        assert!(
            text.matches(" = ").count() >= 8 && !text.contains("div") && !text.contains("rem"),
            "{text}"
        );
    }
}
