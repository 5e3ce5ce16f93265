//! An instruction to text.

use super::form::{Content, Piece, Presence, Slot};
use super::formula::Formula;
use super::inst::Inst;
use super::pair::SEPARATOR;
use super::plan::{Marks, Plain, Usually};
use super::register_slot::is_vector;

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

    #[inline]
    fn print_slots(&self, out: &mut String) {
        if !self.form.layout.is_empty() {
            self.print_layout(out);
        }
        let shape = &*self.form.shape;
        let mut wants_comma = false;
        let mut steps = &*shape.plan.steps;
        if shape.plan.leading_steps < steps.len() && shape.plan.quiet_tail.matches(&self.words) {
            steps = &steps[..shape.plan.leading_steps];
        }
        for step in steps {
            let has_comma = step.is_operand & wants_comma;
            let lead = 1 + usize::from(has_comma);
            let is_usual = step.usual.holds(&self.words);
            let is_printed = match &step.action {
                Usually::Skip if is_usual => continue,
                Usually::Print(plain) if is_usual => {
                    plain.tuples.print(plain.selector(&self.words), lead, out)
                }
                Usually::PrintMarked(plain, marks) if is_usual => {
                    self.print_marked(plain, marks, lead, out)
                }
                _ => false,
            };
            if is_printed
                || self.print_unless_quiet(&shape.slots[step.slot as usize], has_comma, out)
            {
                wants_comma = step.wants_comma;
            }
        }
    }

    /// As [`Tuples::print`](super::tuples::Tuples::print). A scalar with a sign is left to its slot.
    #[inline]
    fn print_marked(&self, plain: &Plain, marks: &Marks, lead: usize, out: &mut String) -> bool {
        let (selector, start) = (plain.selector(&self.words), out.len());
        let [neg, abs] = [marks.neg, marks.abs].map(|bit| bit.get(&self.words) != 0);
        let is_printed = if neg | abs {
            for (is_wanted, sign) in [(lead == 2, ','), (true, ' '), (neg, '-'), (abs, '|')] {
                if is_wanted {
                    out.push(sign);
                }
            }
            is_vector(selector) && plain.tuples.print(selector, 0, out)
        } else {
            plain.tuples.print(selector, lead, out)
        };
        if !is_printed {
            out.truncate(start);
            return false;
        }
        if let Some(high) = marks.high.filter(|_| is_vector(selector)) {
            out.push_str(if high.get(&self.words) != 0 {
                ".h"
            } else {
                ".l"
            });
        }
        if abs {
            out.push('|');
        }
        true
    }

    #[inline(never)]
    fn print_layout(&self, out: &mut String) {
        for piece in &self.form.layout {
            match piece {
                Piece::Text(text) => out.push_str(text),
                Piece::Slot(index) => self.print_slot(&self.form.slots[*index], out),
            }
        }
        out.truncate(out.trim_end_matches(' ').len());
    }

    #[inline(never)]
    fn print_unless_quiet(&self, slot: &Slot, has_comma: bool, out: &mut String) -> bool {
        let holds = |condition: &Formula| condition.value(self) != 0;
        if slot.presence == Presence::Quiet
            && (slot.field.get(&self.words) == slot.default
                || slot.is_implied.as_ref().is_some_and(holds))
        {
            return false;
        }
        if has_comma {
            out.push(',');
        }
        out.push(' ');
        self.print_slot(slot, out);
        true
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
    match value {
        0..10 => out.push((b'0' + value as u8).into()),
        _ => out.push_str(itoa::Buffer::new().format(value)),
    }
}

pub fn push_hex(out: &mut String, value: u64) {
    out.push_str("0x");
    let digits = value.checked_ilog2().unwrap_or(0) / 4 + 1;
    let digit =
        |index: u32| char::from(b"0123456789abcdef"[(value >> (4 * index) & 15) as usize] & 0x7f);
    (0..digits).rev().for_each(|index| out.push(digit(index)));
}
