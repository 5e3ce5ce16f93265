//! An instruction to text.

use super::form::{Content, Piece, Presence, Slot};
use super::formula::Formula;
use super::inst::Inst;
use super::pair::SEPARATOR;

impl Inst<'_> {
    pub fn print(&self, out: &mut String) {
        out.push_str(&self.form.mnemonic);
        if self.form.needs_suffix.is_some() && self.halves().all(|half| half.needs_suffix()) {
            out.push_str(&self.form.suffix);
        }
        self.print_slots(out);
        if let Some(second) = self.second_half() {
            out.extend([" ", SEPARATOR, " ", &second.form.mnemonic]);
            second.print_slots(out);
        }
    }

    fn needs_suffix(&self) -> bool {
        let condition = self.form.needs_suffix.as_ref();
        condition.is_some_and(|condition| condition.value(self) != 0)
    }

    fn print_slots(&self, out: &mut String) {
        for piece in &self.form.layout {
            match piece {
                Piece::Text(text) => out.push_str(text),
                Piece::Slot(index) => self.print_slot(&self.form.slots[*index], out),
            }
        }
        if !self.form.layout.is_empty() {
            out.truncate(out.trim_end_matches(' ').len());
        }
        let holds = |condition: &Formula| condition.value(self) != 0;
        let mut needs_comma = false;
        for slot in &self.form.slots {
            match slot.presence {
                _ if slot.is_in_layout => continue,
                Presence::Hidden | Presence::Early => continue,
                Presence::Quiet if slot.field.get(&self.words) == slot.default => continue,
                Presence::Quiet if slot.is_implied.as_ref().is_some_and(holds) => continue,
                _ => {}
            }
            let is_operand = slot.parameter.is_some();
            if is_operand && needs_comma {
                out.push(',');
            }
            out.push(' ');
            self.print_slot(slot, out);
            needs_comma = is_operand && !slot.stands_apart;
        }
    }

    #[inline]
    pub fn print_slot(&self, slot: &Slot, out: &mut String) {
        match &slot.content {
            Content::Register(register) => register.print(slot, self, out),
            Content::Value(notation) => notation.print(slot.field.get(&self.words), self, out),
        }
    }
}

#[inline]
pub fn push_decimal(out: &mut String, value: i64) {
    out.push_str(itoa::Buffer::new().format(value));
}

pub fn push_hex(out: &mut String, value: u64) {
    out.push_str("0x");
    let digits = value.checked_ilog2().unwrap_or(0) / 4 + 1;
    let digit = |index: u32| b"0123456789abcdef"[(value >> (4 * index) & 15) as usize] as char;
    out.extend((0..digits).rev().map(digit));
}
