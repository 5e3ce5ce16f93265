//! Text to an instruction.

use smallvec::SmallVec;

use super::draft::Draft;
use super::field::low_bits;
use super::form::{Content, Form, Piece, Presence, Slot};
use super::initials::Initials;
use super::inst::Inst;
use super::isa::Isa;
use super::notation::Notation;
use super::pair::{Pairing, SEPARATOR};
use super::plan::Plain;
use super::register_text::Usual;
use super::scanner::{Parsed, Reject, Scanner};

const WRONG_HALF: &str = "this opcode cannot be in this half of this pair (vopd-opcode)";

/// Why a form does not fit, and how far it got.
struct Failure {
    progress: usize,
    reject: Reject,
}

impl From<Reject> for Failure {
    fn from(reject: Reject) -> Self {
        Failure {
            progress: reject.at,
            reject,
        }
    }
}

/// The first word of an instruction.
struct Mnemonic<'a, 't> {
    word: &'t str,
    /// The length of the opcode's name in it.
    stem: usize,
    candidates: &'a [u32],
}

impl Isa {
    /// One instruction, with no label or comment.
    pub fn parse(&self, text: &str) -> Parsed<Inst<'_>> {
        self.parse_from(Scanner::new(text))
    }

    pub(super) fn parse_from(&self, start: Scanner<'_>) -> Parsed<Inst<'_>> {
        let read = |form, operands| self.read_form(form, operands, &start);
        let mnemonic = self.mnemonic_at(&start);
        // Forms that lack one of the line's keywords are tried only for their complaints.
        let keywords = match mnemonic.candidates {
            [_] => Initials::NONE,
            _ => Initials::of_keywords(start.rest_bytes()),
        };
        let fit = match self.first_fit(start, &mnemonic, keywords, read) {
            Err(_) if keywords != Initials::NONE => {
                self.first_fit(start, &mnemonic, Initials::NONE, read)
            }
            fit => fit,
        };
        fit.map_err(|failure| failure.reject)
    }

    #[inline(always)]
    fn mnemonic_at<'t>(&self, start: &Scanner<'t>) -> Mnemonic<'_, 't> {
        let starts_with_letter = start.peek().is_some_and(|byte| byte.is_ascii_alphabetic());
        let word = if starts_with_letter {
            start.peek_word()
        } else {
            ""
        };
        let (candidates, stem) = self.mnemonics.longest(word);
        Mnemonic {
            word,
            stem,
            candidates,
        }
    }

    #[inline]
    fn read_form<'a>(
        &'a self,
        form: &'a Form,
        operands: Scanner<'_>,
        start: &Scanner<'_>,
    ) -> Result<Inst<'a>, Failure> {
        match &form.pairing {
            Pairing::Alone => Attempt::new(form, operands).run(),
            Pairing::First(_) => self.read_pair(form, operands),
            Pairing::Second => Err(start.reject(WRONG_HALF).into()),
        }
    }

    /// Takes the first form that fits. If none does, the complaint is that of the form that got
    /// furthest, which is most likely the one that was meant.
    #[inline]
    fn first_fit<'a, 't, T>(
        &'a self,
        start: Scanner<'t>,
        &Mnemonic {
            word,
            stem,
            candidates,
        }: &Mnemonic<'_, '_>,
        keywords: Initials,
        read: impl Fn(&'a Form, Scanner<'t>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut best: Option<Failure> = None;
        let suffix = &word.as_bytes()[stem..];
        let forms = candidates
            .iter()
            .filter_map(|&candidate| self.form(candidate));
        for form in forms.filter(|form| form.plan.initials.includes(keywords) || form.is_half()) {
            let mut text = start;
            if !form.layout.is_empty() {
                text.skip(stem);
            } else if suffix.is_empty() || suffix.eq_ignore_ascii_case(form.suffix.as_bytes()) {
                text.skip(word.len());
            } else {
                continue;
            }
            match read(form, text) {
                Ok(fit) => return Ok(fit),
                Err(failure)
                    if best
                        .as_ref()
                        .is_some_and(|b| b.progress >= failure.progress) => {}
                Err(failure) => best = Some(failure),
            }
        }
        // A layout reads its own suffix: `MUL_INT24` is no `MUL` with a bad operand.
        let suffix = start.position() + stem..start.position() + word.len();
        let best = best.filter(|failure| !suffix.contains(&failure.reject.at));
        Err(best.unwrap_or_else(|| self.unknown_mnemonic(&start, word).into()))
    }

    /// `operands` is just past the mnemonic of `first`.
    fn read_pair<'a>(
        &'a self,
        first: &'a Form,
        operands: Scanner<'_>,
    ) -> Result<Inst<'a>, Failure> {
        let Some((own, start)) = operands.split(SEPARATOR) else {
            let message = "this is half of a pair; `::` and the other half are missing";
            return Err(operands.reject(message).into());
        };
        let first = Attempt::new(first, own).run()?;
        self.first_fit(
            start,
            &self.mnemonic_at(&start),
            Initials::NONE,
            |second, operands| {
                if !first.form.goes_before(second) {
                    return Err(start.reject(WRONG_HALF).into());
                }
                let second = Attempt::new(second, operands).run()?;
                first.join(second).map_err(|violation| Failure {
                    // Further than any one half gets. The longer encoding has the fewer rules to
                    // break, so its complaint is the one to act on.
                    progress: 2 * (start.position() + start.rest().len()) + 1 + first.form.words,
                    reject: start.reject(violation.to_string()),
                })
            },
        )
    }

    fn unknown_mnemonic(&self, at: &Scanner<'_>, word: &str) -> Reject {
        if word.is_empty() {
            return at.reject("expected an instruction");
        }
        at.reject(format!(
            "the spec has no instruction `{word}` for {}",
            self.target()
        ))
    }
}

