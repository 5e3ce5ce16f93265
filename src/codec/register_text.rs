//! Registers and constants as text, in both directions.

use super::constant_text::Encoded;
use super::draft::Draft;
use super::field::Field;
use super::form::Slot;
use super::inst::Inst;
use super::legality::Violation;
use super::print::push_decimal;
use super::register_slot::{HALF_BIT, Half, RegisterSlot, Selection, is_set, is_vector};
use super::registers::{LONGEST_TUPLE, Meaning, RegisterFile, Registers};
use super::scanner::{Number, Parsed, Scanner, small_decimal};

/// Registers as they are written, before the slot has had its say.
pub struct Written {
    pub selector: u32,
    /// 0 for what has any size.
    pub count: u32,
    pub is_high: Option<bool>,
}

/// Registers in a usual spelling, such as `v3`, `s[4:7]` or `-|v3.h|`, that are a whole operand.
/// [`RegisterSlot::parse`] reads them the same, but more slowly.
pub struct Usual {
    pub written: Written,
    neg: bool,
    abs: bool,
    /// Of the text.
    pub length: usize,
}

impl Usual {
    #[inline(always)]
    pub fn read(text: &[u8], registers: &Registers) -> Option<Usual> {
        let (neg, rest) = without_prefix(text, b'-');
        let (abs, rest) = without_prefix(rest, b'|');
        let (written, mut rest) = leading_register(rest, registers)?;
        if abs {
            rest = rest.strip_prefix(b"|")?;
        }
        let is_whole = matches!(rest, [] | [b' '] | [b',', ..] | [b' ', b'a'..=b'z', ..]);
        is_whole.then(|| Usual {
            written,
            neg,
            abs,
            length: text.len() - rest.len(),
        })
    }

    #[inline]
    pub fn is_bare(&self) -> bool {
        !self.neg && !self.abs && self.written.is_high.is_none()
    }
}

impl RegisterFile {
    /// `v3` or `v[4:7]`.
    #[inline]
    pub fn print(&self, index: u16, count: u32, out: &mut String) {
        out.push_str(&self.prefix);
        if count == 1 {
            return push_decimal(out, index.into());
        }
        out.push('[');
        push_decimal(out, index.into());
        out.push(':');
        push_decimal(out, i64::from(index) + i64::from(count) - 1);
        out.push(']');
    }
}

impl RegisterSlot {
    pub fn print(&self, slot: &Slot, inst: &Inst<'_>, out: &mut String) {
        let Some(selection) = self.selection(slot, inst) else {
            return out.push_str("off");
        };
        let words = &inst.words;
        let (neg, abs) = (is_set(&self.neg, words), is_set(&self.abs, words));
        let sext = is_set(&self.sext, words);
        if !(neg || abs || sext) {
            return self.print_bare(selection, inst, out);
        }
        let meaning = inst.form.registers.selector(selection.selector).meaning;
        let is_register = matches!(meaning, Meaning::InFile { .. } | Meaning::Named(_));
        // `-1` would read back as another constant.
        let (open, close) = match (neg, abs) {
            (true, false) if is_register => ("-", ""),
            (true, false) => ("neg(", ")"),
            (true, true) => ("-|", "|"),
            (false, true) => ("|", "|"),
            (false, false) => ("", ""),
        };
        if sext {
            out.push_str("sext(");
        }
        out.push_str(open);
        self.print_bare(selection, inst, out);
        out.push_str(close);
        if sext {
            out.push(')');
        }
    }

