//! Rule files. `docs/rules.md` describes the format.

mod typing;

use rustc_hash::FxHashSet;

use super::builder::{Builder, Front, MachineFront, wrong_count};
use super::dag::{Dag, Head, Span};
use super::graph::{
    Class, Id, Instruction, Op, Problem, Result, Rewrite, Subregister, line_number,
};
use super::nodes::{self, Definition, Role};
use super::reader::{Reader, Word};
use super::value_type::ValueType;

const FORMAT: &str = "1";

/// Far more than a rule needs. It bounds the passes that take quadratic time.
const MAX_NODES: usize = 2000;

#[derive(Debug)]
pub struct Rule {
    pub name: String,
    pub line: usize,
    /// Its text, which is a rule file in itself.
    pub text: String,
    pub targets: Vec<TargetName>,
    pub class: Class,
    /// Or why the rule is unsupported.
    pub rewrite: std::result::Result<Rewrite, String>,
}

#[derive(Debug)]
pub struct TargetName {
    pub processor: String,
    /// As for `--mattr`.
    pub attributes: String,
    pub span: Span,
}

struct Clauses<'a> {
    name: Word<'a>,
    span: Span,
    targets: Vec<TargetName>,
    source: Option<Dag>,
    guards: Vec<Dag>,
    result: Option<Dag>,
}

impl Rule {
    /// The instructions in its result.
    pub fn opcodes(&self) -> Vec<String> {
        let nodes = self.rewrite.iter().flat_map(|rewrite| &rewrite.nodes);
        let mnemonics = nodes.filter_map(|node| match &node.op {
            Op::Instruction(Instruction::Mnemonic(name)) => Some(name.clone()),
            _ => None,
        });
        mnemonics.collect()
    }
}

pub fn parse(text: &str) -> Result<Vec<Rule>> {
    let mut reader = Reader::new(text);
    let mut rules: Vec<Clauses> = Vec::new();
    let mut names = FxHashSet::default();
    while let Some(keyword) = reader.keyword()? {
        match (keyword.text, rules.last_mut()) {
            ("format", _) => check_format(reader.only_word("a format number")?)?,
            ("rule", _) => {
                let name = reader.only_word("a rule's name")?;
                if !names.insert(name.text) {
                    return Err(Problem::invalid(
                        &name.span,
                        "an earlier rule has this name",
                    ));
                }
                rules.push(Clauses {
                    name,
                    span: keyword.span,
                    targets: Vec::new(),
                    source: None,
                    guards: Vec::new(),
                    result: None,
                });
            }
            (_, Some(rule)) => rule.read(&keyword, &mut reader)?,
            (_, None) => return Err(Problem::invalid(&keyword.span, "expected `rule NAME`")),
        }
    }
    let (mut line, mut counted) = (1, 0);
    let finish = |rule: Clauses| {
        line += line_number(&text[counted..], rule.span.start - counted) - 1;
        counted = rule.span.start;
        rule.finish(text, line)
    };
    rules.into_iter().map(finish).collect()
}

fn check_format(number: Word) -> Result<()> {
    if number.text == FORMAT {
        return Ok(());
    }
    let message = format!("this version of wavecheck reads only rule files of format {FORMAT}");
    Err(Problem::invalid(&number.span, message))
}

