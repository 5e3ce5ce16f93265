//! A definition's header and its blocks.

use compact_str::ToCompactString;

use super::{Parsed, Parser, local_name};
use crate::ir::token::Kind;
use crate::ir::{Block, Convention, Function, Name, Parameter, Type};

#[rustfmt::skip]
const IDLE_PREFIXES: &[&str] = &[
    "private", "internal", "linkonce", "linkonce_odr", "weak", "weak_odr", "external", "dso_local",
    "dso_preemptable", "default", "hidden", "protected", "dllexport",
];
const SHADERS: [&str; 7] = ["vs", "gs", "ps", "cs", "hs", "es", "ls"];

/// Values and blocks without a name take the next number.
#[derive(Default)]
struct Numbering(u64);

impl Numbering {
    fn name(&mut self, given: Option<Name>) -> Name {
        let name = given.unwrap_or_else(|| self.0.to_compact_string());
        if let Ok(number) = name.parse::<u32>() {
            self.0 = u64::from(number) + 1;
        }
        name
    }
}

impl Parser<'_, '_> {
    pub(super) fn definition(&mut self, name: &str) -> Parsed<Function> {
        self.expect("define")?;
        while IDLE_PREFIXES.contains(&self.peek()) {
            self.advance();
        }
        if self.peek() == "available_externally" {
            return Err("`available_externally`, for which there is no code".to_owned());
        }
        let convention = self.convention()?;
        let on_result = self.value_attributes()?;
        let result = self.value_type()?;
        self.take(Kind::Global, "the function's name")?;
        self.expect("(")?;
        let mut numbering = Numbering::default();
        let parameters = self.list(")", |parser| parser.parameter(&mut numbering))?;
        let mut attributes = self.function_attributes()?;
        while self.is_at(Kind::Metadata) {
            if let ("!reqd_work_group_size", node) = (self.advance(), self.node_text()) {
                let sizes: Vec<String> = self.integers(node)?.iter().map(u128::to_string).collect();
                attributes.push(("reqd_work_group_size".into(), sizes.join(",").into()));
            }
        }
        if !self.eat("{") {
            return Err(format!("the attribute `{:.80}`", self.peek()));
        }
        let mut blocks = Vec::new();
        while !self.eat("}") {
            blocks.push(self.block(&mut numbering)?);
        }
        Ok(Function {
            name: name.to_owned(),
            convention,
            parameters,
            result,
            result_extension: on_result.extension,
            result_inreg: on_result.inreg,
            result_promises: on_result.promises,
            attributes,
            blocks,
        })
    }

    pub(super) fn convention(&mut self) -> Parsed<Convention> {
        let word = self.peek();
        let convention = match (word, word.strip_prefix("amdgpu_")) {
            ("ccc" | "fastcc" | "coldcc", _) => Convention::Default,
            ("amdgpu_kernel" | "spir_kernel", _) => Convention::Kernel,
            ("amdgpu_gfx", _) => Convention::Gfx,
            (_, Some(stage)) if SHADERS.contains(&stage) => Convention::Shader(word.to_owned()),
            (_, stage) if stage.is_some() || word.ends_with("cc") || word == "spir_func" => {
                return Err(format!("the calling convention `{word:.80}`"));
            }
            _ => return Ok(Convention::Default),
        };
        self.advance();
        Ok(convention)
    }

    fn parameter(&mut self, numbering: &mut Numbering) -> Parsed<Parameter> {
        if self.peek() == "..." {
            return Err("a variable number of arguments".to_owned());
        }
        let ty = self.value_type()?;
        let attributes = self.value_attributes()?;
        let name = self.is_at(Kind::Local).then(|| self.local()).transpose()?;
        Ok(Parameter {
            name: numbering.name(name),
            ty,
            inreg: attributes.inreg,
            extension: attributes.extension,
            noalias: attributes.noalias,
            promises: attributes.promises,
        })
    }

    fn block(&mut self, numbering: &mut Numbering) -> Parsed<Block> {
        let label = self.is_at(Kind::Label).then(|| self.advance());
        let label = numbering.name(label.map(|text| local_name(&text[..text.len() - 1])));
        let mut instructions = Vec::new();
        loop {
            let name = self.is_at(Kind::Local).then(|| self.local()).transpose()?;
            if name.is_some() {
                self.expect("=")?;
            }
            let Some(mut instruction) = self.instruction()? else {
                continue;
            };
            instruction.name = (instruction.ty != Type::Void).then(|| numbering.name(name));
            let is_last = instruction.op.ends_block();
            instructions.push(instruction);
            if is_last {
                return Ok(Block {
                    label,
                    instructions,
                });
            }
        }
    }
}
