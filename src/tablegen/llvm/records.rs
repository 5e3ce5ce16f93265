//! The output of `llvm-tblgen --print-detailed-records`.
//!
//! AMDGPU.td gives over 500 MB of it, so it is read as a stream, and only the records and fields
//! that patterns depend on are kept.

use std::io::{self, BufRead};

use compact_str::CompactString;
use rustc_hash::FxHashMap;

use crate::tablegen::dag::Dag;
use crate::tablegen::graph::{Problem, Result};
use crate::tablegen::reader::Reader;
use crate::tablegen::value_type::ValueType;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Pattern,
    Instruction,
    Fragment,
    Node,
    Intrinsic,
    IntrinsicType,
    Transform,
    ComplexPattern,
    TypeProfile,
    TypeConstraint,
    Predicate,
    Processor,
    Feature,
    Register,
    RegisterClass,
    RegisterOperand,
    Operand,
    SubregisterIndex,
    ConditionCode,
    PointerType,
    /// A record of no class that only names some numbers.
    Numbers,
}

/// The class that marks each kind, and the fields to keep. None listed means all.
#[rustfmt::skip]
const KINDS: [(&str, Kind, &[&str]); 20] = [
    ("Pattern", Kind::Pattern, &["PatternToMatch", "ResultInstrs", "Predicates"]),
    ("Instruction", Kind::Instruction, &[
        "Pattern", "Predicates", "OutOperandList", "InOperandList", "Inst", "isPseudo", "isVector",
        "usesCustomInserter", "hasPostISelHook", "Constraints", "PostEncoderMethod",
        "EncodingInfos", "Uses", "Defs", "HasNativeOperands", "VTXInst", "LDS_1A", "LDS_1A1D", "LDS_1A2D", "rat_inst", "PseudoInstr", "Subtarget", "Size", "VOP3P",
    ]),
    ("PatFrags", Kind::Fragment, &[]),
    ("SDNode", Kind::Node, &["Opcode", "TypeProfile", "Properties"]),
    ("Intrinsic", Kind::Intrinsic, &["RetTypes", "ParamTypes"]),
    ("LLVMType", Kind::IntrinsicType, &["VT", "Number"]),
    ("SDNodeXForm", Kind::Transform, &["XFormFunction"]),
    ("ComplexPattern", Kind::ComplexPattern, &["SelectFunc"]),
    ("SDTypeProfile", Kind::TypeProfile, &[]),
    ("SDTypeConstraint", Kind::TypeConstraint, &[]),
    ("Predicate", Kind::Predicate, &["CondString"]),
    ("Processor", Kind::Processor, &["Name", "Features"]),
    ("SubtargetFeature", Kind::Feature, &["FieldName", "Value", "Implies"]),
    ("Register", Kind::Register, &["HWEncoding"]),
    ("RegisterClass", Kind::RegisterClass, &["RegTypes", "HasSGPR", "HasVGPR"]),
    ("RegisterOperand", Kind::RegisterOperand, &["RegClass", "EncoderMethod", "OperandType"]),
    ("Operand", Kind::Operand, &["Type", "DefaultOps", "EncoderMethod"]),
    ("SubRegIndex", Kind::SubregisterIndex, &["Size", "Offset"]),
    ("CondCode", Kind::ConditionCode, &[]),
    ("PtrValueType", Kind::PointerType, &["Size"]),
];

pub const ANONYMOUS: &str = "anonymous_";

/// Values that say nothing. A field that has one is not kept.
const BLANKS: [&str; 5] = ["?", "0", "[]", "[{}]", "\"\""];

#[derive(Debug)]
pub struct Record {
    pub name: String,
    pub file: CompactString,
    pub line: usize,
    /// Where each `defm` that made it stands, as `File.td:12`.
    pub makers: Vec<CompactString>,
    pub kind: Kind,
    /// Its direct superclass; the last, if it has several.
    pub class: CompactString,
    pub fields: Vec<(CompactString, CompactString)>,
}

impl Record {
    /// As printed, or empty if the field is absent, unset, zero or empty.
    pub fn field(&self, name: &str) -> &str {
        let found = self.fields.iter().find(|(field, _)| field == name);
        found.map_or("", |(_, value)| value)
    }

    pub fn has(&self, name: &str) -> bool {
        !self.field(name).is_empty()
    }

