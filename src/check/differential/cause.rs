//! Names the cause of a legal input's symptom, once the input is as plain as it can be.
//!
//! A key holds the symptom, the family of formats, the fields that differ and the details that the
//! input could not lose. It leaves out the opcode, the target, the oracle, and whether assembler or
//! disassembler showed it: one wrong table spoils many of each.

use std::collections::BTreeSet;

use super::illegal::UNDECODABLE;
use super::interview::Interview;
use super::symptom::{Sign, Symptom, read};
use crate::codec::{Difference, Form, Inst, Isa, OperandClass, Part, Slot, Words};
use crate::finding::{Input, Severity};
use crate::oracle::Reply;
use crate::spec::{Kind, Type};

/// An unused field this wide is a selector, which compilers fill in as they like.
const SELECTOR_BITS: u32 = 7;
const LACKED: &str = "the oracle lacks this opcode";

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
}

/// The details that a shrunk input has left.
#[derive(Default)]
struct Needs {
    settings: BTreeSet<String>,
    registers: BTreeSet<String>,
    /// The kind of each, and the type of its operand.
    constants: BTreeSet<(String, String)>,
    unused: BTreeSet<String>,
    has_unused_selector: bool,
}

/// Other inputs that [`explain`] needs the replies to: the opcode at its plainest, in each form.
pub fn witnesses(isa: &Isa, sign: &Sign<'_>) -> Vec<Input> {
    let inst = read(isa, &sign.input).filter(|_| matches!(sign.symptom, Symptom::Refused));
    let Some(inst) = inst else {
        return Vec::new();
    };
    let (forms, _) = isa.forms_named(&inst.form.opcode.mnemonic);
    let others = forms.filter(|form| !form.is_half());
    let plain = others.filter_map(|form| form.plain(None));
    let both = |inst: Inst<'_>| [Input::Text(inst.to_string()), Input::Bytes(inst.bytes())];
    plain.flat_map(both).collect()
}

/// Fails with the reason why there is nothing to report.
pub fn explain<'a>(interview: &Interview<'a>, sign: &Sign<'a>) -> Result<Cause, &'static str> {
    if let Symptom::Settled(cause) | Symptom::Fatal(cause) = &sign.symptom {
        return Ok(cause.clone());
    }
    let inst = read(interview.isa, &sign.input).expect("the input is legal");
    let (needs, family) = (Needs::of(interview, &inst), family(inst.form));
    let cause = |severity, field: &str, what: &str| {
        let key = format!("{family}: {what}{}", needs.describe(" with "));
        Cause::new(severity, field, key)
    };
    Ok(match &sign.symptom {
        Symptom::Settled(cause) | Symptom::Fatal(cause) => cause.clone(),
        Symptom::Crashed => {
            let mut cause = cause(Severity::High, &needs.describe(""), "crashes");
            if *interview.reply(&sign.input) == Reply::TimedOut {
                cause.title = cause.key.replacen("crashes", "hangs", 1);
            }
            cause
        }
        Symptom::Refused | Symptom::TextRefused => refusal(interview, sign, &inst, &needs)?,
        Symptom::Changed(differences) => change(interview, &inst, differences, needs),
        Symptom::Corrupted(rule) if rule == UNDECODABLE && needs.is_empty() => {
            wrong_opcode(interview.isa, inst.form, inst.form)
        }
        Symptom::Corrupted(rule) => match needs.constants.first() {
            Some((kind, ty)) if kind.starts_with("inline") => {
                changed_constant(Severity::Medium, kind, ty, "literal", "")
            }
            _ if !needs.unused.is_empty() => return Err("it prints bits that mean nothing"),
            _ if rule == "register-count" => {
                let key = format!("{family}: prints a tuple of the wrong size ({rule})");
                let mut cause = Cause::new(Severity::High, rule, key);
                cause.key += &needs.describe(" with ");
                cause.title = cause.key.clone();
                cause
            }
            _ => cause(
                Severity::High,
                rule,
                &format!("turns legal code illegal ({rule})"),
            ),
        },
        Symptom::WrongLength => cause(Severity::High, "length", "has the wrong length"),
        Symptom::Reencoded { has_grown } => {
            let kinds = needs.constants.iter().map(|(kind, _)| kind.clone());
            let kind = kinds.max().unwrap_or_else(|| "literal".to_owned());
            let change = if *has_grown { "longer" } else { "shorter" };
            let settings = join(" with ", needs.settings.iter().map(|name| kin(name)));
            let key = format!("a {kind} keeps its value and gets {change}{settings}");
            Cause::new(Severity::Low, "literal", key)
        }
    })
}

