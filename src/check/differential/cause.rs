//! Names the cause of a legal input's symptom, once the input is as plain as it can be.
//!
//! A key holds the symptom, the family of formats, the fields that differ and the details that the
//! input could not lose. It leaves out the opcode, the target, the oracle, and whether assembler or
//! disassembler showed it: one wrong table spoils many of each.

use std::collections::BTreeSet;

use super::constant::{Constant, INLINE_FLOAT};
use super::illegal::{UNDECODABLE, loose_nop};
use super::interview::Interview;
use super::naming::{extension, family, is_special, join, kin, namesake, unit};
use super::symptom::{Sign, Symptom, read};
use crate::codec::{Difference, Form, Inst, OperandClass, Part};
use crate::finding::{Input, Severity};
use crate::oracle::Reply;

/// An unused field this wide is a selector, which compilers fill in as they like.
const SELECTOR_BITS: u32 = 7;

#[derive(Clone, Debug)]
pub struct Cause {
    pub key: String,
    pub title: String,
    /// The field that differs, or the rule that is broken.
    pub field: String,
    pub severity: Severity,
}

impl Cause {
    pub fn new(severity: Severity, field: &str, key: String) -> Cause {
        Cause {
            title: key.clone(),
            field: field.to_owned(),
            key,
            severity,
        }
    }

    /// Adds to the title what is true of this example, and need not be of every one.
    pub fn such_as(mut self, example: &str) -> Cause {
        if !example.is_empty() && !self.title.contains(example) {
            self.title = format!("{} ({example})", self.title);
        }
        self
    }

    /// A hang has the key of a crash, since builds differ in which of the two they do.
    pub fn worded_for(mut self, reply: &Reply) -> Cause {
        if *reply == Reply::TimedOut {
            self.title = self.title.replacen("crashes", "hangs", 1);
        }
        self
    }
}

/// Fails with the reason why there is nothing to report.
pub fn explain<'a>(interview: &Interview<'a>, sign: &Sign<'a>) -> Result<Cause, &'static str> {
    let case = || Shrunk::new(interview, &sign.input);
    match &sign.symptom {
        Symptom::Settled(cause) if interview.takes_any_modifier(sign) => {
            let key = "accepts and drops any modifier at the end of some lines".to_owned();
            Ok(Cause::new(Severity::High, &cause.field, key).such_as(&cause.field))
        }
        Symptom::Settled(cause) | Symptom::Fatal(cause) => Ok(cause.clone()),
        Symptom::Crashed => Ok(case()
            .high("crashes")
            .worded_for(interview.reply(&sign.input))),
        Symptom::Refused => case().refusal(),
        Symptom::TextRefused => case().refusal_of_own_text(),
        Symptom::Changed(differences) => Ok(case().change(differences)),
        Symptom::Corrupted(rule) => case().corruption(rule),
        Symptom::WrongLength if case().inst.form.is_vector_nop() => Ok(loose_nop()),
        Symptom::WrongLength => Ok(case().high("has the wrong length")),
        Symptom::Reencoded { has_grown } => Ok(case().reencoding(*has_grown)),
    }
}

/// A legal input, and the details that it has left.
struct Shrunk<'i, 'a> {
    interview: &'i Interview<'a>,
    input: &'i Input,
    inst: Inst<'a>,
    settings: BTreeSet<&'a str>,
    registers: BTreeSet<String>,
    constants: Vec<Constant<'a>>,
    has_unused_bits: bool,
    has_unused_selector: bool,
    /// The fields that hold them all.
    fields: BTreeSet<String>,
}

