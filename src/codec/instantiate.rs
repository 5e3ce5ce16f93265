//! Makes a [`Shape`] from the spec's `form` declaration and one opcode.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::field::{MOST_WORDS, Pattern, Words};
use super::form::{Content, Piece, Presence, Rule, Shape, Slot};
use super::formula::Formula;
use super::notation;
use super::options::Options;
use super::pair::{Pairing, Port};
use super::plan::{Plan, bus_limit};
use super::register_slot::RegisterSlot;
use super::registers::Registers;
use super::scope::{DEEPEST_REFERENCE, Scope};
use crate::spec::{Declaration, Directive, Name, OpcodeDeclaration, Result, Section};

/// So many names are looked up for a long form.
const USUAL_NAMES: usize = 56;

/// What a form's formats say, whatever the opcode.
pub struct Frame<'a> {
    pub formats: Vec<&'a Declaration>,
    pub clause: Name,
    pub words: usize,
    pub pattern: Pattern,
}

impl<'a> Frame<'a> {
    pub fn new(scope: &Scope<'a>, form: &'a Declaration) -> Result<Frame<'a>> {
        let header = &form.header;
        header.argument(1)?;
        let names = header.arguments[1..].iter();
        let formats = names.map(|name| scope.spec.lookup(Section::Format, header, name));
        let formats: Vec<&Declaration> = formats.collect::<Result<_>>()?;
        let mut scope = scope.clone();
        scope.formats = &formats;
        let (mut clause, mut words, mut pattern) = (Name::default(), 0, Pattern::default());
        for format in &formats {
            let header = &format.header;
            header.allow_only(2, &["clause"])?;
            let bits = scope.unsigned(header, header.argument(1)?)? as usize;
            if !bits.is_multiple_of(32) || !(1..=MOST_WORDS - 2).contains(&(bits / 32)) {
                return Err(header.error("a format has one to six words of 32 bits"));
            }
            words = words.max(bits / 32);
            if let Some(name) = header.option("clause") {
                clause = header.word_of(name)?.into();
            }
            for line in format.body.iter().filter(|line| line.keyword == "fixed") {
                require(&scope, line, &mut pattern)?;
            }
        }
        Ok(Frame {
            formats,
            clause,
            words,
            pattern,
        })
    }
}

/// `None` if the opcode lacks this form.
pub fn instantiate(
    scope: &Scope<'_>,
    declaration: &Declaration,
    source: &OpcodeDeclaration,
    encoding: &str,
    registers: &Arc<Registers>,
) -> Result<Option<Shape>> {
    let signature = source.signature(scope.target)?;
    let frame = Frame::new(scope, declaration)?;
    let mut scope = scope.clone();
    let known = RefCell::new(FxHashMap::with_capacity_and_hasher(
        USUAL_NAMES,
        FxBuildHasher,
    ));
    scope.known = Some(&known);
    scope.registers = Some(registers);
    scope.opcode = Some(source);
    scope.encoding = encoding;
    scope.signature = &signature;
    scope.formats = &frame.formats;
    if !scope.applies(&declaration.header)? {
        return Ok(None);
    }
    let mut lines = Vec::new();
    gather(&scope, declaration, 0, &mut lines)?;

    let mut form = Shape {
        plan: Plan::default(),
        name: declaration.name.clone(),
        format: frame.formats[0].name.clone(),
        opcode_field: scope.named_field("op")?.unwrap_or_default(),
        prints_suffix: false,
        looks_ahead: false,
        signature: signature.clone(),
        clause: frame.clause.clone(),
        suffix: Name::default(),
        needs_suffix: None,
        words: frame.words,
        fixed: frame.pattern,
        exclusions: Vec::new(),
        filler: Words::default(),
        slots: read_slots(&scope, &lines)?,
        rules: Vec::new(),
        layout: Vec::new(),
        group_slots: 1,
        pairing: Pairing::Alone,
        ports: Vec::new(),
        registers: registers.clone(),
    };
    let is_placed = |index: &usize| form.slots.iter().any(|slot| slot.parameter == Some(*index));
    if let Some(index) = (0..signature.len()).find(|index| !is_placed(index)) {
        let message = format!("{} has no place for this on {}", form.name, scope.target);
        return Err(source.header.error(&signature[index].span, message));
    }
    for line in lines {
        apply(&scope, line, &mut form)?;
    }
    for slot in &form.slots {
        if slot.register().is_none() {
            slot.field.set(&mut form.filler, slot.default);
        }
    }
    form.rules
        .sort_by_key(|rule| bus_limit(&rule.holds).is_none());
    let reaches_past = |other: &Pattern| other.mask[form.words..].iter().any(|mask| *mask != 0);
    form.looks_ahead = form.exclusions.iter().any(reaches_past);
    form.plan = Plan::new(&form);
    Ok(Some(form))
}

/// The lines that apply, with each `use` replaced by its group's.
fn gather<'a>(
    scope: &Scope<'a>,
    declaration: &'a Declaration,
    depth: u32,
    lines: &mut Vec<&'a Directive>,
) -> Result<()> {
    for line in &declaration.body {
        if !scope.applies(line)? {
            continue;
        }
        if line.keyword != "use" {
            lines.push(line);
            continue;
        }
        if depth == DEEPEST_REFERENCE {
            return Err(line.error("this group uses itself"));
        }
        for name in &line.arguments {
            gather(
                scope,
                scope.spec.lookup(Section::Group, line, name)?,
                depth + 1,
                lines,
            )?;
        }
    }
    Ok(())
}

fn require(scope: &Scope<'_>, line: &Directive, pattern: &mut Pattern) -> Result<()> {
    if let Some(value) = scope.selected(line, 1)?
        && !pattern.require(&scope.field(line, line.argument(0)?)?, value)
    {
        return Err(line.error(format!("the field cannot be {value:#x}")));
    }
    Ok(())
}