    /// The content of a `string` or `code` field.
    pub fn text(&self, name: &str) -> &str {
        let value = self.field(name);
        let inside = |open, close| value.strip_prefix(open)?.strip_suffix(close);
        inside("\"", "\"").or(inside("[{", "}]")).unwrap_or(value)
    }

    pub fn integer(&self, name: &str) -> i64 {
        self.field(name).parse().unwrap_or(0)
    }

    /// The items of a list of records, or of bits.
    pub fn items(&self, name: &str) -> impl DoubleEndedIterator<Item = &str> {
        let value = self.field(name);
        let inside = value
            .get(1..value.len().saturating_sub(1))
            .unwrap_or_default();
        inside
            .split(',')
            .map(str::trim)
            .filter(|item| !item.is_empty())
    }

    pub fn dag(&self, name: &str) -> Result<Dag> {
        Reader::new(self.field(name))
            .dag()
            .map_err(|problem| self.unreadable(name, problem))
    }

    pub fn dags(&self, name: &str) -> Result<Vec<Dag>> {
        match self.field(name) {
            "" => Ok(Vec::new()),
            text => Reader::new(text)
                .list()
                .map_err(|problem| self.unreadable(name, problem)),
        }
    }

    /// Of an `SDNode`.
    pub fn has_property(&self, name: &str) -> bool {
        self.items("Properties").any(|property| property == name)
    }

    /// Whether it is the `SDNode` of a constant, such as `imm` or `timm`.
    pub fn is_constant(&self) -> bool {
        let opcode = self.text("Opcode").replace("Target", "");
        opcode == "ISD::Constant" || opcode == "ISD::ConstantFP"
    }

    /// Anonymous records are numbered afresh in each release, so they go by their class.
    pub fn title(&self) -> &str {
        match self.name.starts_with(ANONYMOUS) {
            true => &self.class,
            false => &self.name,
        }
    }

    /// Of a register class.
    pub fn register_types(&self) -> Vec<ValueType> {
        self.items("RegTypes")
            .filter_map(ValueType::parse)
            .collect()
    }

    fn unreadable(&self, field: &str, problem: Problem) -> Problem {
        Problem::unsupported(format!(
            "cannot read {field} of {}: {}",
            self.name, problem.message
        ))
    }
}

#[derive(Default)]
pub struct Records {
    by_name: FxHashMap<String, Record>,
    /// The names of the real instructions that have each `PseudoInstr`.
    reals: FxHashMap<String, Vec<String>>,
}

impl Records {
    pub fn get(&self, name: &str) -> Option<&Record> {
        self.by_name.get(name)
    }

    pub fn get_kind(&self, name: &str, kind: Kind) -> Option<&Record> {
        self.get(name).filter(|record| record.kind == kind)
    }