impl<'i, 'a> Shrunk<'i, 'a> {
    fn new(interview: &'i Interview<'a>, input: &'i Input) -> Self {
        let inst = read(interview.isa, input).expect("the input is legal");
        let mut case = Shrunk {
            interview,
            input,
            inst,
            settings: BTreeSet::new(),
            registers: BTreeSet::new(),
            constants: Vec::new(),
            has_unused_bits: false,
            has_unused_selector: false,
            fields: BTreeSet::new(),
        };
        for detail in interview.details(&inst) {
            let field = match detail.part {
                Part::Setting(name, _) => {
                    case.settings.insert(name);
                    name.to_owned()
                }
                Part::Selector(form, slot) => {
                    if let OperandClass::Register(kind) = inst.operand_class(form, slot) {
                        case.registers.insert(kind);
                    }
                    case.constants.extend(Constant::of(&inst, form, slot));
                    interview.field_of(form, slot)
                }
                Part::Unused(field) => {
                    let (name, width) = field.unwrap_or(("bits".into(), 0));
                    case.has_unused_selector |= width >= SELECTOR_BITS;
                    case.has_unused_bits = true;
                    name.to_string()
                }
            };
            case.fields.insert(field);
        }
        // The halves of a pair push each other out of their plain registers.
        if inst.form.is_half() && case.needs().len() > 1 {
            case.registers.remove("vgpr");
        }
        // Beside a special register, any SGPR only fills the constant bus.
        if case.registers.iter().any(|kind| !kind.ends_with("gpr")) {
            case.registers.remove("sgpr");
        }
        case
    }

    fn needs(&self) -> BTreeSet<String> {
        let settings = self.settings.iter().map(|name| kin(name).to_owned());
        let registers = self.registers.iter().map(|kind| match kind.as_str() {
            "vgpr" | "agpr" => "certain vector registers".to_owned(),
            kind => kind.to_owned(),
        });
        let constants = self.constants.iter().map(|it| it.kind.clone());
        let unused = self.has_unused_bits.then(|| "unused bits set".to_owned());
        settings
            .chain(registers)
            .chain(constants)
            .chain(unused)
            .collect()
    }

    fn cause(&self, severity: Severity, key: String) -> Cause {
        let fields = join("", &self.fields);
        Cause::new(severity, &fields, key).such_as(&fields)
    }

    fn high(&self, what: &str) -> Cause {
        let (family, needs) = (family(self.inst.form), join(" with ", self.needs()));
        self.cause(Severity::High, format!("{family}: {what}{needs}"))
    }

    /// Where the fault is, and whether that is all of a family. What an opcode takes does not
    /// depend on its form, unless the input could not lose an extension.
    fn place(&self) -> (String, bool) {
        let form = self.inst.form;
        // Forms differ in which bits are unused, though one decoder reads them all.
        if self.has_unused_bits {
            return (unit(form).to_owned(), false);
        }
        if self.interview.is_general(&self.inst, self.input) {
            return (family(form).to_owned(), true);
        }
        let is_about_operands = !self.registers.is_empty() || !self.constants.is_empty();
        let place = extension(form)
            .filter(|_| !is_about_operands)
            .unwrap_or(unit(form));
        (format!("{place}, some opcodes"), false)
    }

