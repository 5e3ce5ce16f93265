//! Integer expressions in assembly, with the GNU assembler's operators and precedence.

use super::scanner::{Number, Parsed, Scanner};
use super::symbols::{Base, Value, View};

const DEEPEST: u32 = 100;

/// Each with its precedence. `&` binds tighter than `+`, unlike in C.
const OPERATORS: [(&str, u8); 10] = [
    ("*", 3),
    ("/", 3),
    ("%", 3),
    ("<<", 3),
    (">>", 3),
    ("&", 2),
    ("|", 2),
    ("^", 2),
    ("+", 1),
    ("-", 1),
];

#[inline]
pub fn starts_operator(byte: u8) -> bool {
    matches!(
        byte,
        b'*' | b'/' | b'%' | b'<' | b'>' | b'&' | b'|' | b'^' | b'+' | b'-'
    )
}

/// `None`, with nothing consumed, if no expression comes next.
pub fn evaluate(text: &mut Scanner<'_>, view: &View<'_>) -> Parsed<Option<Value>> {
    let mut ahead = *text;
    let value = Evaluator { view, depth: 0 }.binary(&mut ahead, 0)?;
    if value.is_some() {
        *text = ahead;
    }
    Ok(value)
}

#[derive(Clone, Copy)]
struct Evaluator<'v> {
    view: &'v View<'v>,
    depth: u32,
}

impl Evaluator<'_> {
    /// Stops before an operator that no operand follows, such as the closing bar of `|2|`.
    fn binary(self, text: &mut Scanner<'_>, above: u8) -> Parsed<Option<Value>> {
        let Some(mut left) = self.unary(text)? else {
            return Ok(None);
        };
        while let Some(&(operator, precedence)) = OPERATORS
            .iter()
            .find(|(sign, precedence)| *precedence > above && text.rest().starts_with(sign))
        {
            let mut ahead = *text;
            ahead.skip(operator.len());
            let Some(right) = self.binary(&mut ahead, precedence)? else {
                break;
            };
            left = apply(operator, left, right).map_err(|why| text.reject(why))?;
            *text = ahead;
        }
        Ok(Some(left))
    }

    fn unary(mut self, text: &mut Scanner<'_>) -> Parsed<Option<Value>> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(text.reject(format!("an expression nests at most {DEEPEST} deep")));
        }
        let start = *text;
        let (operator, left) = match text.peek() {
            Some(b'-') => ("-", 0),
            Some(b'+') => ("+", 0),
            Some(b'~') => ("^", -1),
            Some(b'(') => {
                text.skip(1);
                return Ok(self.binary(text, 0)?.filter(|_| text.eat(b')')));
            }
            Some(b'0'..=b'9') => return self.numeral(text),
            _ => return self.symbol(text),
        };
        text.skip(1);
        let applied = |right| apply(operator, Value::new(left, Base::Constant), right);
        let value = self.unary(text)?.map(applied).transpose();
        value.map_err(|why| start.reject(why))
    }

    fn numeral(self, text: &mut Scanner<'_>) -> Parsed<Option<Value>> {
        let (start, word) = (*text, text.peek_word());
        let label = word.strip_suffix(['b', 'f']);
        if let Some(digits) = label.filter(|label| label.bytes().all(|b| b.is_ascii_digit())) {
            text.skip(word.len());
            let value = self.view.numbered(digits, word.ends_with('f'));
            return self.checked(value, word, &start);
        }
        Ok(match text.plain_number()? {
            Some(Number::Integer(number)) => Some(Value::new(number, Base::Constant)),
            _ => None,
        })
    }

    fn symbol(self, text: &mut Scanner<'_>) -> Parsed<Option<Value>> {
        let (start, name) = (*text, text.symbol());
        if name.is_empty() {
            return Ok(None);
        }
        if text.peek() == Some(b'@') {
            let specifier = text.peek_while(|byte| byte.is_ascii_alphanumeric() || byte == b'@');
            if !is_relocation_specifier(specifier) {
                return Err(text.reject(format!("unknown relocation `{specifier}`")));
            }
            text.skip(specifier.len());
            return self.checked(Some(Value::LINKER), name, &start);
        }
        self.checked(self.view.named(name), name, &start)
    }

    fn checked(self, value: Option<Value>, name: &str, at: &Scanner<'_>) -> Parsed<Option<Value>> {
        if !self.view.allows_addresses() {
            return Ok(value.filter(|value| value.base == Base::Constant));
        }
        let unknown = || format!("`{name}` is no register of this target, and is not defined");
        value.map(Some).ok_or_else(|| at.reject(unknown()))
    }
}

