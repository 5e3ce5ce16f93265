//! LLVM's calling conventions: the state that a function starts in, and what it must leave.

use super::Subject;
use super::placement::{Registers, Slot};
use super::world::{LDS_SIZE, POINTER_BITS};
use crate::codec::Isa;
use crate::ir::{Convention, Extension, Function, Layout, Parameter, Scalar, Source, Type, Value};
use crate::object::{Hardware, Preset, Routine, halves};
use crate::state::{FLAT_SCRATCH, MODE, SCRATCH_BASE, r600};
use crate::symbolic::Cell;
use crate::symbolic::function::{Entry, HALTED};
use crate::term::{Term, Terms};

/// These lie above all that a pointer reaches.
const RETURN_ADDRESS: u64 = 0x6000_0000_0000;
const ARGUMENTS: u64 = 0x5000_0000_0000;
const ARGUMENTS_SIZE: u64 = 1 << 16;
const STACK_POINTER: u32 = 0x2000;
const SCRATCH_SIZE: u64 = 1 << 24;
/// The last one has the work-item's ids. Further arguments are on the stack.
const ARGUMENT_VGPRS: u16 = 31;
const PIXEL_INPUTS: usize = 16;

/// Something that the function is given.
#[derive(Clone)]
pub struct Input {
    pub name: String,
    pub variable: Term,
    pub ty: Type,
}

#[derive(Clone)]
pub struct Call {
    pub entry: Entry,
    pub inputs: Vec<Input>,
    pub arguments: Vec<Value>,
    pub results: Vec<Slot>,
    /// The work-item's and the workgroup's, if it is a kernel.
    pub ids: Option<[[Term; 3]; 2]>,
    pub exit: u64,
    pub assumptions: Vec<&'static str>,
}

impl Call {
    pub fn new(terms: &mut Terms, subject: &Subject) -> Result<Call, String> {
        let (isa, function) = (subject.semantics.isa(), subject.function);
        let mut call = Call {
            entry: Entry::new(terms, isa.target().wave_size),
            inputs: Vec::new(),
            arguments: Vec::new(),
            results: Vec::new(),
            ids: None,
            exit: HALTED,
            assumptions: Vec::new(),
        };
        let hardware = &Hardware::new(&isa.target().lineage);
        call.entry.lds_size = LDS_SIZE;
        call.entry.stack = SCRATCH_BASE..SCRATCH_BASE + SCRATCH_SIZE;
        if hardware.has_architected_scratch() {
            call.set_words(FLAT_SCRATCH, halves(SCRATCH_BASE));
        }
        match function.convention {
            Convention::Kernel => call.kernel(terms, subject, hardware)?,
            _ if isa.is_r600() => return Err("on R600, a function that is not a kernel".into()),
            Convention::Shader(_) => call.shader(terms, subject)?,
            Convention::Default | Convention::Gfx => call.callable(terms, subject, hardware)?,
        }
        Ok(call)
    }

    /// Whether the caller may count on the register. It may on all vector registers of inactive lanes.
    pub fn keeps(&self, cell: Cell, was_active: bool) -> bool {
        self.returns()
            && match cell {
                Cell::Vector(..) if !was_active => true,
                Cell::Vector(index @ ..256, _) => index >= 40 && index % 16 >= 8,
                // Those that every release saves.
                Cell::Scalar(index @ 32..106) => was_active && (index % 16 < 8 || index >= 96),
                Cell::Scalar(index) => was_active && index == MODE,
                _ => false,
            }
    }

    pub fn returns(&self) -> bool {
        self.exit == RETURN_ADDRESS
    }

