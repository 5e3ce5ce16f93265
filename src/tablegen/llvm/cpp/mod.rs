//! As much of C++ as it takes to find a passage, to tell whether it has changed, and to read the
//! integer arithmetic in a short hook.

mod declarations;
mod syntax;

use sha2::{Digest, Sha256};

pub use declarations::Declarations;
pub use syntax::{Call, Expression, Integer, Statement};

const OPERATORS: [&str; 12] = [
    "->", "::", "&&", "||", "==", "!=", "<=", ">=", "<<", ">>", "++", "--",
];

/// Without blanks and comments, so that reformatting changes nothing.
pub fn tokens(code: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), code.trim_start());
    while let Some(first) = rest.chars().next() {
        let through = |end: &str| {
            rest[2..]
                .find(end)
                .map_or(rest.len(), |at| 2 + at + end.len())
        };
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let (length, is_comment) = match (first, rest.get(..2)) {
            (_, Some("//")) => (through("\n"), true),
            (_, Some("/*")) => (through("*/"), true),
            (_, Some(pair)) if OPERATORS.contains(&pair) => (2, false),
            ('"' | '\'', _) => (quoted_length(rest, first), false),
            _ if is_word(first) => (rest.find(|c| !is_word(c)).unwrap_or(rest.len()), false),
            _ => (first.len_utf8(), false),
        };
        tokens.extend((!is_comment).then_some(&rest[..length]));
        rest = rest[length..].trim_start();
    }
    tokens
}

fn quoted_length(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    let end = text[1..].find(|c| {
        let is_end = !is_escaped && (c == quote || c == '\n');
        is_escaped = !is_escaped && c == '\\';
        is_end
    });
    end.map_or(text.len(), |at| at + 2)
}

pub fn hash(tokens: &[&str]) -> String {
    hex::encode(&Sha256::digest(tokens.join(" "))[..8])
}

/// What follows the first `start`.
pub fn after<'a, 'b>(code: &'a [&'b str], start: &[&str]) -> Option<&'a [&'b str]> {
    let at = (0..code.len()).find(|&at| code[at..].starts_with(start))?;
    Some(&code[at + start.len()..])
}

/// What follows `start`, to the end of its `case` or of its function's body.
pub fn passage<'a, 'b>(code: &'a [&'b str], start: &[&str]) -> Option<&'a [&'b str]> {
    let (code, is_case) = (after(code, start)?, start.first() == Some(&"case"));
    let (mut depth, mut previous) = (0, "");
    let end = code.iter().position(|&token| {
        depth += i32::from(token == "{") - i32::from(token == "}");
        let is_next_label = matches!((previous, token), (";" | "}", "case" | "default"));
        previous = token;
        match is_case {
            true => depth < 0 || depth == 0 && is_next_label,
            false => depth == 0 && token == "}",
        }
    })?;
    Some(&code[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_hides_only_itself() {
        let code = "a /* http://b */ - -c; // d\n f(\"\\\" // e\", '\"'); g--";
        assert_eq!(
            tokens(code).join(" "),
            "a - - c ; f ( \"\\\" // e\" , '\"' ) ; g --"
        );
    }

    #[test]
    fn a_passage_is_a_whole_case_or_function() {
        let code = tokens(
            "int f(int x) {\n switch (x) {\n case A: if (x) break; // no\n  g(); break;\n\
             case B: { h(); break; }\n case C: k(); } }\nint other() { m(); }",
        );
        let text = |start| passage(&code, &tokens(start)).map(|found| found.concat());
        assert_eq!(text("case A:").unwrap(), "if(x)break;g();break;");
        assert_eq!(text("case B:").unwrap(), "{h();break;}");
        assert_eq!(text("case C:").unwrap(), "k();");
        assert_eq!(text("other(").unwrap(), "){m();");
        assert!(text("f(").unwrap().ends_with("k();}"));
        assert_eq!(text("case D:"), None);
    }
}