    fn print_bare(&self, selection: Selection, inst: &Inst<'_>, out: &mut String) {
        let registers = &*inst.form.registers;
        let Selection {
            selector,
            count,
            is_high,
        } = selection;
        match registers.selector(selector).meaning {
            Meaning::Reserved => out.push_str("/*reserved*/"),
            Meaning::InFile { file, index } => {
                if count > LONGEST_TUPLE || !registers.tuples(count).print(selector, 0, out) {
                    registers.files[file as usize].print(index, count, out);
                }
                if self.half != Half::Whole
                    && is_vector(selector)
                    && (is_high && self.half == Half::InSelector
                        || self.shows_half.as_ref().is_some_and(|f| f.value(inst) != 0))
                {
                    out.push_str(if is_high { ".h" } else { ".l" });
                }
            }
            Meaning::Named(index) => out.push_str(registers.name(index, count)),
            Meaning::Integer(value) => push_decimal(out, value.into()),
            Meaning::Float(index) => {
                let float = &registers.floats[index as usize];
                let is_wide = self.constant_type.bits == 64;
                out.push_str(if is_wide {
                    &float.wide_text
                } else {
                    &float.text
                });
            }
            Meaning::Literal { words } => self.print_literal(words, inst, out),
        }
    }

    pub fn parse(&self, slot: &Slot, text: &mut Scanner<'_>, draft: &mut Draft<'_>) -> Parsed<u32> {
        let start = *text;
        if text.eat_phrase("off") {
            if let Some(selector) = self.off_alias {
                return draft.set(&slot.field, selector, &start).map(|()| u32::MAX);
            }
            match (&self.enable, self.off) {
                (Some(bit), _) => draft.set(bit, 0, &start)?,
                (None, Some(selector)) => draft.set(&slot.field, selector, &start)?,
                (None, None) if self.count.as_constant().is_none_or(|count| count == 0) => {}
                (None, None) => return Err(start.reject(Violation::OPERAND_CLASS.to_string())),
            }
            return Ok(0);
        }
        let sext = text.eat_keyword("sext", b'(');
        let neg_call = text.eat_keyword("neg", b'(');
        let mut neg = neg_call
            || text.peek() == Some(b'-') && { *text }.number()?.is_none() && text.eat(b'-');
        let abs_call = text.eat_keyword("abs", b'(');
        let bars = !abs_call && text.eat(b'|');
        let mut abs = abs_call || bars;
        let written = if (neg || abs)
            && let Some(number) = self.fold_signs(text, neg, abs)?
        {
            (neg, abs) = (false, false);
            let encoded = self.encode_number(number, &draft.form.registers);
            constant(encoded.map_err(|why| start.reject(why))?, draft, &start)?
        } else {
            self.parse_bare(text, draft)?
        };
        for (is_open, sign) in [
            (bars, b'|'),
            (abs_call, b')'),
            (neg_call, b')'),
            (sext, b')'),
        ] {
            if is_open {
                text.expect(sign)?;
            }
        }
        self.set_modifiers([neg, abs, sext], draft, &start, text)?;
        self.place(slot, &written, draft, &start)?;
        Ok(if written.count == 0 {
            u32::MAX
        } else {
            written.count
        })
    }

    /// For the `usual` operand that `text` starts with.
    #[inline]
    pub fn take_usual(
        &self,
        slot: &Slot,
        usual: &Usual,
        text: &mut Scanner<'_>,
        draft: &mut Draft<'_>,
    ) -> Parsed<()> {
        let start = *text;
        text.skip(usual.length);
        self.set_modifiers([usual.neg, usual.abs, false], draft, &start, text)?;
        self.place(slot, &usual.written, draft, &start)
    }