    fn callable(
        &mut self,
        terms: &mut Terms,
        subject: &Subject,
        hardware: &Hardware,
    ) -> Result<(), String> {
        let (isa, function) = (subject.semantics.isa(), subject.function);
        if function.result_inreg || function.parameters.iter().any(|it| it.inreg) {
            return Err("`inreg` outside a shader".into());
        }
        let (mut given, mut returned) = (registers(isa), registers(isa));
        for parameter in &function.parameters {
            let slots = given.place(&parameter.ty, &|_| false)?;
            self.pass(terms, parameter, &slots, false);
        }
        self.results = returned.place(&function.result, &|_| false)?;
        if given.vectors.max(returned.vectors) > ARGUMENT_VGPRS {
            return Err("arguments or results on the stack".into());
        }
        self.set_words(0, hardware.scratch_buffer(self.entry.wave_size));
        self.set_words(30, halves(RETURN_ADDRESS));
        self.set_words(32, [STACK_POINTER]);
        self.set_words(MODE, [mode(function, isa)]);
        // Before GFX9, FLAT_SCRATCH has an offset and not an address.
        let has_address = isa.target().descends_from("gfx9");
        self.set_words(
            FLAT_SCRATCH,
            halves(if has_address { SCRATCH_BASE } else { 0 }),
        );
        // With a buffer, the stack pointer counts the bytes of the whole wave.
        let scale = if hardware.has_architected_scratch() {
            self.entry.wave_size
        } else {
            1
        };
        self.entry.stack.start += u64::from(STACK_POINTER * scale);
        self.exit = RETURN_ADDRESS;
        Ok(())
    }

    fn shader(&mut self, terms: &mut Terms, subject: &Subject) -> Result<(), String> {
        let (isa, function) = (subject.semantics.isa(), subject.function);
        let is_integer = |ty: &Type| !matches!(ty, Type::Float(format) if format.width() <= 32);
        self.results = registers(isa).place(&function.result, &is_integer)?;
        let is_scalar = |slot: &Slot| matches!(slot.cells[0], Cell::Scalar(_));
        let is_alike = self.results.iter().any(is_scalar);
        if is_alike && function.parameters.iter().any(|it| !it.inreg) {
            (self.assumptions)
                .push("all lanes have the same arguments, since a result is in an SGPR");
        }
        let (mut given, mut spare) = (registers(isa), registers(isa));
        let (is_passed, skipped) = pixel_inputs(function)?;
        (given.scalars, given.vectors) = (2 * u8::from(subject.routine.is_for_mesa), skipped);
        for (parameter, is_passed) in function.parameters.iter().zip(is_passed) {
            let from = if is_passed { &mut given } else { &mut spare };
            let mut slots = from.place(&parameter.ty, &|_| parameter.inreg)?;
            (slots.iter_mut().filter(|_| !is_passed)).for_each(|slot| slot.cells.clear());
            self.pass(terms, parameter, &slots, parameter.inreg || is_alike);
        }
        if given.scalars > 40 || given.vectors > 128 {
            return Err("more arguments than a shader has registers for".into());
        }
        let is_merged = |name: &String| ["amdgpu_hs", "amdgpu_gs"].contains(&name.as_str());
        if subject.routine.has_own_scratch_buffer {
            if matches!(&function.convention, Convention::Shader(name) if is_merged(name)) {
                return Err("scratch in a hull or geometry shader".into());
            }
            self.set_words(given.scalars, [0]);
        }
        self.set_words(MODE, [mode(function, isa)]);
        if function.result != Type::Void {
            self.exit = subject.routine.code.len() as u64;
        }
        Ok(())
    }

    fn kernel(
        &mut self,
        terms: &mut Terms,
        subject: &Subject,
        hardware: &Hardware,
    ) -> Result<(), String> {
        let (is_r600, routine) = (subject.semantics.isa().is_r600(), subject.routine);
        let mode = routine
            .mode(hardware)
            .ok_or("a kernel without a descriptor")?;
        if routine.has_own_lds() {
            return Err("a kernel with LDS of its own".into());
        }
        self.set_words(MODE, [if is_r600 { r600::MODE } else { mode }]);
        let base = if is_r600 { r600::ARGUMENTS } else { ARGUMENTS };
        self.entry.argument_addresses = base..base + ARGUMENTS_SIZE;
        let (layout, mut offset) = (Layout { is_r600 }, 0u32);
        for parameter in &subject.function.parameters {
            offset = offset.next_multiple_of(layout.alignment(&parameter.ty));
            let address = base + u64::from(routine.argument_offset + offset);
            offset = offset.saturating_add(layout.size(&parameter.ty));
            if u64::from(offset) > ARGUMENTS_SIZE / 4 {
                return Err("over 16 KiB of arguments".into());
            }
            self.lay_out(terms, parameter, layout, address);
        }
        let ids = [("workitem", 10), ("workgroup", 32)].map(|(name, width)| {
            ["x", "y", "z"].map(|axis| {
                // GFX12 keeps the outer two in one register.
                let is_short =
                    axis != "x" && subject.semantics.isa().target().descends_from("gfx12");
                let ty = Type::Int(if is_short { width.min(16) } else { width });
                let id = self.input(terms, format!("{name}.id.{axis}"), &ty, layout, width == 32);
                terms.zero_extend(id, 32)
            })
        });
        self.ids = Some(ids);
        match is_r600 {
            true => {
                let cells = [0, 1, 2, 4, 5, 6].map(|index| Cell::Vector(index, 0));
                (self.entry.registers).extend(cells.into_iter().zip(ids.concat()));
            }
            false => self.launch(terms, routine, hardware, ids),
        }
        Ok(())
    }