fn is_relocation_specifier(specifier: &str) -> bool {
    let specifier = specifier.to_ascii_lowercase();
    match specifier
        .strip_suffix("@lo")
        .or(specifier.strip_suffix("@hi"))
    {
        Some(kind) => matches!(kind, "@abs32" | "@rel32" | "@gotpcrel32"),
        None => matches!(&*specifier, "@abs64" | "@rel64" | "@gotpcrel"),
    }
}

fn apply(operator: &str, left: Value, right: Value) -> Result<Value, &'static str> {
    use Base::{Constant, Distance, Linker, Pending, Section};
    let base = match (left.base, operator, right.base) {
        (Pending, ..) | (.., Pending) => return Ok(Value::PENDING),
        (Constant, _, Constant) => Constant,
        (Constant | Distance, _, Constant | Distance) => Distance,
        (Section(a), "-", Section(b)) if a == b => Distance,
        (Section(_) | Linker, "-", Section(_)) => Linker,
        (address, "+" | "-", Constant | Distance) | (Constant | Distance, "+", address) => address,
        _ => return Err("an address can only be added to or subtracted"),
    };
    let (a, b) = (left.number, right.number);
    let number = match operator {
        "/" | "%" if b == 0 => return Err("division by zero"),
        "<<" | ">>" if !(0..64).contains(&b) => return Err("a shift is by 0 to 63"),
        "*" => a.wrapping_mul(b),
        "/" => a.wrapping_div(b),
        "%" => a.wrapping_rem(b),
        "<<" => a << b,
        ">>" => (a as u64 >> b) as i64,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "+" => a.wrapping_add(b),
        _ => a.wrapping_sub(b),
    };
    Ok(Value::new(number, base))
}

impl Scanner<'_> {
    /// An expression over labels, for a literal. It is 0 where a linker must fill it in.
    pub fn address(&mut self) -> Parsed<Option<i64>> {
        let value = self.late_value()?;
        Ok(value.map(|value| if value.is_number() { value.number } else { 0 }))
    }

    /// The distance in words to a label, from the end of an instruction of `words` words.
    pub fn branch_distance(&mut self, words: usize) -> Parsed<Option<i64>> {
        let start = *self;
        let (Some(target), Some(view)) = (self.late_value()?, self.view()) else {
            return Ok(None);
        };
        let bytes = target.number.wrapping_sub(view.here.number);
        match target.base {
            Base::Pending => Ok(Some(0)),
            base if base != view.here.base || base == Base::Linker => {
                Err(start.reject("a branch must go to a label in its own section"))
            }
            _ if bytes % 4 != 0 => Err(start.reject("the label is not on a word")),
            _ => {
                view.used.set(None);
                Ok(Some(bytes / 4 - words as i64))
            }
        }
    }

    /// The place of a label in its section, which is where R600 code finds its tables.
    pub fn section_offset(&mut self) -> Parsed<u32> {
        let start = *self;
        let misplaced = || start.reject("expected a label in this file's code");
        let view = self.view().filter(|view| view.allows_addresses());
        let view = view.ok_or_else(misplaced)?;
        let value = evaluate(self, view)?.ok_or_else(misplaced)?;
        match value.base {
            Base::Pending => {
                let used = (Base::Pending, start.position(), self.position());
                view.used.set(Some(used));
                Ok(0)
            }
            Base::Section(_) => u32::try_from(value.number).map_err(|_| misplaced()),
            _ => Err(misplaced()),
        }
    }

    fn late_value(&mut self) -> Parsed<Option<Value>> {
        let Some(view) = self.view().filter(|view| view.allows_addresses()) else {
            return Ok(None);
        };
        let start = *self;
        let Some(value) = evaluate(self, view)? else {
            return Ok(None);
        };
        let before = view
            .used
            .replace(Some((value.base, start.position(), self.position())));
        if before.is_some_and(|(_, at, _)| at != start.position()) {
            return Err(start.reject("an instruction has only one literal (literal-count)"));
        }
        Ok(Some(value))
    }
}