    /// A contradiction is blamed on the `end`: the operand was understood, which makes this form's
    /// complaint the best.
    #[inline(always)]
    fn set_modifiers(
        &self,
        [neg, abs, sext]: [bool; 3],
        draft: &mut Draft<'_>,
        start: &Scanner<'_>,
        end: &Scanner<'_>,
    ) -> Parsed<()> {
        let mut set = |is_given: bool, bit: &Option<Field>, complaint: &'static str| match bit {
            _ if !is_given => Ok(()),
            Some(bit) => draft.set(bit, 1, end),
            None => Err(start.reject(complaint)),
        };
        set(neg, &self.neg, "this operand cannot be negated")?;
        set(abs, &self.abs, "this operand cannot take `abs`")?;
        set(sext, &self.sext, "this operand cannot take `sext`")
    }

    fn place(
        &self,
        slot: &Slot,
        written: &Written,
        draft: &mut Draft<'_>,
        at: &Scanner<'_>,
    ) -> Parsed<()> {
        let mut selector = written.selector;
        let registers = &draft.form.registers;
        if !self.kinds.contains(registers.selector(selector).kind) || self.off == Some(selector) {
            return Err(at.reject("this kind of operand is not allowed here (operand-class)"));
        }
        let wanted = self
            .count
            .as_constant()
            .filter(|_| !self.has_varying_size());
        if written.count != 0 && wanted.is_some_and(|wanted| wanted != i64::from(written.count)) {
            return Err(at.reject("wrong number of registers for this operand (register-count)"));
        }
        if let Err(violation) = self.check(registers, selector, written.count.max(1)) {
            return Err(at.reject(violation.to_string()));
        }
        match (&self.half, written.is_high) {
            (half, Some(_)) if *half == Half::Whole || self.shows_half.is_none() => {
                return Err(at.reject("this operand takes no `.l` or `.h`"));
            }
            (Half::InField(bit), Some(is_high)) => draft.set(bit, is_high.into(), at)?,
            (Half::InSelector, _) if is_vector(selector) && selector & HALF_BIT != 0 => {
                return Err(at.reject("a 16-bit operand of this form reaches only v127"));
            }
            (Half::InSelector, Some(true)) => selector |= HALF_BIT,
            _ => {}
        }
        if let Some(bit) = &self.enable {
            draft.set(bit, 1, at)?;
        }
        draft.set(&slot.field, selector, at)
    }

    fn parse_bare(&self, text: &mut Scanner<'_>, draft: &mut Draft<'_>) -> Parsed<Written> {
        let (start, registers) = (*text, &*draft.form.registers);
        if let Some((written, rest @ [b'|' | b')', ..])) =
            leading_register(text.rest_bytes(), registers)
        {
            text.skip(text.rest_bytes().len() - rest.len());
            return Ok(written);
        }
        let encoded = if let Some(number) = text.number()? {
            self.encode_number(number, registers)
                .map_err(|why| start.reject(why))?
        } else if let Some(written) = parse_register(text, registers)? {
            return Ok(written);
        } else if text.eat_keyword("lit", b'(') {
            self.parse_forced_literal(1, text, registers)?
        } else if text.eat_keyword("lit64", b'(') {
            self.parse_forced_literal(2, text, registers)?
        } else if let Some(address) = text.address()? {
            self.encode_address(address, registers)
                .map_err(|why| start.reject(why))?
        } else if text.is_at_end() {
            return Err(start.reject("too few operands"));
        } else {
            return Err(start.reject("expected a register or a constant"));
        };
        constant(encoded, draft, &start)
    }

    /// The number that comes next with its sign changed, if this operand folds signs.
    fn fold_signs(&self, text: &mut Scanner<'_>, neg: bool, abs: bool) -> Parsed<Option<Number>> {
        let mut ahead = *text;
        let number = ahead.number()?;
        let folded = number.and_then(|number| self.constant_type.with_signs(number, neg, abs));
        Ok(folded.inspect(|_| *text = ahead))
    }
}

fn constant(encoded: Encoded, draft: &mut Draft<'_>, at: &Scanner<'_>) -> Parsed<Written> {
    let (selector, literal) = encoded;
    if let Some((value, words)) = literal {
        draft.set_literal(value, words, at)?;
    }
    Ok(Written {
        selector,
        count: 0,
        is_high: None,
    })
}

#[inline(always)]
fn without_prefix(text: &[u8], sign: u8) -> (bool, &[u8]) {
    match text {
        [first, rest @ ..] if *first == sign => (true, rest),
        _ => (false, text),
    }
}