    fn launch(
        &mut self,
        terms: &mut Terms,
        routine: &Routine,
        hardware: &Hardware,
        [item, group]: [[Term; 3]; 2],
    ) {
        if routine.guesses_user_registers() {
            (self.assumptions).push("the kernel takes its arguments' address from the right SGPRs, which only a descriptor would show");
        }
        let addresses = [ARGUMENTS, ARGUMENTS + ARGUMENTS_SIZE / 2];
        for (index, preset) in routine.presets(hardware, self.entry.wave_size, addresses) {
            let value = match preset {
                Preset::Word(word) => Term::constant(word.into(), 32),
                Preset::WorkgroupId(dimension) => group[dimension],
                Preset::OuterWorkgroupIds => {
                    let [y, z] = [group[1], group[2]].map(|id| terms.resize(id, 16));
                    terms.concat(z, y)
                }
                Preset::Argument(word) => {
                    self.entry.argument(terms, ARGUMENTS + 4 * word as u64, 32)
                }
            };
            self.entry.registers.insert(Cell::Scalar(index), value);
        }
        let given = &item[..routine.item_dimensions()];
        let packed = given.iter().map(|id| terms.resize(*id, 10));
        let packed = Vec::from_iter(packed)
            .into_iter()
            .reduce(|low, high| terms.concat(high, low));
        let words = match packed.filter(|_| hardware.packs_item_ids()) {
            Some(packed) => vec![terms.zero_extend(packed, 32)],
            None => given.to_vec(),
        };
        (self.entry.registers).extend((0..).map(|index| Cell::Vector(index, 0)).zip(words));
    }

    fn input(
        &mut self,
        terms: &mut Terms,
        name: String,
        ty: &Type,
        layout: Layout,
        is_uniform: bool,
    ) -> Term {
        let (bits, ty) = (layout.bits(ty), ty.clone());
        let free = if matches!(ty, Type::Pointer(_)) {
            bits.min(POINTER_BITS)
        } else {
            bits
        };
        let variable = self.entry.variable(terms, "input", free, is_uniform);
        self.inputs.push(Input { name, variable, ty });
        terms.zero_extend(variable, bits)
    }

    /// Makes the parameter's value, a scalar at a time.
    fn argument(
        &mut self,
        terms: &mut Terms,
        parameter: &Parameter,
        layout: Layout,
        is_uniform: bool,
    ) -> Vec<Term> {
        let leaves = layout.scalars(&parameter.ty).into_iter().enumerate();
        let value = Vec::from_iter(leaves.map(|(index, (_, ty))| {
            let name = match ty == parameter.ty {
                true => format!("%{}", parameter.name),
                false => format!("%{}[{index}]", parameter.name),
            };
            self.input(terms, name, &ty, layout, is_uniform)
        }));
        (self.arguments).push(value.iter().copied().map(Scalar::defined).collect());
        value
    }

    /// The bits of a register that the value does not fill are anything.
    fn pass(&mut self, terms: &mut Terms, parameter: &Parameter, slots: &[Slot], is_uniform: bool) {
        let value = self.argument(terms, parameter, Layout::default(), is_uniform);
        for (slot, mut bits) in slots
            .iter()
            .zip(value)
            .filter(|(slot, _)| !slot.cells.is_empty())
        {
            if slot.low > 0 {
                let below = terms.resize(self.entry.registers[&slot.cells[0]], slot.low);
                bits = terms.concat(bits, below);
            }
            let width = 32 * slot.cells.len() as u32;
            let whole = match parameter.extension {
                Extension::None if bits.width() < width => {
                    let rest =
                        self.entry
                            .variable(terms, "padding", width - bits.width(), is_uniform);
                    terms.concat(rest, bits)
                }
                Extension::Sign => terms.sign_extend(bits, width),
                _ => terms.zero_extend(bits, width),
            };
            for (word, cell) in (0..).zip(&slot.cells) {
                (self.entry.registers)
                    .insert(*cell, terms.extract(whole, 32 * word + 31, 32 * word));
            }
        }
    }