    pub fn expect(&self, name: &str, kind: Kind) -> Result<&Record> {
        let problem = || Problem::unsupported(format!("`{name}` is not a record of kind {kind:?}"));
        self.get_kind(name, kind).ok_or_else(problem)
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Record> {
        (self.by_name.values()).filter(move |record| record.kind == kind)
    }

    /// The instructions that LLVM may lower the pseudo-instruction to.
    pub fn reals_of(&self, pseudo: &Record) -> impl Iterator<Item = &Record> {
        let names = self.reals.get(pseudo.field("PseudoInstr"));
        names.into_iter().flatten().map(|name| &self.by_name[name])
    }

    /// `None` if the input has no section of records.
    pub fn read(mut input: impl BufRead) -> io::Result<Option<Records>> {
        let mut records: Vec<Record> = Vec::new();
        let (mut has_started, mut header, mut makers) = (false, String::new(), String::new());
        let mut wanted_fields: Option<&[&str]> = None;
        let mut bytes = Vec::new();
        while input.read_until(b'\n', &mut bytes)? > 0 {
            if has_started && is_unfinished_field(&bytes) {
                continue;
            }
            let text = String::from_utf8_lossy(&bytes);
            let line = text.trim_end();
            if !has_started {
                has_started = line.starts_with("-----") && line.contains("- Records (");
            } else if let Some(field) = line.strip_prefix("    ") {
                if let (Some(wanted), Some(record)) = (wanted_fields, records.last_mut()) {
                    let is_kept = |(_, value): &(_, CompactString)| {
                        record.kind == Kind::Numbers || !BLANKS.contains(&value.as_str())
                    };
                    let field = read_field(field, wanted).filter(is_kept);
                    record.fields.extend(field);
                }
            } else if let Some(places) = line.strip_prefix("  Defm sequence:") {
                places.clone_into(&mut makers);
            } else if let Some(classes) = line.strip_prefix("  Superclasses:") {
                let (record, fields) = start_record(&header, &makers, classes).unzip();
                records.extend(record);
                wanted_fields = fields;
            } else if !line.starts_with(' ') {
                line.clone_into(&mut header);
                makers.clear();
            }
            bytes.clear();
        }
        Ok(has_started.then(|| Records::index(records)))
    }

    fn index(records: Vec<Record>) -> Records {
        let mut reals: FxHashMap<String, Vec<String>> = FxHashMap::default();
        for record in &records {
            if record.has("PseudoInstr") && record.integer("Subtarget") >= 0 {
                let names = reals.entry(record.field("PseudoInstr").into());
                names.or_default().push(record.name.clone());
            }
        }
        let by_name = records.into_iter().map(|r| (r.name.clone(), r)).collect();
        Records { by_name, reals }
    }
}

/// Strings and code are printed raw, over any number of lines. A field ends with its location.
fn is_unfinished_field(bytes: &[u8]) -> bool {
    let location = |rest: &[u8]| {
        let start = memchr::memrchr(b'|', rest)?;
        let has_line = rest.last()?.is_ascii_digit() && rest[start..].contains(&b':');
        (has_line && rest[..start].ends_with(b"  ")).then_some(())
    };
    bytes.starts_with(b"    ")
        && bytes
            .trim_ascii_end()
            .strip_suffix(b"|")
            .and_then(location)
            .is_none()
}

/// From `NAME  |File.td:12|`, ` |File.td:30| |File.td:12|` and ` (Indirect) Direct`.
fn start_record(
    header: &str,
    makers: &str,
    classes: &str,
) -> Option<(Record, &'static [&'static str])> {
    let mut classes = classes
        .split_whitespace()
        .map(|class| class.trim_matches(['(', ')']));
    let kind_of = |class| KINDS.iter().find(|(name, ..)| *name == class);
    let (name, location) = header.strip_suffix('|')?.rsplit_once("  |")?;
    let &(_, kind, fields) = match name {
        "SIEncodingFamily" => &("", Kind::Numbers, &[][..]),
        _ => classes.clone().find_map(kind_of)?,
    };
    let (file, line) = location.rsplit_once(':')?;
    let record = Record {
        name: name.into(),
        file: file.into(),
        line: line.parse().ok()?,
        makers: (makers.split_whitespace())
            .map(|place| place.trim_matches('|').into())
            .collect(),
        kind,
        class: classes.next_back()?.into(),
        fields: Vec::new(),
    };
    Some((record, fields))
}

/// From `TYPE NAME = VALUE  |File.td:12|`.
fn read_field(text: &str, wanted: &[&str]) -> Option<(CompactString, CompactString)> {
    let (declaration, rest) = text.split_once(" = ")?;
    let (_, name) = declaration.rsplit_once(' ')?;
    if !wanted.is_empty() && !wanted.contains(&name) {
        return None;
    }
    let (value, _) = rest.rsplit_once("  |")?;
    Some((name.into(), value.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_may_look_like_anything() {
        let code = "\n  return a  ||\n\nother  |x|\n  Superclasses: Pattern\n    b = c  |d|\n";
        let dump = format!(
            "---------- Records (2) ----------\n\nfirst  |A.td:3|\n  Superclasses: (PatFrags) Leaf\n  \
             Fields:\n    code PredicateCode = [{{{code}}}]  |B.td:9|\n    bit IsLoad = ?  |B.td:1|\n\n\
             second  |A.td:4|\n  Superclasses: (none)\n  Fields:\n    int Size = 1  |B.td:2|\n"
        );
        let records = Records::read(dump.as_bytes()).unwrap().unwrap();
        assert_eq!(records.by_name.len(), 1);
        let first = records.get("first").unwrap();
        assert_eq!(
            (first.line, first.kind, first.fields.len()),
            (3, Kind::Fragment, 1)
        );
        assert_eq!(first.text("PredicateCode"), code);
    }
}