impl Clauses<'_> {
    fn read(&mut self, keyword: &Word, reader: &mut Reader) -> Result<()> {
        let problem = |message: &str| Err(Problem::invalid(&keyword.span, message));
        match keyword.text {
            "target" => self.read_targets(reader.words()),
            "match" if self.source.is_none() => self.source = Some(reader.dag()?),
            "when" => self.guards.push(reader.dag()?),
            "emit" if self.result.is_none() => self.result = Some(reader.dag()?),
            "match" | "emit" => return problem("this rule already has such a clause"),
            _ => return problem("expected `target`, `match`, `when`, `emit` or the next `rule`"),
        }
        self.span.end = reader.position();
        Ok(())
    }

    fn read_targets(&mut self, words: Vec<Word>) {
        for Word { text, span } in words {
            match self.targets.last_mut() {
                Some(target) if text.starts_with(['+', '-']) => {
                    target.attributes += &format!("{text},");
                    target.span.end = span.end;
                }
                _ => self.targets.push(TargetName {
                    processor: text.into(),
                    attributes: String::new(),
                    span,
                }),
            }
        }
    }

    fn finish(self, text: &str, line: usize) -> Result<Rule> {
        let lacks =
            |clause| Problem::invalid(&self.name.span, format!("this rule has no `{clause}`"));
        if self.targets.is_empty() {
            return Err(lacks("target"));
        }
        let source = self.source.as_ref().ok_or_else(|| lacks("match"))?;
        let result = self.result.as_ref().ok_or_else(|| lacks("emit"))?;
        let size = [source, result]
            .into_iter()
            .chain(&self.guards)
            .flat_map(Dag::walk)
            .count();
        if size > MAX_NODES {
            let message = format!("this rule has more than {MAX_NODES} nodes");
            return Err(Problem::invalid(&self.name.span, message));
        }
        let rewrite = match build(source, &self.guards, result) {
            Ok(rewrite) => Ok(rewrite),
            Err(Problem {
                message,
                fault: None,
            }) => Err(message),
            Err(problem) => return Err(problem),
        };
        Ok(Rule {
            name: self.name.text.into(),
            line,
            text: format!("{}\n", &text[self.span]),
            targets: self.targets,
            class: classify(source),
            rewrite,
        })
    }
}

fn classify(source: &Dag) -> Class {
    let class_of = |(word, _)| match Definition::named(word) {
        Some(definition) => Some(definition.class),
        None if word.starts_with("set") => Some(Class::Integer),
        None => nodes::unmodelled(word),
    };
    source
        .walk()
        .map(Dag::operator)
        .filter_map(class_of)
        .max()
        .unwrap_or(Class::Move)
}

fn build(source: &Dag, guards: &[Dag], result: &Dag) -> Result<Rewrite> {
    let mut builder = Builder::default();
    let source = builder.expression(source)?;
    builder.expect_role(source, Role::Value)?;
    builder.inputs_are_closed = true;
    for guard in guards {
        let guard = builder.expression(guard)?;
        builder.expect_role(guard, Role::Value)?;
        builder.restrict(guard, vec![ValueType::I1]);
        builder.guards.push(guard);
    }
    let result = Emitter(&mut builder).value(result)?;
    builder.finish(&typing::infer(&builder)?, source, result)
}

/// Reads `emit`. Instructions are left as names, because each target has its own.
struct Emitter<'a>(&'a mut Builder);

impl Front for Emitter<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.0
    }

    fn value(&mut self, dag: &Dag) -> Result<Id> {
        let word = dag.word();
        if let Some(id) = self.generic_instruction(dag)? {
            return Ok(id);
        }
        if let Some(of) = ValueType::parse(word) {
            return Builder::typed(self, of, dag);
        }
        let (op, operands) = match (&dag.head, &dag.operands[..]) {
            (&Head::Integer(value), _) => (Op::Literal(value), &[][..]),
            (Head::Unset, _) => return self.0.variable(dag, false),
            _ if Definition::named(dag.operator().0).is_some() || !dag.is_applied => {
                return self.0.expression(dag);
            }
            (_, given @ [_]) if word == "FLAG" => (Op::Flag, given),
            (_, given) if word == "FLAG" => return Err(wrong_count(dag, 1, given.len())),
            (_, given) => (Op::Instruction(Instruction::Mnemonic(word.into())), given),
        };
        let operands = operands
            .iter()
            .map(|operand| self.value(operand))
            .collect::<Result<_>>()?;
        let id = self.0.push(op, operands, dag);
        self.0.bind(id, dag)
    }
}

impl MachineFront for Emitter<'_> {
    /// `sub1`, or a run of words such as `sub2_sub3`.
    fn subregister(&self, dag: &Dag) -> Result<Subregister> {
        let index = |part: &str| Some(u32::from(part.strip_prefix("sub")?.parse::<u8>().ok()?));
        match dag
            .word()
            .split('_')
            .map(index)
            .collect::<Option<Vec<u32>>>()
        {
            Some(words) if words.windows(2).all(|pair| pair[0] + 1 == pair[1]) => Ok(Subregister {
                offset: 32 * words[0],
                size: 32 * words.len() as u32,
            }),
            _ => Err(Problem::invalid(
                &dag.span,
                "expected an index such as `sub1` or `sub0_sub1`",
            )),
        }
    }

    fn class_types(&self, _: &Dag) -> Option<Vec<ValueType>> {
        None
    }
}