    /// As a store would leave it.
    fn lay_out(&mut self, terms: &mut Terms, parameter: &Parameter, layout: Layout, address: u64) {
        let value = self.argument(terms, parameter, layout, true);
        for ((start, _), bits) in layout.scalars(&parameter.ty).into_iter().zip(value) {
            let mut done = 0;
            while done < bits.width() {
                let (at, low) = (address + u64::from((start + done) / 8), (start + done) % 8);
                let count = (8 - low).min(bits.width() - done);
                let mut byte = terms.extract(bits, done + count - 1, done);
                if let Some(earlier) = self.entry.argument_bytes.get(&at).filter(|_| low > 0) {
                    let below = terms.resize(*earlier, low);
                    byte = terms.concat(byte, below);
                }
                (self.entry.argument_bytes).insert(at, terms.zero_extend(byte, 8));
                done += count;
            }
        }
    }

    fn set_words(&mut self, first: u8, words: impl IntoIterator<Item = u32>) {
        let words = words
            .into_iter()
            .map(|word| Term::constant(word.into(), 32));
        (self.entry.registers).extend(
            words
                .zip(first..)
                .map(|(word, at)| (Cell::Scalar(at), word)),
        );
    }
}

fn registers(isa: &Isa) -> Registers {
    Registers {
        packs_halves: isa.target().descends_from("gfx8"),
        scalars: 0,
        vectors: 0,
    }
}

/// Which parameters have registers, and how many VGPRs come before them. A pixel shader gets only
/// the inputs that it uses or asks for, but always some that interpolate.
fn pixel_inputs(function: &Function) -> Result<(Vec<bool>, u16), String> {
    let mut is_passed = vec![true; function.parameters.len()];
    if function.convention != Convention::Shader("amdgpu_ps".into()) {
        return Ok((is_passed, 0));
    }
    let asked = function.attribute("InitialPSInputAddr").unwrap_or("0");
    let mut allocated: u32 = asked
        .parse()
        .map_err(|_| "`InitialPSInputAddr` that is not decimal")?;
    let inputs = (function.parameters.iter().zip(&mut is_passed)).filter(|(it, _)| !it.inreg);
    for (number, (parameter, is_passed)) in inputs.take(PIXEL_INPUTS).enumerate() {
        if parameter.ty.is_aggregate() {
            return Err(format!("a pixel shader's input of type {}", parameter.ty));
        }
        let mut operands = function.instructions().flat_map(|it| &it.operands);
        let is_used =
            operands.any(|it| matches!(&it.source, Source::Local(name) if *name == parameter.name));
        allocated |= u32::from(is_used) << number;
        *is_passed = allocated >> number & 1 == 1;
    }
    let lacks_weights = allocated & 0x7f == 0 || allocated & 0xf == 0 && allocated >> 11 & 1 == 1;
    Ok((is_passed, if lacks_weights { 2 } else { 0 }))
}

/// The MODE that a function which is not a kernel is compiled for.
fn mode(function: &Function, isa: &Isa) -> u32 {
    let general = function.attribute("denormal-fp-math").unwrap_or("ieee");
    let denormals = |setting: &str| {
        let (results, sources) = setting.split_once(',').unwrap_or((setting, setting));
        u32::from(results != "preserve-sign") << 1 | u32::from(sources != "preserve-sign")
    };
    let single = denormals(
        function
            .attribute("denormal-fp-math-f32")
            .unwrap_or(general),
    );
    let flag = |name, usual| u32::from(function.attribute(name).map_or(usual, |it| it == "true"));
    let is_compute = !matches!(function.convention, Convention::Shader(_));
    let flags = flag("amdgpu-ieee", is_compute) << 9 | flag("amdgpu-dx10-clamp", true) << 8;
    let has_flags = !isa.target().descends_from("gfx12");
    single << 4 | denormals(general) << 6 | if has_flags { flags } else { 0 }
}
