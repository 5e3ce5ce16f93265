//! The ALU opcodes that set the predicate or kill lanes. §4.10, §9.2.

use super::formula::{Formula, Lane, all_if, bits, single};
use crate::interp::float::Arithmetic;

/// Whether a lane goes on.
pub type Test = Box<dyn Fn(&Lane<'_>) -> bool>;

pub fn relation<T: PartialOrd>(name: &str) -> Option<fn(&T, &T) -> bool> {
    Some(match name {
        "E" => T::eq,
        "NE" => T::ne,
        "GT" => T::gt,
        "GE" => T::ge,
        "LT" => T::lt,
        "LE" => T::le,
        _ => return None,
    })
}

pub fn formula(name: &str) -> Option<(Formula, Test)> {
    if let Some(condition) = name.strip_prefix("KILL") {
        let kills = comparison(condition)?;
        return Some(counted(move |lane| !kills(lane), |_, _| 1.0));
    }
    let first = |lane: &Lane<'_>| lane.singles::<1>()[0];
    Some(match name.strip_prefix("PRED_SET")? {
        "_CLR" => counted(|_| false, |_, _| f32::MAX.into()),
        "_RESTORE" => counted(move |lane| first(lane) == 0.0, |_, [count, _]| count),
        "_INV" => counted(
            move |lane| first(lane) == 1.0,
            |_, [count, _]| if count == 0.0 { 1.0 } else { count },
        ),
        "_POP" => counted(
            |lane| matches!(lane.singles(), [count, popped] if count <= popped),
            |f, [count, popped]| f.subtract(count, popped),
        ),
        condition if condition.ends_with("_64") => {
            let holds = comparison(condition)?;
            (bits(move |lane| all_if(!holds(lane))), Box::new(holds))
        }
        condition => match condition.split_once("_PUSH") {
            Some((relation_name, kind)) => {
                let (holds, read) = (relation::<f64>(relation_name)?, reader(kind)?);
                counted(
                    move |lane| first(lane) == 0.0 && holds(&read(lane)[1], &0.0),
                    |f, [count, _]| f.add(count, 1.0),
                )
            }
            None => counted(comparison(condition)?, |_, _| 1.0),
        },
    })
}

/// A lane that goes on gets 0, and the others a count of the branches that they are out of.
fn counted(
    goes_on: impl Fn(&Lane<'_>) -> bool + Copy + 'static,
    count: fn(Arithmetic, [f64; 2]) -> f64,
) -> (Formula, Test) {
    let formula = single(move |lane| match goes_on(lane) {
        true => 0.0,
        false => count(lane.inputs.single, lane.singles()),
    });
    (formula, Box::new(goes_on))
}

/// Such as `GT` or `GE_UINT`.
fn comparison(name: &str) -> Option<impl Fn(&Lane<'_>) -> bool + Copy + use<>> {
    let (relation_name, kind) = name.split_at(name.find('_').unwrap_or(name.len()));
    let (holds, read) = (relation::<f64>(relation_name)?, reader(kind)?);
    Some(move |lane: &Lane<'_>| {
        let [a, b] = read(lane);
        holds(&a, &b)
    })
}

/// A double holds every value of each of these types.
fn reader(kind: &str) -> Option<fn(&Lane<'_>) -> [f64; 2]> {
    Some(match kind {
        "" => |lane| lane.singles(),
        "_64" => |lane| lane.doubles(),
        "_INT" => |lane| lane.words().map(|word| (word as i32).into()),
        "_UINT" => |lane| lane.words().map(f64::from),
        _ => return None,
    })
}