struct Attempt<'a, 't> {
    text: Scanner<'t>,
    draft: Draft<'a>,
    /// Operands whose size depends on other fields: the size written, and where.
    counts: SmallVec<[(&'a Slot, u32, usize); 4]>,
    /// Values whose text can be judged only once the whole line is read, and where they start.
    dependents: SmallVec<[(&'a dyn Notation, Scanner<'t>); 2]>,
    /// Credit for having read the whole line, when it then proves illegal.
    understood: usize,
}

impl<'a, 't> Attempt<'a, 't> {
    fn new(form: &'a Form, text: Scanner<'t>) -> Self {
        Attempt {
            text,
            draft: Draft::new(form),
            counts: SmallVec::new(),
            dependents: SmallVec::new(),
            understood: 0,
        }
    }

    #[inline]
    fn run(mut self) -> Result<Inst<'a>, Failure> {
        match self.read() {
            Ok(inst) => Ok(inst),
            Err(reject) => Err(Failure {
                progress: reject.at + self.understood,
                reject,
            }),
        }
    }

    fn read(&mut self) -> Parsed<Inst<'a>> {
        let (form, start) = (self.draft.form, self.text);
        if form.layout.is_empty() {
            self.read_operands()?;
        } else {
            self.read_layout()?;
        }
        self.read_modifiers()?;
        self.understood = self.text.position() + 1;
        let inst = self.draft.finish();
        for &(slot, written, at) in &self.counts {
            let selection = slot
                .register()
                .and_then(|register| register.selection(slot, &inst));
            let wanted = selection.map_or(0, |selection| selection.count);
            let longest = slot
                .register()
                .and_then(|register| register.longest.as_ref());
            let longest = longest.map_or(0, |longest| longest.value(&inst) as u32);
            let fits = (wanted..=longest.max(wanted)).contains(&written);
            if !fits && (written != u32::MAX || wanted == 0) {
                let message = format!("this operand needs {wanted} register(s) (register-count)");
                return Err(Reject {
                    at,
                    message: message.into(),
                });
            }
        }
        for (notation, text) in &self.dependents {
            notation.confirm(*text, &inst)?;
        }
        inst.check()
            .map_err(|violation| start.reject(violation.to_string()))?;
        if !form.matches(&inst.words) {
            return Err(start.reject("this form cannot encode these operands (operand-class)"));
        }
        Ok(inst)
    }

    fn read_operands(&mut self) -> Parsed<()> {
        let shape = &*self.draft.form.shape;
        for (index, plain) in &shape.plan.operands {
            let usual = Usual::read(self.text.rest_bytes(), &shape.registers);
            if let (Some(usual), Some(plain)) = (&usual, plain)
                && self.take_plain(usual, plain)
            {
                self.eat_separator()?;
                continue;
            }
            let slot = &shape.slots[*index];
            if let (Some(usual), Some(register), Presence::Required) =
                (&usual, slot.register(), slot.presence)
            {
                let start = self.text.position();
                register.take_usual(slot, usual, &mut self.text, &mut self.draft)?;
                if register.has_varying_size() {
                    self.counts.push((slot, usual.written.count, start));
                }
                self.eat_separator()?;
                continue;
            }
            match slot.presence {
                Presence::Hidden => continue,
                Presence::Early if !self.read_slot(slot)? => continue,
                Presence::Early => {}
                Presence::Required => self.read_operand(slot)?,
                Presence::Optional | Presence::Quiet if slot.register().is_none() => {
                    if !self.read_slot(slot)? {
                        continue;
                    }
                }
                Presence::Optional | Presence::Quiet => {
                    let (text, draft) = (self.text, self.draft.clone());
                    if self.read_operand(slot).is_err() {
                        (self.text, self.draft) = (text, draft);
                        continue;
                    }
                }
            }
            self.eat_separator()?;
        }
        Ok(())
    }

