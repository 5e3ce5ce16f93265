//! Metadata. A kind that is not listed here may change the meaning, and so is refused.

use super::{Parsed, Parser};
use crate::ir::token::{Kind, Token};
use crate::ir::{Aliasing, Flags, Instruction, Op, Type};

const LONGEST_NODE: usize = 1024;
const LONGEST_TYPE_PATH: usize = 32;

#[rustfmt::skip]
const IDLE: &[&str] = &[
    "!dbg", "!prof", "!unpredictable", "!annotation", "!srcloc", "!nontemporal", "!nosanitize",
    "!DIAssignID", "!tbaa.struct", "!llvm.loop", "!llvm.access.group", "!mmra", "!pcsections",
    "!dereferenceable", "!dereferenceable_or_null", "!amdgpu.last.use", "!amdgpu.no.remote.memory",
    "!amdgpu.no.fine.grained.memory", "!amdgpu.ignore.denormal.mode",
];

/// A node's element.
#[derive(Clone, Copy)]
enum Item<'a> {
    Node(&'a str),
    Integer(u128),
    Other,
}

impl<'a> Parser<'a, '_> {
    /// After its comma.
    pub(super) fn attachment(
        &mut self,
        to: &mut Instruction,
        aliasing: &mut Aliasing,
    ) -> Parsed<()> {
        let (kind, node) = (self.advance(), self.node_text());
        match kind {
            "!range" => {
                let bounds = self.integers(node)?;
                let ranges = bounds.chunks_exact(2).map(|pair| (pair[0], pair[1]));
                // A call may have the attribute too. Either alone promises no more than both do.
                to.promises.ranges = ranges.collect();
            }
            "!noundef" => to.promises.noundef = true,
            "!nonnull" => to.promises.nonnull = true,
            "!align" => {
                let bytes = self.integers(node)?.first().map(|&bytes| bytes as u64);
                to.promises.alignment = bytes.filter(|bytes| bytes.is_power_of_two());
            }
            "!fpmath" => to.flags = to.flags | Flags::AFN,
            "!invariant.load" => aliasing.is_invariant = true,
            "!amdgpu.noclobber" => aliasing.is_unclobbered = true,
            "!tbaa" | "!alias.scope" | "!noalias" if matches!(to.op, Op::Call(..)) => {}
            "!tbaa" => self.access_tag(node, aliasing)?,
            "!alias.scope" => aliasing.scopes = self.scopes(node)?,
            "!noalias" => aliasing.excluded_scopes = self.scopes(node)?,
            _ if IDLE.contains(&kind) => {}
            _ => return Err(format!("the metadata `{kind:.80}`")),
        }
        Ok(())
    }

    /// Passes over a reference to a node, or a node written in place, and gives the node's text.
    pub(super) fn node_text(&mut self) -> &'a [Token<'a>] {
        let before = self.rest;
        let name = self.advance();
        if let Some(text) = self.tables.nodes.get(name) {
            return text;
        }
        self.skip_brackets(if before.first().is_some_and(|t| t.text == "!") {
            "{"
        } else {
            "("
        });
        &before[..before.len() - self.rest.len()]
    }

    pub(super) fn integers(&mut self, node: &'a [Token<'a>]) -> Parsed<Vec<u128>> {
        let integer = |item| match item {
            Item::Integer(value) => Ok(value),
            _ => Err("metadata that should hold only integers".to_owned()),
        };
        self.items(node)?.into_iter().map(integer).collect()
    }

    fn items(&mut self, node: &'a [Token<'a>]) -> Parsed<Vec<Item<'a>>> {
        if node.len() > LONGEST_NODE {
            return Err("a very long node of metadata".to_owned());
        }
        let mut parser = Parser::new(self.tables, node);
        parser.eat("distinct");
        parser.expect("!")?;
        parser.expect("{")?;
        parser.list("}", |parser| {
            if parser.is_at(Kind::Metadata) {
                return Ok(Item::Node(parser.advance()));
            } else if parser.eat("!") {
                return parser.take(Kind::Text, "a string").map(|_| Item::Other);
            }
            match parser.ty()? {
                Type::Int(width) => parser.integer(width).map(Item::Integer),
                ty => Err(format!("metadata that holds a {ty}")),
            }
        })
    }

    fn numbered(&mut self, name: &str) -> Parsed<(u32, Vec<Item<'a>>)> {
        let found = name[1..]
            .parse()
            .ok()
            .zip(self.tables.nodes.get(name).copied());
        let (number, node) = found.ok_or_else(|| format!("the undefined metadata {name:.80}"))?;
        Ok((number, self.items(node)?))
    }

    fn access_tag(&mut self, tag: &'a [Token<'a>], aliasing: &mut Aliasing) -> Parsed<()> {
        let malformed = || "a `!tbaa` tag of an unknown form".to_owned();
        let items = self.items(tag)?;
        let [
            Item::Node(mut name),
            Item::Node(_),
            Item::Integer(mut offset),
            ..,
        ] = items[..]
        else {
            return Err(malformed());
        };
        aliasing.is_invariant |= matches!(items[3..], [Item::Integer(1)]);
        aliasing.type_path.clear();
        while aliasing.type_path.len() < LONGEST_TYPE_PATH {
            let (number, items) = self.numbered(name)?;
            aliasing.type_path.push((number, offset as u64));
            let field = |field: &[Item<'a>]| match *field {
                [Item::Node(ty)] => Some((ty, 0)),
                [Item::Node(ty), Item::Integer(start)] if start <= offset => Some((ty, start)),
                _ => None,
            };
            let [Item::Other, fields @ ..] = &items[..] else {
                break;
            };
            match fields.chunks(2).filter_map(field).next_back() {
                Some((ty, start)) => (name, offset) = (ty, offset - start),
                None => return Ok(()),
            }
        }
        Err(malformed())
    }

    fn scopes(&mut self, list: &'a [Token<'a>]) -> Parsed<Vec<(u32, u32)>> {
        let malformed = || "an alias scope of an unknown form".to_owned();
        let items = self.items(list)?;
        let scope = |item| {
            let Item::Node(name) = item else {
                return Err(malformed());
            };
            let (scope, items) = self.numbered(name)?;
            match items[..] {
                [_, Item::Node(domain), ..] => Ok((scope, self.numbered(domain)?.0)),
                _ => Err(malformed()),
            }
        };
        items.into_iter().map(scope).collect()
    }
}