    fn refusal(&self) -> Result<Cause, &'static str> {
        let form = self.inst.form;
        if self.has_unused_selector {
            let place = match form.signature.is_empty() {
                true => "an opcode with no operands",
                false => extension(form).map_or(family(form), |_| unit(form)),
            };
            let key = format!("{place}: refuses a value in an unused field");
            return Ok(self.cause(Severity::Low, key));
        }
        if self.has_unused_bits {
            return Err("the oracle is strict about bits that mean nothing");
        }
        if !self.fields.is_empty() {
            return Ok(self.refused_details());
        }
        if self.interview.lacks_opcode(&self.inst) {
            return Err("the oracle lacks this opcode");
        }
        let name = extension(form).unwrap_or(form.name.trim_end_matches(char::is_numeric));
        let key = format!(
            "{}: refuses the {name} form of an opcode that it has",
            unit(form)
        );
        Ok(Cause::new(Severity::Medium, &form.name, key).such_as(&form.name))
    }

    fn refusal_of_own_text(&self) -> Result<Cause, &'static str> {
        if self.has_unused_bits {
            return Err("the oracle prints bits that mean nothing");
        }
        let answer = self.interview.answer(self.input);
        if answer.is_some_and(|answer| answer.text.contains("lit(")) {
            let key = "prints a forced literal that its assembler refuses".to_owned();
            return Ok(Cause::new(Severity::Medium, "literal", key).such_as("lit()"));
        }
        let mut cause = self.refused_details();
        cause.title += ", as it prints it";
        Ok(cause)
    }

    fn refused_details(&self) -> Cause {
        if let [only] = &self.constants[..]
            && only.kind == INLINE_FLOAT
            && self.fields.len() == 1
        {
            return only.refused_float().such_as(&join("", &self.fields));
        }
        // Scalar sources are counted alike in every format.
        let reads_mask = |half: Inst<'_>| half.inputs().any(|input| input.is_lane_mask);
        if self.needs().iter().eq(["vcc"]) && self.inst.halves().any(reads_mask) {
            let key = "refuses legal code with vcc beside a lane mask".to_owned();
            return self.cause(Severity::Medium, key);
        }
        // A check of one modifier against another serves every format that has the two.
        if self.settings.len() > 1
            && self.settings.len() == self.fields.len()
            && self.needs().len() == 1
        {
            let key = format!("refuses legal code{}", join(" with ", &self.settings));
            return self.cause(Severity::Medium, key);
        }
        let ((place, _), needs) = (self.place(), join(" with ", self.needs()));
        let cause = self.cause(
            Severity::Medium,
            format!("{place}: refuses legal code{needs}"),
        );
        let is_about_banks =
            self.inst.form.is_half() && self.registers.contains("repeated register");
        cause.such_as(if is_about_banks { "VGPR banks" } else { "" })
    }

    fn change(mut self, differences: &[Difference<'a>]) -> Cause {
        if let Some(cause) = self.changed_selector(differences) {
            return cause;
        }
        let (mut fields, mut names) = (BTreeSet::new(), BTreeSet::new());
        let (mut is_dropped, mut is_invented) = (true, true);
        let has_modifier = differences
            .iter()
            .any(|it| matches!(it, Difference::Modifier { .. }));
        for difference in differences {
            match difference {
                Difference::Opcode(own, theirs) => return self.wrong_opcode(own, theirs),
                // A modifier can say how many registers an operand has, or whether it is there.
                Difference::Operand { .. } if has_modifier => {}
                Difference::Operand { form, slot, .. } => {
                    let (field, name) = (self.interview.field_of(form, slot), form.name_of(slot));
                    self.settings.remove(name.as_str());
                    names.insert(name.to_string());
                    fields.insert(field);
                    (is_dropped, is_invented) = (false, false);
                }
                Difference::Modifier { name, is_given } => {
                    self.settings.remove(*name);
                    fields.insert((*name).to_owned());
                    is_dropped &= !is_given[1];
                    is_invented &= !is_given[0];
                }
            }
        }
        // A field that is read from the wrong bits is also written to them.
        let is_misplaced = is_invented && self.has_unused_bits;
        self.has_unused_bits &= !is_misplaced;
        self.settings
            .retain(|name| fields.iter().all(|field| kin(field) != kin(name)));
        self.registers.retain(|kind| is_special(kind));
        let (place, is_general) = match fields.contains("th") {
            // Every format of memory has the one table of hints.
            true => ("memory".to_owned(), true),
            false if is_misplaced => (family(self.inst.form).to_owned(), true),
            false => self.place(),
        };
        let needs = join(" with ", self.needs());
        let exact = join("", &fields);
        let word = if is_general { namesake } else { kin };
        let key = format!(
            "{place}: {}{needs}",
            join("", fields.iter().map(|field| word(field)))
        );
        let verb = if is_dropped { "drops" } else { "changes" };
        let mut cause = Cause::new(Severity::High, &exact, key);
        cause.title = format!("{place}: {verb} {exact}{needs}");
        cause.such_as(&join("", names))
    }

    /// `None` unless one operand is all that differs, and it is a constant or a special register.
    fn changed_selector(&self, differences: &[Difference<'a>]) -> Option<Cause> {
        let [
            Difference::Operand {
                form,
                slot,
                classes: Some([own, theirs]),
                is_uncertain,
            },
        ] = differences
        else {
            return None;
        };
        let (OperandClass::Constant { kind: new, .. } | OperandClass::Register(new)) = theirs;
        match own {
            OperandClass::Constant { .. } if !self.constants.is_empty() => {
                let severity = if *is_uncertain {
                    Severity::Medium
                } else {
                    Severity::High
                };
                let constant = Constant::of(&self.inst, form, slot)?;
                Some(self.changed_constant(severity, &constant, new))
            }
            OperandClass::Register(old)
                if is_special(old) && is_special(new) && self.registers.contains(old) =>
            {
                let key = format!("{}: confuses {}", unit(form), join("", [old, new]));
                Some(self.cause(Severity::High, key))
            }
            _ => None,
        }
    }

    fn changed_constant(&self, severity: Severity, constant: &Constant<'a>, new: &str) -> Cause {
        let is_literal = constant.kind.trim_start_matches("forced ") == "literal";
        if is_literal && self.settings.contains("op_sel") && constant.ty.bits() == 16 {
            let key = "loses the upper half of a literal that op_sel picks".to_owned();
            return self.cause(severity, key);
        }
        constant
            .changed(severity, new)
            .such_as(&join("", &self.fields))
    }

    fn wrong_opcode(&self, own: &Form, theirs: &Form) -> Cause {
        let spec = self.interview.isa.spec();
        let entries = [own, theirs].map(|form| spec.family_of(form.opcode.declaration));
        let key = match self.place() {
            _ if unit(own) != unit(theirs) => format!(
                "confuses the opcodes of {}",
                join("", [own, theirs].map(unit))
            ),
            (family, true) => format!("{family}: has the wrong opcodes"),
            _ => format!("has the wrong opcode for {}", entries[0].min(entries[1])),
        };
        Cause::new(Severity::High, "opcode", key)
    }

    fn corruption(&self, rule: &str) -> Result<Cause, &'static str> {
        let form = self.inst.form;
        let what = format!("turns legal code into code that breaks {rule}");
        let mut cause = match self.constants.first() {
            _ if self.has_unused_bits => return Err("the oracle prints bits that mean nothing"),
            _ if rule == UNDECODABLE && self.fields.is_empty() => {
                return Ok(self.wrong_opcode(form, form));
            }
            // It has made a literal of it, where the form has none.
            Some(constant) if constant.kind == INLINE_FLOAT => {
                return Ok(self.changed_constant(Severity::Medium, constant, "literal"));
            }
            Some(constant)
                if matches!(self.input, Input::Text(_)) && constant.kind.starts_with("inline") =>
            {
                return Ok(self.changed_constant(Severity::High, constant, "literal"));
            }
            // A number that the spec prints otherwise cannot be shrunk, so the rest means nothing.
            Some(Constant { kind, .. }) => {
                let family = family(form);
                self.cause(Severity::High, format!("{family}: {what} with {kind}"))
            }
            _ if rule == "register-count" => self.high("prints a wrong register count"),
            _ if self.fields.len() > self.settings.len() || self.fields.is_empty() => {
                self.high(&what)
            }
            // Modifiers are printed alike in every format.
            _ => self.cause(Severity::High, what + &join(" with ", self.needs())),
        };
        cause.field = rule.to_owned();
        Ok(cause)
    }

    fn reencoding(&self, has_grown: bool) -> Cause {
        let kinds = self
            .constants
            .iter()
            .map(|it| it.kind.trim_start_matches("forced "));
        let kind = kinds.max().unwrap_or("literal");
        let change = if has_grown { "lengthens" } else { "shortens" };
        let settings = join(" with ", self.settings.iter().map(|name| kin(name)));
        let key = format!("{change} an instruction and keeps the value of its {kind}{settings}");
        Cause::new(Severity::Low, "literal", key)
    }
}
