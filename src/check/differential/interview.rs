//! What the oracle has said in one batch. Nothing is asked twice.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::naming::family;
use super::symptom::read;
use crate::codec::{Detail, Form, Inst, Isa, MAIN_CLAUSE, Slot, Words};
use crate::finding::Input;
use crate::oracle::{Answer, Oracle, Reply, Request};
use crate::spec::Name;

/// Forms are sampled at this stride, which is prime, since neighbours in the spec are alike.
const STRIDE: usize = 61;

type Fields = Rc<[(Name, Words)]>;

pub struct Interview<'a> {
    pub isa: &'a Isa,
    pub oracle: &'a Oracle,
    replies: FxHashMap<Input, Reply>,
    /// By the name of a form.
    fields: RefCell<FxHashMap<Name, Fields>>,
    /// By the name of a family.
    families: RefCell<FxHashMap<&'a str, Rc<[Inst<'a>]>>>,
}

impl<'a> Interview<'a> {
    pub fn new(isa: &'a Isa, oracle: &'a Oracle) -> Self {
        Interview {
            isa,
            oracle,
            replies: FxHashMap::default(),
            fields: RefCell::default(),
            families: RefCell::default(),
        }
    }

    /// Asks, in two calls, all that is needed to judge these inputs: each of them, the other
    /// spelling of those that are legal, and the text that the oracle gives for any bytes.
    pub fn ask_about<'i>(&mut self, inputs: impl IntoIterator<Item = &'i Input>) -> Result<()> {
        let is_text = |input: &&Input| matches!(input, Input::Text(_));
        let (mut texts, mut blocks): (Vec<&Input>, Vec<&Input>) =
            inputs.into_iter().partition(is_text);
        let encode = |input: &&Input| Some(Input::Bytes(read(self.isa, input)?.bytes()));
        // A known hang must be judged without a call, since the time may be up.
        let hangs = self.oracle.hangs(self.isa.target());
        let is_answered =
            |input: &&&Input| hangs.is_empty() || !hangs.contains(&Request::from(**input));
        let encoded: Vec<Input> = texts
            .iter()
            .filter(is_answered)
            .filter_map(encode)
            .collect();
        blocks.extend(&encoded);
        self.ask(&blocks)?;
        let printed = blocks.iter().filter_map(|block| match self.reply(block) {
            Reply::Refused(_) => self.own_text(block),
            _ => Some(Input::Text(self.answer(block)?.text.clone())),
        });
        let printed: Vec<Input> = printed.collect();
        texts.extend(&printed);
        self.ask(&texts)
    }

    /// The spec's text for legal bytes, if that says all that they do.
    pub fn own_text(&self, block: &Input) -> Option<Input> {
        let Input::Bytes(bytes) = block else {
            return None;
        };
        let inst = self.isa.decode_in(MAIN_CLAUSE, bytes).ok()?;
        inst.ignored_bits()
            .is_none()
            .then(|| Input::Text(inst.to_string()))
    }

    pub fn reply(&self, input: &Input) -> &Reply {
        &self.replies[input]
    }

    pub fn answer(&self, input: &Input) -> Option<&Answer> {
        match self.reply(input) {
            Reply::Accepted(answer) | Reply::SoftFail(answer) => Some(answer),
            _ => None,
        }
    }

    pub fn hangs_on(&self, input: &Input) -> bool {
        *self.reply(input) == Reply::TimedOut
    }

    /// A tool that takes a word for a symbol does not know the word.
    pub fn is_refused(&self, input: &Input) -> bool {
        matches!(self.reply(input), Reply::Refused(_))
            || self.answer(input).is_some_and(|answer| answer.has_fixup)
    }

    pub fn details(&self, inst: &Inst<'a>) -> Vec<Detail<'a>> {
        let fields = inst
            .halves()
            .flat_map(|half| self.fields(half.form).to_vec());
        match inst.ignored_bits() {
            Some(_) => inst.details(&fields.collect::<Vec<_>>()),
            None => inst.details(&[]),
        }
    }

    /// The named fields of its format, narrowest first.
    fn fields(&self, form: &Form) -> Fields {
        let list = || {
            let mut fields = self.isa.named_fields(form).unwrap_or_default();
            fields.sort_by_key(|(_, mask)| mask.iter().map(|word| word.count_ones()).sum::<u32>());
            fields.into()
        };
        let mut known = self.fields.borrow_mut();
        known.entry(form.name.clone()).or_insert_with(list).clone()
    }

    /// The format's name for the bits of a slot, or else the opcode's.
    pub fn field_of(&self, form: &Form, slot: &Slot) -> String {
        let mut mask = Words::default();
        slot.field.mark(&mut mask);
        let fields = self.fields(form);
        let is_inside = |field: &Words| {
            *field != Words::default()
                && field.iter().zip(&mask).all(|(bits, own)| bits & !own == 0)
        };
        let widest = fields.iter().rfind(|(_, field)| is_inside(field));
        let named = widest.filter(|_| slot.register().is_some());
        named
            .map_or(form.name_of(slot), |(name, _)| name)
            .to_string()
    }

    /// The plain instruction of each form of its opcode, the simplest first.
    pub fn plain_forms(&self, inst: &Inst<'a>) -> impl Iterator<Item = Inst<'a>> + use<'a> {
        let (forms, opcode) = (
            self.isa.forms_named(&inst.form.opcode.mnemonic).0,
            inst.opcode(),
        );
        let forms = forms.filter(move |form| form.opcode.id == opcode && !form.is_half());
        let mut plain: Vec<Inst<'a>> = forms.filter_map(|form| form.plain(None)).collect();
        plain.sort_by_key(|inst| inst.form.words);
        plain.into_iter()
    }

    /// The plain instructions of its family that do something. Any first few are a fair sample.
    pub fn family_of(&self, form: &'a Form) -> Rc<[Inst<'a>]> {
        let list = || {
            let is_member =
                |it: &&Form| family(it) == family(form) && !it.is_half() && !it.is_vector_nop();
            let forms: Vec<&Form> = self.isa.forms().filter(is_member).collect();
            let spread = (0..STRIDE).flat_map(|first| forms.iter().skip(first).step_by(STRIDE));
            spread.filter_map(|form| form.plain(None)).collect()
        };
        let mut known = self.families.borrow_mut();
        known.entry(family(form)).or_insert_with(list).clone()
    }

    /// A form of the opcode with this mnemonic, which may have the suffix of any form.
    pub fn form_called(&self, mnemonic: &str) -> Option<&'a Form> {
        let (mut forms, stem) = self.isa.forms_named(mnemonic);
        let is_suffix = |word: &str| matches!(word, "" | "e32" | "e64" | "e96" | "dpp" | "sdwa");
        forms
            .next()
            .filter(|_| mnemonic[stem..].split('_').all(is_suffix))
    }

    fn ask(&mut self, inputs: &[&Input]) -> Result<()> {
        let mut seen = FxHashSet::default();
        let mut new = inputs.to_vec();
        new.retain(|input| !self.replies.contains_key(*input) && seen.insert(*input));
        if new.is_empty() {
            return Ok(());
        }
        let requests: Vec<Request> = new.iter().copied().map(Request::from).collect();
        let replies = self.oracle.ask(self.isa.target(), &requests)?;
        self.replies.extend(new.into_iter().cloned().zip(replies));
        Ok(())
    }
}

impl From<&Input> for Request {
    fn from(input: &Input) -> Request {
        match input {
            Input::Text(text) => Request::Assemble(text.clone()),
            Input::Bytes(bytes) => Request::Disassemble(bytes.clone()),
        }
    }
}