fn apply(scope: &Scope<'_>, line: &Directive, form: &mut Shape) -> Result<()> {
    match line.keyword.as_str() {
        "operand" | "modifier" | "with" => {}
        "fixed" => require(scope, line, &mut form.fixed)?,
        "unless" => {
            let mut exclusion = Pattern::default();
            require(scope, line, &mut exclusion)?;
            form.exclusions
                .extend((exclusion != Pattern::default()).then_some(exclusion));
        }
        "unused" => {
            let mut filler = Pattern::default();
            require(scope, line, &mut filler)?;
            form.filler = filler.over(&form.filler);
        }
        "suffix" => {
            line.allow_only(2, &[])?;
            form.suffix = line.word(0)?.into();
            match scope.formula(line, line.argument(1)?)? {
                Formula::Constant(0) => {}
                Formula::Constant(_) => form.prints_suffix = true,
                condition => form.needs_suffix = Some(Box::new(condition)),
            }
        }
        "rule" => {
            line.allow_only(3, &[])?;
            let mut scope = scope.clone();
            scope.slots = &form.slots;
            let holds = scope.formula(line, line.argument(1)?)?;
            if holds.as_constant().is_none_or(|value| value == 0) {
                let (name, message) = (line.word(0)?.into(), line.word(2)?.into());
                form.rules.push(Rule {
                    name,
                    message,
                    holds,
                });
            }
        }
        "pair" => form.pairing = Pairing::read(line)?,
        "port" => form.ports.extend(Port::read(scope, line, &form.slots)?),
        "llvm_differs" | "manual_differs" => _ = line.word(0)?,
        "layout" => read_layout(line, form)?,
        "group_slots" => form.group_slots = scope.unsigned(line, line.argument(0)?)?.clamp(1, 4),
        _ => return Err(line.error("a form has no such line")),
    }
    Ok(())
}

/// Text, with `<name>` for each slot.
fn read_layout(line: &Directive, form: &mut Shape) -> Result<()> {
    let parts = line.word(0)?.split(['<', '>']).enumerate();
    for (index, part) in parts.filter(|(_, part)| !part.is_empty()) {
        let slot = form.slots.iter().position(|slot| slot.name == part);
        form.layout.push(match slot {
            _ if index % 2 == 0 => Piece::Text(part.into()),
            Some(slot) => {
                form.slots[slot].is_in_layout = true;
                Piece::Slot(slot)
            }
            None => return Err(line.error(format!("the form has no slot `{part}`"))),
        });
    }
    Ok(())
}

fn read_slots(scope: &Scope<'_>, lines: &[&Directive]) -> Result<Vec<Slot>> {
    let mut slots: Vec<Slot> = Vec::new();
    for &line in lines {
        let parameter = match line.keyword.as_str() {
            "modifier" => None,
            "operand" => match scope.parameter(line.word(0)?) {
                // The first line that names an operand places it.
                Some(index) if slots.iter().all(|s| s.parameter != Some(index)) => Some(index),
                _ => continue,
            },
            _ => continue,
        };
        let mut scope = scope.clone();
        scope.this = parameter.map(|index| &scope.signature[index]);
        scope.slots = &slots;
        let slot = read_slot(scope, line, parameter, lines)?;
        slots.push(slot);
    }
    Ok(slots)
}

/// `operand ROLE FIELD CLASS OPTIONS...`, or the same for a `modifier`.
fn read_slot<'a>(
    scope: Scope<'a>,
    line: &'a Directive,
    parameter: Option<usize>,
    lines: &[&'a Directive],
) -> Result<Slot> {
    let name = line.word(0)?;
    let names_this = |other: &&&Directive| {
        other.keyword == "with" && other.arguments.iter().any(|role| role.word() == Some(name))
    };
    let mut sources = vec![line];
    sources.extend(lines.iter().filter(names_this));

    let own_class = scope.this.and_then(|this| this.class.as_deref());
    let replaced = sources
        .iter()
        .rev()
        .find_map(|source| source.option("class")?.word());
    let class_name = own_class.or(replaced).map_or_else(|| line.word(2), Ok)?;
    let class = scope.spec.find(Section::Class, class_name);
    let notation_name = class.map_or(Ok(class_name), |class| class.header.word(1))?;
    sources.splice(0..0, class.map(|class| &class.header));

    let field = scope.field(line, line.argument(1)?)?;
    let options = Options::new(scope, line, &sources);
    options.get("class");
    let content = match (class, options.scope.this) {
        (Some(class), Some(this)) if notation_name == "register" => {
            Content::Register(RegisterSlot::read(class, this.ty, &options)?)
        }
        _ => {
            let keyword = parameter.is_none().then_some(name);
            Content::Value(notation::read(
                notation_name,
                keyword,
                field.width(),
                &options,
            )?)
        }
    };
    let presence = match options.word("presence")?.as_deref() {
        None if parameter.is_none() => Presence::Quiet,
        None | Some("required") => Presence::Required,
        Some("optional") => Presence::Optional,
        Some("quiet") => Presence::Quiet,
        Some("hidden") => Presence::Hidden,
        Some("early") => Presence::Early,
        _ => return Err(line.error("`presence` is required, optional, quiet, hidden or early")),
    };
    let slot = Slot {
        name: name.into(),
        parameter,
        default: field.nearest(options.number("default")?.unwrap_or(0)),
        field,
        content,
        presence,
        stands_apart: options.flag("apart")?,
        is_in_layout: false,
        is_inert: options.flag("inert")?,
        is_implied: options.formula("implied")?,
    };
    options.finish()?;
    Ok(slot)
}
