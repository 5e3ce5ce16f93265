//! What a back end's headers declare: one-line methods, fields, and the constants of enums.

use rustc_hash::FxHashMap;

use super::Expression;

/// `AMDGPUSubtarget::Generation`, in order.
const GENERATIONS: [&str; 13] = [
    "INVALID",
    "R600",
    "R700",
    "EVERGREEN",
    "NORTHERN_ISLANDS",
    "SOUTHERN_ISLANDS",
    "SEA_ISLANDS",
    "VOLCANIC_ISLANDS",
    "GFX9",
    "GFX10",
    "GFX11",
    "GFX12",
    "GFX13",
];

/// Of two declarations of one name, the first counts.
#[derive(Default)]
pub struct Declarations {
    /// What each returns.
    pub methods: FxHashMap<String, Expression>,
    /// Their initial values.
    pub fields: FxHashMap<String, Expression>,
    /// Fields that the subtarget's constructor sets, whatever the features say.
    pub computed: FxHashMap<String, Expression>,
    /// As `NAMESPACE::NAME`.
    constants: FxHashMap<String, i64>,
}

impl Declarations {
    pub fn add_class(&mut self, code: &[&str]) {
        for at in 0..code.len() {
            let (found, name, rest) = match &code[at..] {
                [name, "(", ")", "const", "{", "return", rest @ ..] => {
                    (&mut self.methods, name, rest)
                }
                [name, "=", rest @ ..] => (&mut self.fields, name, rest),
                _ => continue,
            };
            if let Some(value) = first_expression(rest) {
                found.entry((*name).to_owned()).or_insert(value);
            }
        }
    }

    /// The assignments in a function's body that no `if` guards.
    pub fn add_constructor(&mut self, code: &[&str]) {
        let mut depth = 0;
        for at in 0..code.len() {
            depth += i32::from(code[at] == "{") - i32::from(code[at] == "}");
            if let (1, ["{" | "}" | ";", name, "=", rest @ ..]) = (depth, &code[at..]) {
                let value = first_expression(rest);
                self.computed.extend(value.map(|v| ((*name).to_owned(), v)));
            }
        }
    }

    /// Only constants that are given a value are read.
    pub fn add_enums(&mut self, code: &[&str]) {
        let mut namespace = "";
        for at in 0..code.len() {
            match &code[at..] {
                ["namespace", name, "{", ..] => namespace = name,
                ["enum", rest @ ..] => {
                    let body = rest.split(|&token| token == "{" || token == "}").nth(1);
                    for item in body.unwrap_or_default().split(|&token| token == ",") {
                        self.add_constant(namespace, item);
                    }
                }
                _ => {}
            }
        }
    }

    fn add_constant(&mut self, namespace: &str, item: &[&str]) -> Option<()> {
        let [name, "=", value @ ..] = item else {
            return None;
        };
        let value = Expression::parse(value)?.evaluate(&mut |leaf| match leaf {
            Expression::Name(other) => self.constant(&format!("{namespace}::{other}")),
            _ => None,
        })?;
        self.constants.insert(format!("{namespace}::{name}"), value);
        Some(())
    }

    pub fn constant(&self, name: &str) -> Option<i64> {
        let mut parts = name.rsplit("::");
        let (name, scope) = (parts.next()?, parts.next());
        match scope {
            Some(scope) if !scope.ends_with("Subtarget") => {
                self.constants.get(&format!("{scope}::{name}")).copied()
            }
            _ => (0..).zip(GENERATIONS).find(|g| g.1 == name).map(|g| g.0),
        }
    }

    pub fn generation(rank: i64) -> Option<&'static str> {
        GENERATIONS.get(usize::try_from(rank).ok()?).copied()
    }
}

fn first_expression(code: &[&str]) -> Option<Expression> {
    Expression::parse(code.split(|&token| token == ";").next()?)
}

impl Expression {
    /// For the small numbers that describe a subtarget, where C++'s types make no difference.
    /// `leaf` gives the value of a name or a call.
    pub fn evaluate(&self, leaf: &mut impl FnMut(&Expression) -> Option<i64>) -> Option<i64> {
        match self {
            &Expression::Number(value, _) => value.try_into().ok(),
            Expression::Name(_) | Expression::Call(_) => leaf(self),
            Expression::Cast(..) => None,
            Expression::Unary(operator, operand) => match (*operator, operand.evaluate(leaf)?) {
                ("!", value) => Some((value == 0).into()),
                ("-", value) => value.checked_neg(),
                (_, value) => Some(!value),
            },
            Expression::Binary(operator, operands) => {
                let (a, b) = (operands[0].evaluate(leaf)?, operands[1].evaluate(leaf)?);
                binary(operator, a, b)
            }
            Expression::Conditional(parts) => {
                let is_false = parts[0].evaluate(leaf)? == 0;
                parts[1 + usize::from(is_false)].evaluate(leaf)
            }
        }
    }
}

fn binary(operator: &str, a: i64, b: i64) -> Option<i64> {
    Some(match operator {
        "||" => (a != 0 || b != 0).into(),
        "&&" => (a != 0 && b != 0).into(),
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<" => (a < b).into(),
        "<=" => (a <= b).into(),
        ">" => (a > b).into(),
        ">=" => (a >= b).into(),
        "|" => a | b,
        "&" => a & b,
        "+" => a.checked_add(b)?,
        "-" => a.checked_sub(b)?,
        "<<" => a.checked_shl(b.try_into().ok()?)?,
        _ => return None,
    })
}