    #[inline]
    fn take_plain(&mut self, usual: &Usual, plain: &Plain) -> bool {
        let is_taken = usual.is_bare()
            && usual.written.count == u32::from(plain.count)
            && self.draft.try_plain(plain, usual.written.selector);
        if is_taken {
            self.text.skip(usual.length);
        }
        is_taken
    }

    #[inline]
    fn eat_separator(&mut self) -> Parsed<()> {
        if self.text.eat(b',') && self.text.is_at_end() {
            return Err(self.text.reject("expected an operand after the comma"));
        }
        Ok(())
    }

    fn read_operand(&mut self, slot: &'a Slot) -> Parsed<()> {
        if self.read_slot(slot)? {
            return Ok(());
        }
        let is_short = self.text.is_at_end();
        Err(self.text.reject(if is_short {
            "too few operands"
        } else {
            "invalid operand"
        }))
    }

    /// Whether the text has this slot next.
    fn read_slot(&mut self, slot: &'a Slot) -> Parsed<bool> {
        let start = self.text;
        match &slot.content {
            Content::Register(register) => {
                let written = register.parse(slot, &mut self.text, &mut self.draft)?;
                if register.has_varying_size() {
                    self.counts.push((slot, written, start.position()));
                }
            }
            Content::Value(notation) => match notation.parse(&mut self.text, &mut self.draft)? {
                Some(value) => {
                    self.draft.set(&slot.field, value, &start)?;
                    if notation.depends_on_other_fields() {
                        self.dependents.push((&**notation, start));
                    }
                }
                None if notation.takes_label() => return self.read_branch(slot),
                None => return Ok(false),
            },
        }
        Ok(true)
    }

    fn read_branch(&mut self, slot: &Slot) -> Parsed<bool> {
        let (start, width) = (self.text, slot.field.width());
        let Some(distance) = self.text.branch_distance(self.draft.form.words)? else {
            return Ok(false);
        };
        if !matches!(distance >> (width - 1), 0 | -1) {
            return Err(start.reject("the label is too far away (offset-range)"));
        }
        self.draft
            .set(&slot.field, distance as u32 & low_bits(width), &start)?;
        Ok(true)
    }

    /// In any order, but each only once.
    fn read_modifiers(&mut self) -> Parsed<()> {
        let shape = &*self.draft.form.shape;
        if self.text.is_at_end() && !shape.plan.has_required_modifier {
            return Ok(());
        }
        let mut unseen: SmallVec<[(usize, Initials); 16]> =
            SmallVec::from_slice(&shape.plan.modifiers);
        'text: while !self.text.is_at_end() {
            let next = Initials::of(self.text.rest_bytes());
            for (index, initials) in &mut unseen {
                if initials.meets(next) && self.read_slot(&shape.slots[*index])? {
                    *initials = Initials::NONE;
                    self.eat_separator()?;
                    continue 'text;
                }
            }
            return Err(self
                .text
                .reject("unexpected operand, or a modifier that is repeated or not allowed here"));
        }
        if !shape.plan.has_required_modifier {
            return Ok(());
        }
        let left = unseen
            .iter()
            .filter(|(_, initials)| *initials != Initials::NONE);
        let mut left = left.map(|(index, _)| &shape.slots[*index]);
        match left.find(|slot| slot.presence == Presence::Required) {
            Some(slot) => Err(self.text.reject(format!("`{}` is missing", slot.name))),
            None => Ok(()),
        }
    }

    fn read_layout(&mut self) -> Parsed<()> {
        let form = self.draft.form;
        for piece in &form.layout {
            match piece {
                // llc ends some lines with a comma, which people leave out.
                Piece::Text(text) if self.text.is_at_end() && text.trim() == "," => {}
                Piece::Text(text) if self.text.eat_phrase(text) => {}
                Piece::Text(text) => {
                    return Err(self.text.reject(format!("expected `{}`", text.trim())));
                }
                Piece::Slot(index) => {
                    let slot = &form.slots[*index];
                    if slot.presence == Presence::Required {
                        self.read_operand(slot)?;
                    } else if !self.read_slot(slot)? {
                        self.draft.set(&slot.field, slot.default, &self.text)?;
                    }
                }
            }
        }
        Ok(())
    }
}
