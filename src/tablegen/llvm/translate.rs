//! Makes a model from the C++ of a short predicate or transform, so that an edit to it is proved
//! as it stands.
//!
//! Each operation becomes one step in the notation of rule files, with C++'s conversions written
//! out.

use rustc_hash::FxHashMap;

use super::cpp::{self, Call, Declarations, Expression, Integer, Statement};
use super::models::{Case, Model, Models};
use crate::tablegen::graph::Problem;
use crate::tablegen::reader::Reader;

/// Each `if` doubles what follows it.
const MOST_STEPS: usize = 400;

/// What the C++ is written against.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub models: &'a Models,
    pub declarations: &'a Declarations,
    /// It gives a `bool`, and not a constant node.
    pub is_predicate: bool,
    /// Its node is a `ConstantFPSDNode`.
    pub is_float: bool,
    /// `Imm` is an `APInt` or an `APFloat`, and not an `int64_t`.
    pub has_wide_immediate: bool,
}

pub enum Refusal {
    NotUnderstood,
    /// It calls a function whose model does not hold for this tree.
    Function(Problem),
}

type Result<T> = std::result::Result<T, Refusal>;

/// A step, by its number.
#[derive(Clone, Copy)]
struct Value(usize, Integer);

type Variables = FxHashMap<String, Value>;

struct Translator<'a> {
    context: Context<'a>,
    model: Model,
}

impl std::fmt::Display for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "$step{}", self.0)
    }
}

pub fn translate(name: &str, code: &str, context: Context) -> Result<Model> {
    let statements = Statement::parse_all(&cpp::tokens(code)).ok_or(Refusal::NotUnderstood)?;
    let mut translator = Translator {
        context,
        model: Model::default(),
    };
    let result = translator.run(statements.iter().collect(), Variables::default())?;
    let dag = Reader::new(&result.to_string()).dag();
    Ok(Model {
        name: name.into(),
        cases: vec![Case::new(dag.or(Err(Refusal::NotUnderstood))?)],
        ..translator.model
    })
}

/// The truth value, if that is all that the code returns.
pub fn constant_result(code: &str) -> Option<bool> {
    match Statement::parse_all(&cpp::tokens(code))?[..] {
        [Statement::Return(Expression::Number(value, _))] => Some(value != 0),
        _ => None,
    }
}

