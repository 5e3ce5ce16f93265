//! One form of an opcode, as `explain` shows it: its bits, operands and rules.

use std::fmt;

use anyhow::Result;
use serde::Serialize;

use crate::codec::{BitRun, Form, Inst, Isa, Presence, Purpose, Slot};

#[derive(Serialize)]
pub struct FormView {
    name: String,
    mnemonic: String,
    fields: Vec<FieldView>,
    operands: Vec<SlotView>,
    modifiers: Vec<SlotView>,
    rules: Vec<String>,
}

#[derive(Serialize)]
struct FieldView {
    high: u32,
    low: u32,
    name: String,
    /// `fixed`, `ignored`, or the operand or modifier that it holds.
    purpose: String,
    /// In binary, where they are known.
    #[serde(skip_serializing_if = "Option::is_none")]
    bits: Option<String>,
}

#[derive(Serialize)]
struct SlotView {
    name: String,
    #[serde(rename = "type", skip_serializing_if = "String::is_empty")]
    ty: String,
    /// The kinds of register and constant that it takes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    takes: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    text: String,
}

impl FormView {
    pub fn new(isa: &Isa, form: &Form, inst: Option<&Inst<'_>>) -> Result<FormView> {
        let runs = isa.bit_runs(form)?.into_iter();
        let is_shown = |slot: &&Slot| slot.parameter.is_some() || slot.presence != Presence::Hidden;
        let (operands, modifiers) = (form.slots.iter().filter(is_shown))
            .map(|slot| SlotView::new(form, slot, inst))
            .partition(|view| !view.ty.is_empty());
        let rules = form.rules.iter();
        Ok(FormView {
            name: form.name.to_string(),
            mnemonic: form.mnemonic.to_string(),
            fields: runs.map(|run| FieldView::new(form, run, inst)).collect(),
            operands,
            modifiers,
            rules: rules
                .map(|r| format!("{}: {}", r.name, r.message))
                .collect(),
        })
    }
}

impl FieldView {
    fn new(form: &Form, run: BitRun, inst: Option<&Inst<'_>>) -> FieldView {
        let BitRun { high, low, .. } = run;
        let fixed = (run.purpose == Purpose::Fixed).then_some(&form.pattern.bits[..]);
        let binary = |words: &[u32]| {
            let word = format!("{:032b}", words[low as usize / 32]);
            word[31 - high as usize % 32..32 - low as usize % 32].to_owned()
        };
        FieldView {
            high,
            low,
            name: run.field.unwrap_or_default().into(),
            purpose: match run.purpose {
                Purpose::Fixed => "fixed".into(),
                Purpose::Ignored => "ignored".into(),
                Purpose::Holds(name) => name.into(),
            },
            bits: inst.map(Inst::words).or(fixed).map(binary),
        }
    }

    /// From top to bottom.
    fn cells(&self) -> [String; 4] {
        let range = match self.high - self.low {
            0 => self.high.to_string(),
            _ => format!("{}:{}", self.high, self.low),
        };
        let unknown = || ".".repeat((self.high - self.low + 1) as usize);
        let purpose = match self.purpose.as_str() {
            "ignored" => "-",
            purpose if purpose == "fixed" || purpose == self.name => "",
            purpose => purpose,
        };
        let bits = self.bits.clone().unwrap_or_else(unknown);
        [range, self.name.clone(), bits, purpose.into()]
    }
}

impl SlotView {
    fn new(form: &Form, slot: &Slot, inst: Option<&Inst<'_>>) -> SlotView {
        let kinds = slot.register().map(|register| register.kinds);
        let takes = form.registers.names_of(kinds.unwrap_or_default());
        let mut text = String::new();
        if let Some(inst) = inst
            && (slot.parameter.is_some() || inst.value(&slot.name) != Some(slot.default))
        {
            inst.print_slot(slot, &mut text);
        }
        let ty = slot
            .parameter
            .map(|index| form.signature[index].ty.to_string());
        SlotView {
            name: form.name_of(slot).to_string(),
            ty: ty.unwrap_or_default(),
            takes: takes.map(str::to_owned).collect(),
            text,
        }
    }
}

impl fmt::Display for FormView {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}, in the form {}", self.mnemonic, self.name)?;
        for word in self.fields.chunk_by(|a, b| a.low / 32 == b.low / 32) {
            let columns: Vec<[String; 4]> = word.iter().map(FieldView::cells).collect();
            writeln!(out)?;
            for row in 0..4 {
                out.write_str("\n  |")?;
                for cells in &columns {
                    let width = cells.iter().map(String::len).max().unwrap_or(0);
                    write!(out, "{:^width$}|", cells[row])?;
                }
            }
        }
        writeln!(out)?;
        for SlotView {
            name,
            ty,
            takes,
            text,
        } in &self.operands
        {
            let detail = if text.is_empty() {
                &takes.join(" ")
            } else {
                text
            };
            write!(
                out,
                "\n  {}",
                format!("{name:10} {ty:7} {detail}").trim_end()
            )?;
        }
        if !self.modifiers.is_empty() {
            out.write_str("\n  modifiers:")?;
            for SlotView { name, text, .. } in &self.modifiers {
                match text.as_str() {
                    "" => write!(out, " {name}")?,
                    text => write!(out, " [{text}]")?,
                }
            }
        }
        self.rules
            .iter()
            .try_for_each(|rule| write!(out, "\n  rule {rule}"))
    }
}
