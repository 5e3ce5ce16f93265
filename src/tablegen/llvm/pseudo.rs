//! The AMDGPU back end's pseudo-instructions, and the real one that each subtarget encodes.

use std::sync::Arc;

use super::encoding::Layout;
use super::import::not_modelled;
use super::records::{Kind, Record, Records};
use super::subtarget::Subtarget;
use super::variant::Absence;
use crate::tablegen::dag::Dag;
use crate::tablegen::graph::{Problem, Result};
use crate::tablegen::value_type::ValueType;

/// The members of `SIEncodingFamily` that each generation draws on. The first that has an
/// instruction whose predicates hold gives the encoding.
const FAMILIES: [(&str, &[&str]); 7] = [
    ("SOUTHERN_ISLANDS", &["SI"]),
    ("SEA_ISLANDS", &["SI"]),
    ("VOLCANIC_ISLANDS", &["GFX80", "SDWA", "VI"]),
    ("GFX9", &["GFX940", "GFX90A", "GFX9", "SDWA9", "VI"]),
    ("GFX10", &["SDWA10", "GFX10"]),
    ("GFX11", &["GFX11"]),
    ("GFX12", &["GFX1250", "GFX12"]),
];

/// These give an operand's plain value, for a VGPR or its lower half.
const PLAIN_ENCODERS: [&str; 5] = [
    "",
    "getMachineOpValueT16",
    "getMachineOpValueT16Lo128",
    "getAVOperandEncoding",
    "getSMEMOffsetEncoding",
];

/// The emitter sets each bit of `op_sel_hi` that a packed instruction has no operand for.
const OP_SEL_HI: [(&str, usize); 3] = [("src0", 59), ("src1", 60), ("src2", 14)];

/// Registers that an instruction may read without naming them, and that no pattern supplies.
const AMBIENT: [&str; 3] = ["EXEC", "MODE", "FLAT_SCR"];

#[derive(Debug)]
pub struct Interface {
    pub outputs: Vec<Port>,
    pub inputs: Vec<Port>,
    /// Registers such as SCC. In the graph their values follow the inputs.
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

#[derive(Debug)]
pub struct Port {
    pub name: String,
    pub holds: Holds,
    /// The output that is the same register as this input.
    pub tied_to: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    /// A field of the instruction.
    Number,
    LaneMask,
    Registers {
        bits: u32,
        takes_scalar: bool,
        takes_vector: bool,
        takes_constant: bool,
    },
}

#[derive(Debug)]
pub struct Real {
    pub record: String,
    pub interface: Arc<Interface>,
    /// Its operands are the outputs and then the inputs.
    pub layout: Layout,
}

pub struct Pseudo {
    name: String,
    pub interface: Arc<Interface>,
    reals: Vec<Candidate>,
}

struct Candidate {
    family: String,
    /// The C++ of its predicates.
    conditions: Vec<String>,
    real: Result<Arc<Real>>,
}

impl Pseudo {
    pub fn new(records: &Records, record: &Record) -> Result<Pseudo> {
        let interface = Arc::new(Interface::new(records, record)?);
        let families = records.expect("SIEncodingFamily", Kind::Numbers)?;
        let candidate = |real: &Record| {
            let number = real.integer("Subtarget").to_string();
            let (family, _) = families.fields.iter().find(|(_, value)| *value == number)?;
            let predicates = real
                .items("Predicates")
                .filter_map(|name| records.get(name));
            Some(Candidate {
                family: family.to_string(),
                conditions: predicates.map(|p| p.text("CondString").into()).collect(),
                real: Real::new(real, record, &interface).map(Arc::new),
            })
        };
        Ok(Pseudo {
            name: record.name.clone(),
            reals: records.reals_of(record).filter_map(candidate).collect(),
            interface,
        })
    }