impl Translator<'_> {
    fn run(&mut self, statements: Vec<&Statement>, mut variables: Variables) -> Result<Value> {
        for (index, statement) in statements.iter().enumerate() {
            let (name, of, expression) = match statement {
                // Blocks are not kept, so a name may not hide another.
                Statement::Declare(_, name, _) if variables.contains_key(name) => break,
                Statement::Declare(of, name, expression) => (name, *of, expression),
                Statement::Assign(name, expression) => {
                    let old = variables.get(name).ok_or(Refusal::NotUnderstood)?;
                    (name, Some(old.1), expression)
                }
                Statement::If(condition, then, otherwise) => {
                    let condition = self.value_as(condition, Integer::BOOL, &variables)?;
                    let rest = || statements[index + 1..].iter().copied();
                    let then = self.run(then.iter().chain(rest()).collect(), variables.clone())?;
                    let otherwise =
                        self.run(otherwise.iter().chain(rest()).collect(), variables)?;
                    return self.step(then.1, format!("(select {condition}, {then}, {otherwise})"));
                }
                Statement::Return(result) if self.context.is_predicate => {
                    return self.value_as(result, Integer::BOOL, &variables);
                }
                Statement::Return(result) => return self.constant_node(result, &variables),
            };
            let value = self.value(expression, &variables)?;
            variables.insert(name.clone(), self.convert(value, of.unwrap_or(value.1))?);
        }
        Err(Refusal::NotUnderstood)
    }

    /// `CurDAG->getTargetConstant(VALUE, PLACE, MVT::i32)` and its kin.
    fn constant_node(&mut self, node: &Expression, variables: &Variables) -> Result<Value> {
        if let Expression::Call(call) = node
            && call.is_on("CurDAG")
            && call.name.replace("Signed", "").replace("Target", "") == "getConstant"
            && let [value, _, Expression::Name(of)] = &call.arguments[..]
            && let Some(Ok(bits @ (1 | 8 | 16 | 32 | 64))) =
                of.strip_prefix("MVT::i").map(str::parse)
        {
            let value = self.value_as(value, Integer::U64, variables)?;
            return self.step(
                Integer::new(bits, false),
                format!("(zext_or_trunc {value})"),
            );
        }
        Err(Refusal::NotUnderstood)
    }

    fn value(&mut self, expression: &Expression, variables: &Variables) -> Result<Value> {
        match expression {
            &Expression::Number(value, of) => self.step(of, value),
            Expression::Name(name) if variables.contains_key(name) => Ok(variables[name]),
            Expression::Name(name) if name == "Imm" && !self.context.has_wide_immediate => {
                self.step(Integer::I64, "(sext_or_trunc $value)")
            }
            Expression::Name(name) => {
                let value = self.context.declarations.constant(name);
                let value = value.and_then(|value| i32::try_from(value).ok());
                self.step(Integer::INT, value.ok_or(Refusal::NotUnderstood)?)
            }
            Expression::Call(call) if call.is_on("Subtarget") => {
                let name = format!("fact{}", self.model.facts.len());
                self.model.facts.push((name.clone(), expression.clone()));
                self.step(Integer::INT, format!("${name}"))
            }
            Expression::Call(call) => match &call.receiver {
                Some(receiver) => self.method(receiver, call),
                None => self.function(call, variables),
            },
            Expression::Cast(to, operand) => self.value_as(operand, *to, variables),
            Expression::Unary("!", operand) => {
                let operand = self.value_as(operand, Integer::BOOL, variables)?;
                self.step(Integer::BOOL, format!("(not {operand})"))
            }
            Expression::Unary(operator, operand) => {
                let operand = self.value(operand, variables)?;
                let operand = self.convert(operand, operand.1.common(operand.1))?;
                let node = if *operator == "~" { "not" } else { "ineg" };
                self.step(operand.1, format!("({node} {operand})"))
            }
            Expression::Binary(operator, operands) => {
                let a = self.value(&operands[0], variables)?;
                let b = self.value(&operands[1], variables)?;
                self.binary(operator, a, b)
            }
            Expression::Conditional(parts) => {
                let condition = self.value_as(&parts[0], Integer::BOOL, variables)?;
                let a = self.value(&parts[1], variables)?;
                let b = self.value(&parts[2], variables)?;
                let of = a.1.common(b.1);
                let (a, b) = (self.convert(a, of)?, self.convert(b, of)?);
                self.step(of, format!("(select {condition}, {a}, {b})"))
            }
        }
    }

    fn binary(&mut self, operator: &str, a: Value, b: Value) -> Result<Value> {
        let of = match operator {
            "&&" | "||" => Integer::BOOL,
            "<<" | ">>" => a.1.common(a.1),
            _ => a.1.common(b.1),
        };
        let by_sign = |signed, unsigned| if of.is_signed { signed } else { unsigned };
        let node = match operator {
            "&&" | "&" => "and",
            "||" | "|" => "or",
            "^" => "xor",
            "+" => "add",
            "-" => "sub",
            "*" => "mul",
            "/" => by_sign("sdiv", "udiv"),
            "%" => by_sign("srem", "urem"),
            "<<" => "shl",
            ">>" => by_sign("sra", "srl"),
            "==" => "seteq",
            "!=" => "setne",
            "<" => by_sign("setlt", "setult"),
            "<=" => by_sign("setle", "setule"),
            ">" => by_sign("setgt", "setugt"),
            ">=" => by_sign("setge", "setuge"),
            _ => return Err(Refusal::NotUnderstood),
        };
        let b = match operator {
            "<<" | ">>" => b,
            _ => self.convert(b, of)?,
        };
        let a = self.convert(a, of)?;
        let result = if node.starts_with("set") {
            Integer::BOOL
        } else {
            of
        };
        self.step(result, format!("({node} {a}, {b})"))
    }

    /// One that asks about the hook's own node.
    fn method(&mut self, receiver: &Expression, call: &Call) -> Result<Value> {
        if let Expression::Call(analysis) = receiver
            && analysis.name == "computeKnownBits"
            && matches!(&analysis.arguments[..], [node] if is_node(node))
        {
            return self.known_bits(&call.name);
        }
        if !self.is_node_or_its_value(receiver) || !call.arguments.is_empty() {
            return Err(Refusal::NotUnderstood);
        }
        let is_bits = matches!(receiver, Expression::Call(call) if call.name == "bitcastToAPInt");
        let (of, dag) = match (call.name.as_str(), self.context.is_float) {
            ("isDivergent", _) => (Integer::BOOL, "$divergent"),
            ("hasOneUse" | "use_empty", _) => return self.unknown(Integer::BOOL),
            ("getZExtValue", _) => (Integer::U64, "(zext_or_trunc $value)"),
            ("getSExtValue", _) => (Integer::I64, "(sext_or_trunc $value)"),
            ("isZero", true) if !is_bits => (
                Integer::BOOL,
                "(seteq (i64 (zext_or_trunc (fabs $value))), 0)",
            ),
            ("isZero", false) => (Integer::BOOL, "(seteq $value, 0)"),
            ("isOne", false) => (Integer::BOOL, "(seteq $value, 1)"),
            ("isAllOnes", false) => (Integer::BOOL, "(seteq $value, -1)"),
            _ => return Err(Refusal::NotUnderstood),
        };
        self.step(of, dag)
    }

    fn is_node_or_its_value(&self, expression: &Expression) -> bool {
        match expression {
            Expression::Call(Call {
                receiver: Some(receiver),
                name,
                ..
            }) => {
                matches!(
                    name.as_str(),
                    "getAPIntValue" | "getValueAPF" | "bitcastToAPInt"
                ) && self.is_node_or_its_value(receiver)
            }
            _ => is_node(expression) || expression.is_name("Imm"),
        }
    }

    /// LLVM's analysis may know little, so all that is sure is that its bound holds.
    fn known_bits(&mut self, method: &str) -> Result<Value> {
        let (bound, counted) = method.split_at_checked(8).ok_or(Refusal::NotUnderstood)?;
        let actual = match counted {
            "ActiveBits" => "(sub 64, (ctlz (i64 (zext_or_trunc $value))))",
            "LeadingZeros" => "(ctlz $value)",
            "LeadingOnes" => "(ctlz (not $value))",
            "TrailingZeros" => "(cttz $value)",
            "TrailingOnes" => "(cttz (not $value))",
            "Population" => "(ctpop $value)",
            _ => return Err(Refusal::NotUnderstood),
        };
        let node = match bound {
            "countMax" => "umax",
            "countMin" => "umin",
            _ => return Err(Refusal::NotUnderstood),
        };
        let estimate = self.unknown(Integer::UNSIGNED)?;
        self.step(Integer::UNSIGNED, format!("({node} {actual}, {estimate})"))
    }

    fn function(&mut self, call: &Call, variables: &Variables) -> Result<Value> {
        let name = call.name.trim_start_matches("llvm::");
        let width = call.template.as_deref().map(str::parse::<u32>);
        if let ("isInt" | "isUInt", Some(Ok(width @ 1..64)), [x]) =
            (name, width, &call.arguments[..])
        {
            let x = self.value_as(x, Integer::U64, variables)?;
            let bias = if name == "isInt" {
                1u64 << (width - 1)
            } else {
                0
            };
            let fits = format!("(setult (add {x}, {bias}), {})", 1u64 << width);
            return self.step(Integer::BOOL, fits);
        }
        if !self.context.models.has("function", name) {
            return Err(Refusal::NotUnderstood);
        }
        let function = self.context.models.find("function", name, "");
        let function = function.map_err(Refusal::Function)?;
        let signature = (function.signature.as_ref())
            .filter(|signature| signature.parameters.len() == call.arguments.len())
            .ok_or(Refusal::NotUnderstood)?;
        let mut parameters = Vec::new();
        for ((of, name), argument) in signature.parameters.iter().zip(&call.arguments) {
            match of {
                Some(of) => parameters.push((name, self.value_as(argument, *of, variables)?)),
                None if is_node(argument) => {}
                None => return Err(Refusal::NotUnderstood),
            }
        }
        for (name, value) in parameters {
            self.bind(name.clone(), &value.to_string())?;
        }
        let model = &mut self.model;
        model.trusts.extend(function.trusts.iter().cloned());
        model.notes.extend(function.notes.iter().cloned());
        model.facts.extend(function.facts.iter().cloned());
        (model.steps).push(("returned".into(), function.cases[0].dag.clone()));
        self.step(signature.result, "$returned")
    }

    fn value_as(&mut self, of: &Expression, to: Integer, variables: &Variables) -> Result<Value> {
        let value = self.value(of, variables)?;
        self.convert(value, to)
    }

    fn convert(&mut self, value: Value, to: Integer) -> Result<Value> {
        match value.1 {
            from if from.bits == to.bits => Ok(Value(value.0, to)),
            _ if to == Integer::BOOL => self.step(to, format!("(setne {value}, 0)")),
            from if from.bits > to.bits => self.step(to, format!("(trunc {value})")),
            from if from.is_signed => self.step(to, format!("(sext {value})")),
            _ => self.step(to, format!("(zext {value})")),
        }
    }

    fn unknown(&mut self, of: Integer) -> Result<Value> {
        self.step(of, format!("$unknown{}", self.model.steps.len()))
    }

    fn step(&mut self, of: Integer, dag: impl std::fmt::Display) -> Result<Value> {
        let number = self.model.steps.len();
        self.bind(format!("step{number}"), &format!("(i{} {dag})", of.bits))?;
        Ok(Value(number, of))
    }

    fn bind(&mut self, name: String, dag: &str) -> Result<()> {
        let dag = Reader::new(dag).dag().ok();
        let dag = dag.filter(|_| self.model.steps.len() < MOST_STEPS);
        (self.model.steps).push((name, dag.ok_or(Refusal::NotUnderstood)?));
        Ok(())
    }
}

/// `N`, `Op` or `SDValue(N, 0)`.
fn is_node(expression: &Expression) -> bool {
    match expression {
        Expression::Call(call) if call.name == "SDValue" => {
            matches!(&call.arguments[..], [node, Expression::Number(0, _)] if node.is_name("N"))
        }
        _ => expression.is_name("N") || expression.is_name("Op"),
    }
}