/// `v3`, `v3.h` or `s[4:7]`, and what follows it. [`parse_register`] reads them the same.
#[inline(always)]
fn leading_register<'t>(text: &'t [u8], registers: &Registers) -> Option<(Written, &'t [u8])> {
    let (&letter, rest) = text.split_first()?;
    let &(base, count) = registers.files_by_letter.get(usize::from(letter))?;
    let (first, last, rest) = match rest {
        [b'[', rest @ ..] => {
            let (first, rest) = small_decimal(rest)?;
            let (last, rest) = small_decimal(rest.strip_prefix(b":")?)?;
            (first, last, rest.strip_prefix(b"]")?)
        }
        _ => small_decimal(rest).map(|(index, rest)| (index, index, rest))?,
    };
    let selector = u32::from(base) + first;
    let (is_high, rest) = match rest {
        [b'.', half @ (b'l' | b'h'), rest @ ..] if is_vector(selector) => {
            (Some(*half == b'h'), rest)
        }
        rest => (None, rest),
    };
    let written = || Written {
        selector,
        count: last - first + 1,
        is_high,
    };
    (first <= last && last < count.into()).then(|| (written(), rest))
}

/// `v3`, `v3.h`, `s[4:7]`, `v[2]`, `vcc` or `[s4,s5]`.
pub fn parse_register(text: &mut Scanner<'_>, registers: &Registers) -> Parsed<Option<Written>> {
    if text.peek() == Some(b'[') {
        return parse_list(text, registers).map(Some);
    }
    let (start, word) = (*text, text.peek_word());
    let digits = word
        .bytes()
        .position(|byte| byte.is_ascii_digit())
        .unwrap_or(word.len());
    let (prefix, digits) = word.split_at(digits);
    let Some(file) = registers.files.iter().find(|file| file.is_called(prefix)) else {
        let named = registers.named(word).inspect(|_| text.skip(word.len()));
        return Ok(named.map(|(selector, count)| Written {
            selector,
            count,
            is_high: None,
        }));
    };
    text.skip(word.len());
    let (first, last) = if digits.is_empty() && text.eat(b'[') {
        let first = text.integer()?;
        let last = if text.eat(b':') {
            text.integer()?
        } else {
            first
        };
        text.expect(b']')?;
        (first, last)
    } else if let Ok(index) = digits.parse() {
        (index, index)
    } else {
        *text = start;
        return Ok(None);
    };
    if first < 0 || last < first || first >= file.count.into() || last >= file.reach.into() {
        return Err(start.reject(Violation::REGISTER_RANGE.to_string()));
    }
    let is_high = match text.peek() {
        Some(b'.') if is_vector(file.first) && text.eat_phrase(".l") => Some(false),
        Some(b'.') if is_vector(file.first) && text.eat_phrase(".h") => Some(true),
        _ => None,
    };
    Ok(Some(Written {
        selector: file.first + first as u32,
        count: (last - first + 1) as u32,
        is_high,
    }))
}

fn parse_list(text: &mut Scanner<'_>, registers: &Registers) -> Parsed<Written> {
    text.expect(b'[')?;
    let mut list = Written {
        selector: 0,
        count: 0,
        is_high: None,
    };
    loop {
        let start = *text;
        let item = if text.peek() == Some(b'[') {
            None
        } else {
            parse_register(text, registers)?
        };
        match item {
            Some(
                item @ Written {
                    count: 1,
                    is_high: None,
                    ..
                },
            ) if list.count == 0 || item.selector == list.selector + list.count => {
                list.selector = item.selector - list.count;
                list.count += 1;
            }
            _ => return Err(start.reject("expected the next single register of the list")),
        }
        if !text.eat(b',') {
            text.expect(b']')?;
            return Ok(list);
        }
    }
}
