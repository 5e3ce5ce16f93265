//! The instruction set of one target: its forms, found by name or by bits.
//!
//! Only the index is built at the start. A form is made when it is first used, since a target has
//! thousands and most runs use few.

use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::decode::DecodeIndex;
use super::form::{Form, Opcode, Shape};
use super::instantiate::instantiate;
use super::mnemonics::Mnemonics;
use super::registers::Registers;
use super::scope::Scope;
use crate::spec::{Directive, Name, OpcodeDeclaration, Parameter, Result, Section, Spec, Target};

pub struct Isa {
    spec: Arc<Spec>,
    target: Target,
    pub(super) is_r600: bool,
    registers: Arc<Registers>,
    encodings: Vec<Encoding>,
    listings: Vec<Listing>,
    pub(super) candidates: Vec<Candidate>,
    pub(super) mnemonics: Mnemonics,
    /// The candidates that are half of a pair.
    halves: OnceLock<Vec<u32>>,
    pub(super) decode_index: OnceLock<DecodeIndex>,
    shapes: Mutex<FxHashMap<ShapeKey, Option<Arc<Shape>>>>,
}

/// A candidate's place, and its opcode's [`OpcodeDeclaration::profile`].
type ShapeKey = ((u16, u16), String);

/// The forms that the opcodes of an encoding may have here, with what each adds to their number.
struct Encoding {
    name: Name,
    is_vector: bool,
    forms: Vec<(Name, u32)>,
}

/// An opcode that the target has.
struct Listing {
    declaration: usize,
    mnemonic: Name,
    encoding: usize,
}

/// An opcode in one of its encoding's forms, which it may turn out to lack.
pub(super) struct Candidate {
    listing: u32,
    /// Its encoding, and its place among that one's forms.
    pub place: (u16, u16),
    pub number: u32,
    form: OnceLock<Option<Box<Form>>>,
}

impl Isa {
    pub fn new(spec: Arc<Spec>, target: Target) -> Result<Isa> {
        let scope = Scope::new(&spec, &target);
        let opcodes = spec.opcodes().len();
        let mut isa = Isa {
            registers: Arc::new(Registers::new(&scope)?),
            encodings: read_encodings(&scope)?,
            listings: Vec::with_capacity(opcodes),
            candidates: Vec::with_capacity(2 * opcodes),
            mnemonics: Mnemonics::with_capacity(opcodes / 2),
            halves: OnceLock::new(),
            decode_index: OnceLock::new(),
            shapes: Mutex::default(),
            spec: spec.clone(),
            target: target.clone(),
            is_r600: target.descends_from("evergreen"),
        };
        let mut aliases = Vec::new();
        for (index, declaration) in spec.opcodes().iter().enumerate() {
            let first = isa.candidates.len() as u32;
            if let Some(names) = isa.list(&scope, index, declaration)? {
                let candidates = first..isa.candidates.len() as u32;
                aliases.extend(names.into_iter().map(|name| (name, candidates.clone())));
            }
        }
        // After the mnemonics, so that an opcode's own name wins.
        for (name, candidates) in aliases {
            isa.mnemonics.add(name, candidates);
        }
        if !spec.is_embedded() {
            isa.validate()?;
        }
        Ok(isa)
    }

