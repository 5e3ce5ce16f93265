//! Reads DAGs, and the files made of keywords and DAGs: rules and models of LLVM.

use super::dag::{Dag, Head, Span};
use super::graph::{Problem, Result};
use super::nodes::Flag;

/// Far beyond any real pattern, and shallow enough for every recursive pass.
pub const MAX_DEPTH: usize = 100;

pub struct Reader<'a> {
    text: &'a str,
    at: usize,
}

#[derive(Clone, Debug)]
pub struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Reader { text, at: 0 }
    }

    pub fn position(&self) -> usize {
        self.at
    }

    /// The word that starts the next clause, or `None` at the end of the text.
    pub fn keyword(&mut self) -> Result<Option<Word<'a>>> {
        self.skip_blanks();
        if self.rest().is_empty() {
            return Ok(None);
        }
        self.identifier("a keyword").map(Some)
    }

    /// The rest of the line, split at blanks and commas.
    pub fn words(&mut self) -> Vec<Word<'a>> {
        let is_gap = |c: char| c == ',' || c.is_whitespace() && !is_line_end(c);
        let mut words = Vec::new();
        loop {
            self.take_while(is_gap);
            if let Some(length) = self.comment_length() {
                self.at += length;
                continue;
            }
            match self.take_while(|c| !is_gap(c) && !is_line_end(c) && c != '#') {
                word if word.text.is_empty() => return words,
                word => words.push(word),
            }
        }
    }

    /// Without a comment at its end.
    pub fn rest_of_line(&mut self) -> &'a str {
        self.take_while(|c| !is_line_end(c) && c != '#').text.trim()
    }

    /// The only word on the rest of the line.
    pub fn only_word(&mut self, what: &str) -> Result<Word<'a>> {
        match &self.words()[..] {
            [word] => Ok(word.clone()),
            [] => Err(self.expected(what)),
            [_, extra, ..] => Err(Problem::invalid(&extra.span, format!("{what} is one word"))),
        }
    }

    pub fn dag(&mut self) -> Result<Dag> {
        self.nested(0)
    }

    /// `[a, b]`.
    pub fn list(&mut self) -> Result<Vec<Dag>> {
        self.expect('[')?;
        self.sequence(']', 0)
    }

    fn nested(&mut self, depth: usize) -> Result<Dag> {
        if depth > MAX_DEPTH {
            let message = format!("this is nested more than {MAX_DEPTH} deep");
            return Err(Problem::invalid(&(self.at..self.at), message));
        }
        if !self.eat('(') {
            return self.leaf(depth);
        }
        self.skip_blanks();
        let operator = self.identifier("an operator")?;
        let mut head = operator.text.to_owned();
        while let Some(flag) = self.flag() {
            head += &format!(" {flag}");
        }
        let inner_name = self.name()?;
        let operands = self.sequence(')', depth)?;
        Ok(Dag {
            span: operator.span,
            operands,
            is_applied: true,
            ..Dag::leaf(Head::Word(head), self.name()?.or(inner_name))
        })
    }

    fn flag(&mut self) -> Option<&'a str> {
        let before = self.at;
        self.skip_blanks();
        let word = self.take_while(is_word_character).text;
        if !Flag::exists(word) {
            self.at = before;
            return None;
        }
        Some(word)
    }

    fn sequence(&mut self, close: char, depth: usize) -> Result<Vec<Dag>> {
        let mut items = Vec::new();
        let mut end_of_item = self.at;
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(',') {
                self.at = end_of_item;
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(self.nested(depth + 1)?);
            end_of_item = self.at;
        }
        Ok(items)
    }

    fn leaf(&mut self, depth: usize) -> Result<Dag> {
        self.skip_blanks();
        let start = self.at;
        let head = if self.eat('$') {
            let name = self.identifier("a name")?.text.to_owned();
            return Ok(Dag {
                span: start..self.at,
                ..Dag::leaf(Head::Unset, Some(name))
            });
        } else if self.eat('?') {
            Head::Unset
        } else if self.eat('{') {
            self.bits(start, depth)?
        } else if self
            .rest()
            .starts_with(|c: char| c == '-' || c.is_ascii_digit())
        {
            self.integer()?
        } else {
            Head::Word(self.identifier("an operand")?.text.into())
        };
        Ok(Dag {
            span: start..self.at,
            ..Dag::leaf(head, self.name()?)
        })
    }

    /// `{ 1, 0 }`, which is how TableGen prints a `bits` argument.
    fn bits(&mut self, start: usize, depth: usize) -> Result<Head> {
        let bits = self.sequence('}', depth)?;
        let value = bits.iter().try_fold(0i128, |value, bit| match bit.head {
            Head::Integer(bit @ (0 | 1)) => value.checked_mul(2)?.checked_add(bit),
            _ => None,
        });
        let problem = || Problem::invalid(&(start..self.at), "expected up to 127 zeros and ones");
        value.map(Head::Integer).ok_or_else(problem)
    }

    fn integer(&mut self) -> Result<Head> {
        let start = self.at;
        let is_negative = self.eat('-');
        let text = self.take_while(is_word_character).text;
        let text = text.replace('_', "").to_ascii_lowercase();
        let magnitude = match text.split_at_checked(2) {
            Some(("0x", digits)) => i128::from_str_radix(digits, 16),
            Some(("0b", digits)) => i128::from_str_radix(digits, 2),
            _ => text.parse(),
        };
        match magnitude {
            Ok(value) => Ok(Head::Integer(if is_negative { -value } else { value })),
            Err(_) => {
                let message = "expected an integer below 2^127, such as 12, -1 or 0xff";
                Err(Problem::invalid(&(start..self.at), message))
            }
        }
    }

    /// An optional `:$name`. llvm-tblgen 19 prints an operator's name without the `$`.
    fn name(&mut self) -> Result<Option<String>> {
        if !self.eat(':') {
            return Ok(None);
        }
        self.eat('$');
        Ok(Some(self.identifier("a name")?.text.into()))
    }

    fn identifier(&mut self, what: &str) -> Result<Word<'a>> {
        match self.take_while(is_word_character) {
            word if word.text.is_empty() => Err(self.expected(what)),
            word => Ok(word),
        }
    }

    fn expect(&mut self, wanted: char) -> Result<()> {
        match self.eat(wanted) {
            true => Ok(()),
            false => Err(self.expected(&format!("`{wanted}`"))),
        }
    }

    fn expected(&self, what: &str) -> Problem {
        let (length, found) = match self.rest().trim_start_matches([' ', '\t']).chars().next() {
            None => (0, "the end of the file".into()),
            Some(c) if is_line_end(c) => (0, "the end of the line".into()),
            Some(c) if c.is_ascii_graphic() => (1, format!("`{c}`")),
            Some(c) => (0, format!("the character U+{:04X}", u32::from(c))),
        };
        let at = self.text.len() - self.rest().trim_start_matches([' ', '\t']).len();
        Problem::invalid(&(at..at + length), format!("expected {what}, not {found}"))
    }

    /// Stays where it is unless the character comes next.
    fn eat(&mut self, wanted: char) -> bool {
        let before = self.at;
        self.skip_blanks();
        let found = self.rest().starts_with(wanted);
        self.at = if found { self.at + 1 } else { before };
        found
    }

    fn skip_blanks(&mut self) {
        self.take_while(char::is_whitespace);
        while let Some(length) = self.comment_length() {
            self.at += length;
            self.take_while(char::is_whitespace);
        }
    }

    /// A `/*` that is never closed is no comment, and so it is reported where it stands.
    fn comment_length(&self) -> Option<usize> {
        let rest = self.rest();
        if rest.starts_with('#') || rest.starts_with("//") {
            return Some(rest.find(is_line_end).unwrap_or(rest.len()));
        }
        Some(rest.strip_prefix("/*")?.find("*/")? + "/**/".len())
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> Word<'a> {
        let start = self.at;
        self.at = self.text.len() - self.rest().trim_start_matches(wanted).len();
        Word {
            text: &self.text[start..self.at],
            span: start..self.at,
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }
}

pub fn is_line_end(c: char) -> bool {
    c == '\n' || c == '\r'
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_form_that_tablegen_prints() {
        let text = "[(i32:d (op ?:$a, $b, -0x10, { 1, 0, 1 }, (imm):$c)), x]";
        let list = Reader::new(text).list().unwrap();
        let nodes: Vec<_> = list[0]
            .walk()
            .map(|d| (d.head.clone(), d.name.as_deref()))
            .collect();
        let word = |text: &str| Head::Word(text.into());
        let expected = [
            (word("i32"), Some("d")),
            (word("op"), None),
            (Head::Unset, Some("a")),
            (Head::Unset, Some("b")),
            (Head::Integer(-16), None),
            (Head::Integer(5), None),
            (word("imm"), Some("c")),
        ];
        assert_eq!(nodes, expected);
        assert!(list[0].is_applied && !list[1].is_applied);
    }

    #[test]
    fn refuses_endless_nesting() {
        for opening in ["(not ", "{"] {
            let problem = Reader::new(&opening.repeat(100_000)).dag().unwrap_err();
            assert_eq!(problem.message, "this is nested more than 100 deep");
        }
    }
}