fn refusal<'a>(
    interview: &Interview<'a>,
    sign: &Sign<'a>,
    inst: &Inst<'a>,
    needs: &Needs,
) -> Result<Cause, &'static str> {
    let family = family(inst.form);
    if !needs.unused.is_empty() {
        if !needs.has_unused_selector || matches!(sign.symptom, Symptom::TextRefused) {
            return Err("the oracle is strict about bits that mean nothing");
        }
        let fields = join("", needs.unused.iter());
        let key = format!("{family}: refuses a value in the unused field {fields}");
        return Ok(Cause::new(Severity::Low, &fields, key));
    }
    if needs.is_empty() && matches!(sign.symptom, Symptom::Refused) {
        let witnesses = witnesses(interview.isa, sign);
        let is_taken = |input: &Input| interview.answer(input).is_some();
        if !witnesses.iter().any(is_taken) {
            return Err(LACKED);
        }
        let name = inst.form.name.trim_end_matches(char::is_numeric);
        let key = format!("refuses the {name} form of an opcode that it has");
        return Ok(Cause::new(Severity::Medium, name, key));
    }
    // Which operands an opcode takes does not depend on its form.
    let place = if needs.settings.is_empty() && !inst.form.is_half() {
        unit(inst.form)
    } else {
        family
    };
    let key = format!("{place}: refuses legal code{}", needs.describe(" with "));
    let mut cause = Cause::new(Severity::Medium, &needs.describe(""), key);
    match inst.form.ports.first() {
        Some(_) if needs.settings.is_empty() => cause.title += " (VGPR banks)",
        _ if matches!(sign.symptom, Symptom::TextRefused) => cause.title += ", as it prints it",
        _ => {}
    }
    Ok(cause)
}

fn change<'a>(
    interview: &Interview<'a>,
    inst: &Inst<'a>,
    differences: &[Difference<'a>],
    mut needs: Needs,
) -> Cause {
    let (mut fields, mut names) = (BTreeSet::new(), BTreeSet::new());
    let (mut is_dropped, mut is_invented) = (true, true);
    for difference in differences {
        match difference {
            Difference::Opcode(own, theirs) => return wrong_opcode(interview.isa, own, theirs),
            Difference::Operand {
                classes: Some([OperandClass::Constant { kind, ty }, theirs]),
                is_uncertain,
                ..
            } if differences.len() == 1 => {
                let (OperandClass::Constant { kind: new, .. } | OperandClass::Register(new)) =
                    theirs;
                let severity = if *is_uncertain {
                    Severity::Medium
                } else {
                    Severity::High
                };
                let settings = join(" with ", needs.settings.iter().map(|name| kin(name)));
                return changed_constant(severity, kind, &type_class(*ty), new, &settings);
            }
            Difference::Operand { form, slot, .. } => {
                let name = form.name_of(slot).to_string();
                let field = field_of(interview, form, slot).unwrap_or_else(|| name.clone());
                needs.settings.remove(&name);
                names.insert(if field == name {
                    name
                } else {
                    format!("{field} ({name})")
                });
                fields.insert(field);
                (is_dropped, is_invented) = (false, false);
            }
            Difference::Modifier { name, is_given } => {
                needs.settings.remove(*name);
                names.insert((*name).to_owned());
                fields.insert((*name).to_owned());
                is_dropped &= !is_given[1];
                is_invented &= !is_given[0];
            }
        }
    }
    // A field that is read from the wrong bits is also written to them.
    if is_invented {
        needs.unused.clear();
    }
    needs.registers.remove("vgpr");
    needs.registers.remove("sgpr");
    let (family, context) = (family(inst.form), needs.describe(" with "));
    let verb = if is_dropped { "drops" } else { "changes" };
    Cause {
        key: format!("{family}: {}{context}", join("", fields.iter())),
        title: format!("{family}: {verb} {}{context}", join("", names.iter())),
        field: join("", fields.iter()),
        severity: Severity::High,
    }
}

/// What a constant is worth depends on its operand's type, and not on the format.
fn changed_constant(severity: Severity, kind: &str, ty: &str, new: &str, context: &str) -> Cause {
    let [kind, new] = [kind, new].map(|kind| kind.trim_start_matches("forced "));
    let key = format!("the value of a constant changes on {ty}: {kind} to {new}{context}");
    Cause::new(severity, kind, key)
}