    pub fn spec(&self) -> &Arc<Spec> {
        &self.spec
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    /// `None` if the spec has no such trait of whole opcodes.
    pub fn has_trait(&self, form: &Form, name: &str) -> Option<bool> {
        let mut scope = Scope::new(&self.spec, &self.target);
        scope.opcode = Some(&self.spec.opcodes()[form.opcode.declaration]);
        (scope.encoding, scope.signature) = (&form.opcode.encoding, &form.signature);
        scope.has_trait(name)
    }

    /// Without those that a rule forbids outright, as one does VOPD in a wave of 64.
    pub fn forms(&self) -> impl Iterator<Item = &Form> {
        (0..self.candidates.len() as u32).filter_map(|candidate| self.allowed_form(candidate))
    }

    /// Those of [`Isa::forms`] that are half of a pair.
    pub fn halves(&self) -> impl Iterator<Item = &Form> {
        let is_half = |&candidate: &u32| self.allowed_form(candidate).is_some_and(Form::is_half);
        let find = || (0..self.candidates.len() as u32).filter(is_half).collect();
        let halves = self.halves.get_or_init(find).iter();
        halves.filter_map(|&candidate| self.form(candidate))
    }

    fn allowed_form(&self, candidate: u32) -> Option<&Form> {
        let form = self.form(candidate);
        form.filter(|form| form.rules.iter().all(|r| r.holds.as_constant().is_none()))
    }

    /// The forms of the longest mnemonic that `word` starts with, and that mnemonic's length.
    pub fn forms_named(&self, word: &str) -> (impl Iterator<Item = &Form> + use<'_>, usize) {
        let (candidates, stem) = self.mnemonics.longest(word);
        let forms = candidates
            .iter()
            .filter_map(|&candidate| self.form(candidate));
        (forms, stem)
    }

    /// Makes every form now, and reports the first fault in the tables.
    pub fn validate(&self) -> Result<()> {
        for declaration in self.spec.opcodes() {
            for line in declaration.directives() {
                self.validate_opcode_line(line)?;
            }
        }
        for section in [Section::Names, Section::Format, Section::Encoding] {
            for line in self
                .spec
                .section(section)
                .flat_map(|declaration| &declaration.body)
            {
                self.spec.check_generations(line)?;
            }
        }
        for candidate in &self.candidates {
            let _ = candidate.form.set(self.make(candidate)?);
        }
        let _ = self.decode_index.set(DecodeIndex::new(self)?);
        Ok(())
    }

    #[inline]
    pub(super) fn form(&self, candidate: u32) -> Option<&Form> {
        let candidate = &self.candidates[candidate as usize];
        let make = || {
            self.make(candidate)
                .unwrap_or_else(|error| panic!("{error}"))
        };
        candidate.form.get_or_init(make).as_deref()
    }

    pub(super) fn form_name(&self, (encoding, form): (u16, u16)) -> &str {
        &self.encodings[usize::from(encoding)].forms[usize::from(form)].0
    }

    fn make(&self, candidate: &Candidate) -> Result<Option<Box<Form>>> {
        let listing = &self.listings[candidate.listing as usize];
        let encoding = &self.encodings[listing.encoding];
        let source = &self.spec.opcodes()[listing.declaration];
        let declaration = self.meant_by(source)?.unwrap_or(listing.declaration);
        let meant = &self.spec.opcodes()[declaration];
        let Some(shape) = self.shape(candidate.place, source, meant)? else {
            return Ok(None);
        };
        let opcode = Opcode {
            id: meant.id.clone(),
            mnemonic: listing.mnemonic.clone(),
            declaration,
            encoding: encoding.name.clone(),
            is_vector: encoding.is_vector,
        };
        let form = Form::new(shape, opcode, candidate.number).ok_or_else(|| {
            let (number, form) = (candidate.number, self.form_name(candidate.place));
            let message = format!("{number:#x} is not an opcode of {form} on {}", self.target);
            source.header.whole_error(message)
        });
        form.map(|form| Some(Box::new(form)))
    }

    /// `same_as ID`: the opcode computes what that one does, and the engines take it for that one.
    fn meant_by(&self, source: &OpcodeDeclaration) -> Result<Option<usize>> {
        let find = |line: &Directive| {
            let id = line.word(0)?;
            let index = self
                .spec
                .opcodes()
                .iter()
                .position(|opcode| opcode.id == id);
            index.ok_or_else(|| line.error(format!("no opcode is called `{id}`")))
        };
        source
            .directives_named("same_as")
            .next()
            .map(find)
            .transpose()
    }

    fn shape(
        &self,
        place: (u16, u16),
        source: &OpcodeDeclaration,
        meant: &OpcodeDeclaration,
    ) -> Result<Option<Arc<Shape>>> {
        let shapes = || self.shapes.lock().expect("nothing panics under the lock");
        let key = (place, source.profile());
        if let Some(known) = shapes().get(&key) {
            return Ok(known.clone());
        }
        let declaration = self.spec.find(Section::Form, self.form_name(place));
        let mut shape = instantiate(
            &Scope::new(&self.spec, &self.target),
            declaration.expect("encodings name forms"),
            source,
            &self.encodings[usize::from(place.0)].name,
            &self.registers,
        )?;
        if let Some(shape) = shape.as_mut().filter(|_| !std::ptr::eq(source, meant)) {
            let own = std::mem::replace(&mut shape.signature, meant.signature(&self.target)?);
            let outline = |parameter: &Parameter| (parameter.is_output, parameter.ty);
            if !own
                .iter()
                .map(outline)
                .eq(shape.signature.iter().map(outline))
            {
                let message = format!("`{}` has operands of other types", meant.id);
                return Err(source.header.whole_error(message));
            }
        }
        Ok(shapes().entry(key).or_insert(shape.map(Arc::new)).clone())
    }

    /// Adds the opcode if the target has it, and then gives its aliases.
    fn list(
        &mut self,
        scope: &Scope<'_>,
        index: usize,
        declaration: &OpcodeDeclaration,
    ) -> Result<Option<Vec<Name>>> {
        let (mut mnemonic, mut aliases) = (declaration.id.clone(), Vec::new());
        let mut numbers: SmallVec<[(usize, u32); 2]> = SmallVec::new();
        for line in declaration.table_lines() {
            match line.first_word() {
                "has" | "lacks" => {}
                keyword @ ("name" | "rename" | "alias") => {
                    let line = &scope.target.narrow(line)?;
                    let name = scope.target.select(line, 0);
                    let Some(name) = name.filter(|_| scope.applies(line).unwrap_or(false)) else {
                        continue;
                    };
                    let name = line.word_of(name)?;
                    match keyword {
                        "alias" => aliases.push(name.into()),
                        "rename" => aliases.push(std::mem::replace(&mut mnemonic, name.into())),
                        _ => mnemonic = name.into(),
                    }
                }
                keyword => {
                    if let Some(encoding) = self.encodings.iter().position(|e| e.name == keyword) {
                        let line = &scope.target.narrow(line)?;
                        numbers.extend(scope.selected(line, 0)?.map(|number| (encoding, number)));
                    }
                }
            }
        }
        let first = self.candidates.len() as u32;
        for &(encoding, number) in &numbers {
            let forms = self.encodings[encoding].forms.iter().enumerate();
            self.candidates
                .extend(forms.map(|(form, (_, offset))| Candidate {
                    listing: self.listings.len() as u32,
                    place: (encoding as u16, form as u16),
                    number: number.saturating_add(*offset),
                    form: OnceLock::new(),
                }));
            self.listings.push(Listing {
                declaration: index,
                mnemonic: mnemonic.clone(),
                encoding,
            });
        }
        if numbers.is_empty() {
            return Ok(None);
        }
        let added = first..self.candidates.len() as u32;
        self.mnemonics.add(mnemonic, added);
        Ok(Some(aliases))
    }

    fn validate_opcode_line(&self, line: &Directive) -> Result<()> {
        match line.keyword.as_str() {
            "has" | "lacks" => {
                for name in &line.arguments {
                    self.spec.lookup(Section::Trait, line, name)?;
                }
                let is_trait = |key: &str| self.spec.find(Section::Trait, key).is_some();
                match line.options.iter().find(|setting| !is_trait(&setting.key)) {
                    Some(setting) => Err(line.line.error(&setting.key_span, "unknown trait")),
                    None => Ok(()),
                }
            }
            "see" | "same_as" | "unsupported" | "llvm_differs" | "manual_differs" => {
                line.word(0).map(|_| ())
            }
            "name" | "rename" | "alias" | "type" => {
                Scope::new(&self.spec, &self.target).applies(line)?;
                self.spec.check_generations(line)
            }
            keyword if self.spec.find(Section::Encoding, keyword).is_some() => {
                self.spec.check_generations(line)
            }
            keyword => Err(line.error(format!("no encoding is called `{keyword}`"))),
        }
    }
}

fn read_encodings(scope: &Scope<'_>) -> Result<Vec<Encoding>> {
    let mut encodings = Vec::new();
    for declaration in scope.spec.section(Section::Encoding) {
        let header = &declaration.header;
        let is_vector = match header.word(1)? {
            "vector" => true,
            "scalar" => false,
            _ => return Err(header.error("an encoding is `scalar` or `vector`")),
        };
        let mut forms = Vec::new();
        for line in &declaration.body {
            if scope.spec.find(Section::Form, &line.keyword).is_none() {
                return Err(line.error("no form has this name"));
            }
            forms.extend(
                scope
                    .selected(line, 0)?
                    .map(|offset| (line.keyword.clone(), offset)),
            );
        }
        encodings.push(Encoding {
            name: declaration.name.clone(),
            is_vector,
            forms,
        });
    }
    Ok(encodings)
}
