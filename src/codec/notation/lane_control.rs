//! DPP16's choice of the lane that each lane reads.

use super::Notation;
use super::number::List;
use crate::codec::draft::Draft;
use crate::codec::initials::Initials;
use crate::codec::inst::Inst;
use crate::codec::options::Options;
use crate::codec::print::push_decimal;
use crate::codec::scanner::{Parsed, Scanner};
use crate::spec::{Name, Result};

/// The values below this one permute the lanes of each quad.
const QUAD_PERMUTATIONS: u32 = 0x100;

/// `quad_perm:[0,1,2,3]`, `row_shl:2` or `row_mirror`.
#[derive(Debug)]
pub struct LaneControl {
    quad: List,
    movements: Vec<Movement>,
}

/// A line `NAME VALUE` or `NAME VALUE LEAST MOST` of a `names` table.
#[derive(Debug)]
struct Movement {
    name: Name,
    /// The value for the least amount.
    first: u32,
    amounts: Option<(u32, u32)>,
}

impl LaneControl {
    pub fn read(options: &Options<'_>) -> Result<Self> {
        let (scope, mut movements) = (&options.scope, Vec::new());
        for line in &options.table("names")?.body {
            let number = |index| scope.unsigned(line, line.argument(index)?);
            if scope.applies(line)? {
                movements.push(Movement {
                    name: line.keyword.clone(),
                    first: number(0)?,
                    amounts: match line.arguments.len() {
                        1 => None,
                        _ => Some((number(1)?, number(2)?)),
                    },
                });
            }
        }
        Ok(LaneControl {
            quad: List::complete("quad_perm", 4, 2),
            movements,
        })
    }

    fn movement(&self, value: u32) -> Option<&Movement> {
        self.movements.iter().find(|movement| {
            let (least, most) = movement.amounts.unwrap_or_default();
            value >= movement.first && value - movement.first <= most.saturating_sub(least)
        })
    }
}

impl Notation for LaneControl {
    fn initials(&self) -> Initials {
        let names = self.movements.iter().map(|movement| movement.name.as_str());
        self.quad.initials() | Initials::of_names(names)
    }

    fn is_verbatim(&self) -> bool {
        true
    }

    fn print(&self, value: u32, inst: &Inst<'_>, out: &mut String) {
        if value < QUAD_PERMUTATIONS {
            return self.quad.print(value, inst, out);
        }
        let Some(movement) = self.movement(value) else {
            return out.push_str("/*reserved*/");
        };
        out.push_str(&movement.name);
        if let Some((least, _)) = movement.amounts {
            out.push(':');
            push_decimal(out, i64::from(least) + i64::from(value - movement.first));
        }
    }

    fn parse(&self, text: &mut Scanner<'_>, draft: &mut Draft<'_>) -> Parsed<Option<u32>> {
        if let Some(value) = self.quad.parse(text, draft)? {
            return Ok(Some(value));
        }
        let word = text.peek_word();
        let named = self.movements.iter();
        let mut named = named.filter(|movement| movement.name.eq_ignore_ascii_case(word));
        let Some(movement) = named.clone().next() else {
            return Ok(None);
        };
        text.skip(word.len());
        if movement.amounts.is_none() {
            return Ok(Some(movement.first));
        }
        text.expect(b':')?;
        let start = *text;
        let amount = u32::try_from(text.integer()?).ok();
        let value = named.find_map(|movement| {
            let (least, most) = movement.amounts?;
            let amount = amount.filter(|amount| (least..=most).contains(amount))?;
            movement.first.checked_add(amount - least)
        });
        match value {
            None => Err(start.reject(format!("`{word}` has no such value here"))),
            value => Ok(value),
        }
    }

    fn canonical(&self, value: u32, _: &Inst<'_>) -> Option<u32> {
        (value < QUAD_PERMUTATIONS || self.movement(value).is_some()).then_some(value)
    }
}
