//! The code, which is decoded when it is first reached.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::group::{self, Group};
use super::step::{Action, Done, Running, Step, Trouble};
use super::{control, fetch};
use crate::codec::{Bundle, Clause, DecodeError, Form, Inst, Isa};
use crate::state::{EXEC, Stop, access_fault};

/// They need whole quads, another stage's constants or a driver's state.
const UNMODELLED_MODIFIERS: [&str; 6] = [
    "wqm",
    "whole_quad",
    "alt_const",
    "to_lds",
    "structured",
    "alloc_consume",
];

pub struct Program<'a> {
    pub is_cayman: bool,
    isa: &'a Isa,
    code: &'a [u8],
    /// By address, and by the kind of code that the bytes were read as.
    units: FxHashMap<(u64, u8), Rc<Unit<'a>>>,
}

/// What one step runs.
pub struct Unit<'a> {
    bundle: Bundle<'a>,
    work: Work<'a>,
}

enum Work<'a> {
    Alone(Action),
    Group(Group<'a>),
}

/// Whether the form runs when its operands are plain and its modifiers have their defaults.
pub fn supports(form: &Form) -> bool {
    let inst = Inst::new(form, form.blank);
    let name = inst.opcode();
    match inst.value("pred_sel") {
        Some(_) => group::knows(&inst),
        None => control::action(name).or(fetch::action(name)).is_some(),
    }
}

impl<'a> Program<'a> {
    pub fn new(isa: &'a Isa, code: &'a [u8]) -> Program<'a> {
        Program {
            is_cayman: isa.target().descends_from("cayman"),
            isa,
            code,
            units: FxHashMap::default(),
        }
    }

    pub fn size(&self) -> u64 {
        self.code.len() as u64
    }

    /// Runs what is at the wave's `pc`. After a stop, that is where it still is.
    pub fn advance(&mut self, step: &mut Step<'_, '_>) -> Result<Rc<Unit<'a>>, Stop> {
        let (pc, running) = (step.wave.pc, step.flow.running.take());
        let unit = self.unit_at(
            pc,
            running.as_ref().map_or(Clause::ControlFlow, Running::kind),
        )?;
        (step.pc, step.wave.pc) = (pc, pc + unit.bundle.size as u64);
        let done = unit.run(step, running);
        step.wave.set_pair(EXEC, step.flow.stack.active);
        step.flow.steps += 1;
        if let Err(trouble) = done {
            step.wave.pc = pc;
            return Err(explain(trouble, &unit.bundle, pc));
        }
        Ok(unit)
    }

    fn unit_at(&mut self, pc: u64, kind: Clause) -> Result<Rc<Unit<'a>>, Stop> {
        if let Some(unit) = self.units.get(&(pc, kind as u8)) {
            return Ok(unit.clone());
        }
        let rest = usize::try_from(pc).ok().and_then(|at| self.code.get(at..));
        let rest = rest.filter(|rest| !rest.is_empty());
        let rest = rest.ok_or_else(|| Stop::Fault(format!("no code at {pc:#x}")))?;
        let bundle = self.isa.fetch_in(kind, rest).map_err(|error| {
            let is_unknown = matches!(error, DecodeError::Undecodable { .. });
            let stop = [Stop::Fault, Stop::Unsupported][usize::from(is_unknown)];
            stop(format!("at {pc:#x}: {error}"))
        })?;
        let work = Work::new(&bundle, kind, self.is_cayman)
            .map_err(|trouble| explain(trouble, &bundle, pc))?;
        let unit = Rc::new(Unit { bundle, work });
        self.units.insert((pc, kind as u8), unit.clone());
        Ok(unit)
    }
}

impl<'a> Work<'a> {
    fn new(bundle: &Bundle<'a>, kind: Clause, is_cayman: bool) -> Result<Work<'a>, Trouble> {
        let inst = &bundle.insts[0];
        let mut modifiers = inst.modifiers().map(|(name, _)| name);
        if let Some(name) = modifiers.find(|name| UNMODELLED_MODIFIERS.contains(name)) {
            return Err(Trouble::lacks(format_args!("the modifier `{name}`")));
        }
        let action = match kind {
            Clause::Alu => return Group::new(bundle, is_cayman).map(Work::Group),
            Clause::Fetch => fetch::action(inst.opcode()),
            Clause::ControlFlow | Clause::Literals => control::action(inst.opcode()),
        };
        (action.map(Work::Alone)).ok_or_else(|| Trouble::lacks("this opcode"))
    }
}

impl Unit<'_> {
    pub fn text(&self) -> String {
        text(&self.bundle)
    }

    fn run(&self, step: &mut Step<'_, '_>, running: Option<Running>) -> Done {
        let inst = &self.bundle.insts[0];
        let Some(mut running) = running else {
            let Work::Alone(action) = &self.work else {
                unreachable!("control flow is no ALU group");
            };
            return control::run(action, step, inst);
        };
        if step.wave.pc > running.end {
            return Err(Trouble::Fault("runs past the end of its clause"));
        }
        step.lanes = running.lanes;
        match (&self.work, &mut running.alu) {
            (Work::Group(group), Some(clause)) => group.run(step, clause)?,
            (Work::Alone(action), _) => action(step, inst)?,
            (Work::Group(_), None) => unreachable!("a fetch is no ALU group"),
        }
        control::continue_clause(step, running)
    }
}

fn text(bundle: &Bundle<'_>) -> String {
    let text = |inst: &Inst<'_>| inst.to_string().trim().to_owned();
    let texts: Vec<String> = bundle.insts.iter().map(text).collect();
    texts.join(" :: ")
}

fn explain(trouble: Trouble, bundle: &Bundle<'_>, pc: u64) -> Stop {
    let text = text(bundle);
    match trouble {
        Trouble::NoMemory(address, lane) => access_fault(address, lane, text, pc),
        Trouble::Fault(deed) => Stop::Fault(format!("`{text}` at {pc:#x} {deed}")),
        Trouble::Lacks(lack) => Stop::Unsupported(format!("{text}: the interpreter lacks {lack}")),
    }
}