    pub fn real(&self, subtarget: &Subtarget) -> std::result::Result<Arc<Real>, Absence> {
        let generation = subtarget.generation().unwrap_or("unknown");
        let Some((_, families)) = FAMILIES.iter().find(|(name, _)| *name == generation) else {
            let problem = not_modelled("the encoding family of", generation);
            return Err(Absence::Unsupported(problem));
        };
        let found = families.iter().find_map(|family| {
            let candidate = self.reals.iter().find(|real| real.family == *family)?;
            let mut conditions = candidate.conditions.iter();
            let applies = conditions.all(|condition| subtarget.test(condition) != Some(false));
            applies.then_some(candidate)
        });
        match found {
            Some(candidate) => candidate.real.clone().map_err(Absence::Unsupported),
            None => Err(Absence::NoEncoding(self.name.clone())),
        }
    }
}

impl Real {
    /// LLVM lowers operands by position, so the names are the real instruction's own.
    fn new(record: &Record, pseudo: &Record, interface: &Arc<Interface>) -> Result<Real> {
        if record.has("PostEncoderMethod") {
            let field = format!("{}.PostEncoderMethod", record.name);
            return Err(not_modelled("the field", &field));
        }
        let lists = [record.dag("OutOperandList")?, record.dag("InOperandList")?];
        let operands = lists.iter().flat_map(|list| &list.operands);
        let names: Vec<&str> = operands.map(name_of).collect();
        if names.len() != interface.outputs.len() + interface.inputs.len() {
            let message = format!(
                "{} has other operands than its pseudo-instruction",
                record.name
            );
            return Err(Problem::unsupported(message));
        }
        let mut layout = Layout::new(record, &names, 8 * record.integer("Size") as usize)?;
        for (source, place) in OP_SEL_HI {
            if pseudo.has("VOP3P") && !(names.contains(&source) && names.contains(&"op_sel_hi")) {
                layout.set(place);
            }
        }
        Ok(Real {
            record: record.name.clone(),
            interface: interface.clone(),
            layout,
        })
    }
}

impl Interface {
    fn new(records: &Records, record: &Record) -> Result<Interface> {
        let ports = |field| -> Result<Vec<Port>> {
            let port = |declared: &Dag| {
                Ok(Port {
                    name: name_of(declared).into(),
                    holds: Holds::new(records, declared.word())?,
                    tied_to: None,
                })
            };
            record.dag(field)?.operands.iter().map(port).collect()
        };
        let (outputs, mut inputs) = (ports("OutOperandList")?, ports("InOperandList")?);
        // No register is used twice here, so `@earlyclobber` always holds.
        for constraint in record.text("Constraints").split(',') {
            let names: Vec<&str> = constraint.split(['=', '$', ' ']).collect();
            let is_named = |port: &Port| names.contains(&port.name.as_str());
            if let Some(input) = inputs.iter_mut().find(|input| is_named(input)) {
                input.tied_to = outputs.iter().position(is_named);
            }
        }
        let reads = record.items("Uses").filter(|name| !AMBIENT.contains(name));
        Ok(Interface {
            outputs,
            inputs,
            reads: reads.map(str::to_owned).collect(),
            writes: record.items("Defs").map(str::to_owned).collect(),
        })
    }
}

impl Holds {
    fn new(records: &Records, name: &str) -> Result<Holds> {
        let refusal = || not_modelled("the operand", name);
        let operand = (records.get(name))
            .filter(|operand| PLAIN_ENCODERS.contains(&operand.text("EncoderMethod")))
            .ok_or_else(refusal)?;
        let class = records.get(operand.field("RegClass")).unwrap_or(operand);
        let types = class.register_types();
        let (takes_scalar, takes_vector) = (class.has("HasSGPR"), class.has("HasVGPR"));
        let kind = operand.text("OperandType");
        match (class.kind, types.iter().map(|of| of.width()).max()) {
            (Kind::Operand, _) => Ok(Holds::Number),
            (Kind::RegisterClass, _) if types == [ValueType::I1] => Ok(Holds::LaneMask),
            (Kind::RegisterClass, Some(bits)) if takes_scalar || takes_vector => {
                Ok(Holds::Registers {
                    bits,
                    takes_scalar,
                    takes_vector,
                    takes_constant: kind.starts_with("OPERAND_REG_IMM")
                        || kind.starts_with("OPERAND_REG_INLINE_C"),
                })
            }
            _ => Err(refusal()),
        }
    }
}

fn name_of(operand: &Dag) -> &str {
    operand.name.as_deref().unwrap_or_default()
}