fn wrong_opcode(isa: &Isa, own: &Form, theirs: &Form) -> Cause {
    let [own, theirs] = [own, theirs].map(|form| isa.spec().family_of(form.opcode.declaration));
    let key = format!("has the wrong opcode for {}", own.min(theirs));
    Cause::new(Severity::High, "opcode", key)
}

/// The format's name for the bits of a slot.
fn field_of(interview: &Interview<'_>, form: &Form, slot: &Slot) -> Option<String> {
    let mut mask = Words::default();
    slot.field.mark(&mut mask);
    let fields = interview.fields(form);
    let is_inside = |field: &Words| {
        *field != Words::default()
            && field
                .iter()
                .zip(&mask)
                .all(|(field, mask)| field & !mask == 0)
    };
    let (name, _) = fields.iter().find(|(_, field)| is_inside(field))?;
    Some(name.to_string())
}

impl Needs {
    fn of<'a>(interview: &Interview<'a>, inst: &Inst<'a>) -> Needs {
        let mut needs = Needs::default();
        for detail in interview.details(inst) {
            match detail.part {
                Part::Setting(name) => _ = needs.settings.insert(name.to_owned()),
                Part::Selector(form, slot) => match inst.operand_class(form, slot) {
                    OperandClass::Register(kind) => _ = needs.registers.insert(kind),
                    OperandClass::Constant { kind, ty } => {
                        needs.constants.insert((kind, type_class(ty)));
                    }
                },
                Part::Unused(field) => {
                    let (name, width) = field.unwrap_or(("bits".into(), 0));
                    needs.has_unused_selector |= width >= SELECTOR_BITS;
                    needs.unused.insert(stem(&name));
                }
            }
        }
        needs
    }

    fn is_empty(&self) -> bool {
        self.describe("").is_empty()
    }

    fn describe(&self, lead: &str) -> String {
        let settings = self.settings.iter().map(|name| kin(name).to_owned());
        let registers = self.registers.iter().map(|kind| match kind.as_str() {
            "vgpr" | "agpr" => "certain vector registers".to_owned(),
            kind => kind.to_owned(),
        });
        let constants = self.constants.iter().map(|(kind, _)| kind.clone());
        let unused = self.unused.iter().map(|name| format!("unused {name} set"));
        join(
            lead,
            settings.chain(registers).chain(constants).chain(unused),
        )
    }
}

/// Sorted, and each once. Empty, without even the lead, if there are none.
fn join(lead: &str, items: impl Iterator<Item = impl AsRef<str>>) -> String {
    let items: BTreeSet<String> = items.map(|item| item.as_ref().to_owned()).collect();
    let lead = if items.is_empty() { "" } else { lead };
    lead.to_owned() + &Vec::from_iter(items).join(" and ")
}

/// Formats that tools describe together, and so get wrong together.
pub fn family(form: &Form) -> &str {
    let (name, encoding) = (form.name.as_str(), form.opcode.encoding.as_str());
    let prefixed = ["vop3p", "vop3", "vopd", "sop"].into_iter();
    match prefixed.clone().find(|prefix| name.starts_with(prefix)) {
        Some(prefix) => prefix,
        None if name.contains("sdwa") => "sdwa",
        None if name.contains("dpp") => "dpp",
        None => match encoding {
            "vop1" | "vop2" | "vopc" => "vop1/vop2/vopc",
            "flat" | "global" | "scratch" => "flat",
            "mubuf" | "mtbuf" => "buffer",
            other => other,
        },
    }
}

/// The same, with the vector ALU's formats as one.
pub fn unit(form: &Form) -> &str {
    if form.opcode.encoding.starts_with("vop") {
        return "valu";
    }
    family(form)
}

/// Modifiers that an operand has all or none of.
pub fn kin(modifier: &str) -> &str {
    match modifier {
        "neg" | "abs" => "neg/abs",
        "neg_lo" | "neg_hi" => "neg_lo/neg_hi",
        "op_sel" | "op_sel_hi" | ".h" => "op_sel",
        "mul" | "div" => "omod",
        other => other,
    }
}

/// `src` for `src2`, and `vsrc` for `vsrc1`.
pub fn stem(name: &str) -> String {
    name.replace(char::is_numeric, "")
}

/// Signs matter only where a literal is widened.
fn type_class(mut ty: Type) -> String {
    if ty.kind == Kind::Signed && ty.element_bits < 64 {
        ty.kind = Kind::Unsigned;
    }
    ty.to_string()
}
