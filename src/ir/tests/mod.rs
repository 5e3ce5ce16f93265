mod meaning;
mod reading;

use std::collections::HashMap;
use std::io::Write;
use std::process::{Command, Stdio};

use super::*;
use crate::term::{Term, Terms};

/// What a tool prints for this input.
fn through(command: &str, input: &str) -> String {
    let mut words = command.split(' ');
    let mut tool = Command::new(words.next().unwrap());
    let tool = tool
        .args(words)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = tool
        .spawn()
        .unwrap_or_else(|error| panic!("{command}: {error}"));
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{command}");
    String::from_utf8(output.stdout).unwrap()
}

fn read(text: &str) -> Function {
    let definition = Module::parse(text).unwrap().definitions.remove(0);
    definition
        .function
        .unwrap_or_else(|why| panic!("{why}:\n{text}"))
}

/// A byte that was never stored is the low byte of its address.
#[derive(Default)]
struct Bytes(HashMap<u128, u8>);

impl World for Bytes {
    fn load(
        &mut self,
        _: &mut Terms,
        _: Term,
        _: u32,
        address: Term,
        bytes: u32,
    ) -> Result<Term, String> {
        let start = address.as_constant().ok_or("an open address")?;
        let byte = |at: u128| u128::from(self.0.get(&at).copied().unwrap_or(at as u8));
        let value = (start..start + u128::from(bytes))
            .rev()
            .fold(0, |high, at| high << 8 | byte(at));
        Ok(Term::constant(value, 8 * bytes))
    }

    fn store(
        &mut self,
        _: &mut Terms,
        guard: Term,
        _: u32,
        address: Term,
        value: Term,
        _: Term,
    ) -> Result<(), String> {
        if guard != Term::FALSE {
            let (start, bits) = address
                .as_constant()
                .zip(value.as_constant())
                .ok_or("an open store")?;
            self.0.extend(
                (start..)
                    .zip(bits.to_le_bytes())
                    .take(value.width() as usize / 8),
            );
        }
        Ok(())
    }

    fn special(&mut self, _: &mut Terms, _: Special) -> Result<Term, String> {
        Ok(Term::constant(70, 32))
    }
}

/// The result for one number in each leaf of the parameters: numbers in hex, `poison`, `nan`, `free`
/// for one that depends on a choice, or else `undefined`.
fn run(function: &Function, mut numbers: impl Iterator<Item = u128>) -> Result<String, String> {
    let (layout, terms) = (Layout::default(), &mut Terms::new());
    let argument = |parameter: &Parameter| {
        let leaves = layout.scalars(&parameter.ty).into_iter().zip(&mut numbers);
        leaves
            .map(|((_, ty), number)| Scalar::defined(Term::constant(number, layout.bits(&ty))))
            .collect()
    };
    let arguments: Vec<Value> = function.parameters.iter().map(argument).collect();
    let meaning = function.meaning(terms, &layout, &arguments, &mut Bytes::default())?;
    let show = |scalar: &Scalar| match (scalar.poison, scalar.any_nan, scalar.bits.as_constant()) {
        _ if meaning.undefined != Term::FALSE => "free".to_owned(),
        (Term::TRUE, ..) => "poison".to_owned(),
        (Term::FALSE, Term::TRUE, _) => "nan".to_owned(),
        (Term::FALSE, Term::FALSE, Some(bits)) => format!("{bits:x}"),
        _ => "free".to_owned(),
    };
    Ok(match meaning.undefined {
        Term::TRUE => "undefined".to_owned(),
        _ => Vec::from_iter(meaning.result.iter().map(show)).join(" "),
    })
}
