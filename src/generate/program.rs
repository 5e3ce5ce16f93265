//! Code with the states to run it from.

use super::{Dice, Style, float, instruction, memory, r600, values};
use crate::codec::{Argument, Form, Inst, Isa};
use crate::state::{
    Choices, EXEC, FLAT_SCRATCH, M0, MODE, MOST_LANES, Machine, Register, VCC, Vector, Wave,
};
use crate::symbolic::{Semantics, registers_of};

/// The most combinations of boundary values in one opcode's sweep.
const VECTOR_SWEEP: usize = 1728;
const SCALAR_SWEEP: usize = 576;
/// A short sweep of floats is repeated, so that it meets several modes.
const FEWEST_MODES: usize = 8;
/// The bit of MODE with which M0 moves the VGPRs of GFX8 and GFX9.
const INDEXING_MODE: u32 = 1 << 27;
/// MODE, and the halves of the scratch base.
const HARDWARE_REGISTERS: [u32; 4] = [1, 1, 20, 21];

#[derive(Clone, Debug)]
pub struct Program {
    pub code: Vec<u8>,
    /// Its waves differ only in their vector registers, as those of a vector do.
    pub machine: Machine,
    pub choices: Choices,
}

impl Program {
    pub fn to_vector(&self, target: &str) -> Vector {
        let (code, choices) = (self.code.clone(), self.choices.clone());
        Vector::of(target, code, &self.machine, choices)
    }

    /// With at most four of its lanes active, since each costs a solver much.
    pub fn thinned(mut self, dice: &mut impl Dice) -> Program {
        let kept = few_lanes(self.machine.waves[0].size, dice);
        for wave in &mut self.machine.waves {
            if wave.pair(EXEC).count_ones() > 4 {
                wave.set_pair(EXEC, wave.pair(EXEC) & kept);
            }
        }
        self
    }
}

/// Up to five instructions of any of the forms, on up to three waves. Waves would race for
/// memory, so only a wave that is alone uses it.
pub fn mixed_program(
    semantics: &Semantics<'_>,
    forms: &[&Form],
    dice: &mut impl Dice,
) -> Option<Program> {
    if semantics.isa().is_r600() {
        return r600::mixed_case(semantics.isa(), forms, dice);
    }
    let waves = 1 + dice.below(3) as usize;
    let chosen = (0..=dice.below(5)).map(|_| dice.pick(forms));
    let chosen = Vec::from_iter(chosen.filter(|form| waves == 1 || !memory::uses_memory(form)));
    (!chosen.is_empty()).then(|| random_program(semantics, &chosen, waves, dice))?
}

/// One instruction of each form, with random values in all that they name.
pub fn random_program(
    semantics: &Semantics<'_>,
    forms: &[&Form],
    waves: usize,
    dice: &mut impl Dice,
) -> Option<Program> {
    if semantics.isa().is_r600() {
        return r600::case(semantics.isa(), forms, dice);
    }
    let (mut code, mut insts) = (Vec::new(), Vec::new());
    for form in forms {
        let mut inst = instruction(semantics.isa(), form, Style::Runnable, dice)?;
        if memory::uses_memory(form) {
            inst = memory::with_addressing(semantics.isa().target(), inst, dice);
        }
        inst = with_hardware_register(inst, dice).unwrap_or(inst);
        code.extend(inst.standalone(std::array::from_fn(|_| values::word(dice))));
        insts.extend(inst.halves());
    }
    let mut program = Program {
        code,
        machine: Machine::of(random_waves(semantics.isa(), &insts, waves, dice)),
        choices: random_choices(semantics, &insts, dice),
    };
    if forms.iter().any(|form| memory::uses_memory(form)) {
        memory::furnish(semantics, &insts, &mut program, dice);
    }
    Some(program)
}

/// Few of the 64 registers are modelled, and few wide fields are free of reserved bits.
fn with_hardware_register<'a>(inst: Inst<'a>, dice: &mut impl Dice) -> Option<Inst<'a>> {
    let signature = &inst.form.signature;
    let position = signature.iter().position(|it| it.name == "hardware_bits")?;
    let slot = (inst.form.slots.iter()).find(|slot| slot.parameter == Some(position))?;
    let widest = dice.pick(&[1, 4, 32]);
    let field = dice.below(widest) << 11 | dice.below(32) << 6;
    inst.with_value(&slot.name, field | dice.pick(&HARDWARE_REGISTERS))
}

fn random_waves(isa: &Isa, insts: &[Inst<'_>], count: usize, dice: &mut impl Dice) -> Vec<Wave> {
    let mut wave = Wave::new(isa.target().wave_size);
    let named = insts.iter().flat_map(Inst::arguments);
    let mut registers = Vec::from_iter(named.flat_map(registers_of));
    wave.scc = dice.one_in(2);
    wave.set_pair(VCC, values::lane_mask(dice));
    wave.scalars[usize::from(MODE)] = float::mode(dice);
    wave.scalars[usize::from(M0)] = values::word(dice);
    if insts.iter().any(|inst| inst.opcode().contains("etreg")) {
        wave.set_pair(FLAT_SCRATCH, dice.bits());
    }
    let indexing = random_indexing(isa, insts, &mut wave, dice);
    if let Some(m0) = indexing {
        let further = |register: &Register| further_on(*register, m0);
        registers.extend(Vec::from_iter(registers.iter().flat_map(further)));
    }
    let mut previous = 0;
    for register in &registers {
        if let Register::Scalar(index) = register {
            previous = related_word(previous, dice);
            wave.scalars[usize::from(*index)] = previous;
        }
    }
    if let Some(m0) = indexing {
        wave.scalars[usize::from(M0)] = m0;
    }
    wave.set_pair(EXEC, values::lane_mask(dice));
    let mut waves = vec![wave; count];
    // A fuzzer steers the first lanes; the rest come from one seed, to keep its inputs short.
    let mut bulk = fastrand::Rng::with_seed(dice.bits());
    let has_floats = !bulk.one_in(8);
    if has_floats {
        let sources = insts.iter().flat_map(float::sources);
        let floats = Vec::from_iter(sources.flat_map(|(source, _)| registers_of(source)));
        registers.retain(|register| !floats.contains(register));
    }
    for wave in &mut waves {
        let mut row = [previous; MOST_LANES];
        for register in &registers {
            if let Register::Vector(index) = register {
                for (lane, value) in row[..wave.size as usize].iter_mut().enumerate() {
                    *value = match lane {
                        0 | 1 => related_word(*value, dice),
                        _ => related_word(*value, &mut bulk),
                    };
                }
                row[wave.size as usize..].fill(0);
                wave.vectors.insert(*index, row);
            }
        }
    }
    if has_floats {
        for inst in insts {
            float::fill_sources(inst, &mut waves, &mut bulk);
        }
    }
    waves
}

/// An M0 that moves registers only a little, if the code may take it as an index.
fn random_indexing(
    isa: &Isa,
    insts: &[Inst<'_>],
    wave: &mut Wave,
    dice: &mut impl Dice,
) -> Option<u32> {
    let target = isa.target();
    // Later targets have another use for the bit, which must move nothing.
    if target.descends_from("gfx8") && dice.one_in(16) {
        wave.scalars[usize::from(MODE)] |= INDEXING_MODE;
        return Some(dice.below(16) << 12 | dice.below(8));
    }
    let any_is = |word: &str| insts.iter().any(|inst| inst.opcode().contains(word));
    // Those with two indexes have the second in the high half.
    let has_two = any_is("movrelsd_2") || any_is("swaprel");
    ((has_two || any_is("movrel")) && !dice.one_in(8))
        .then(|| dice.below(if has_two { 8 } else { 1 }) << 16 | dice.below(8))
}

/// The registers that M0 can move this one to.
fn further_on(register: Register, m0: u32) -> impl Iterator<Item = Register> {
    let steps = [m0 & 7, m0 >> 16].into_iter();
    steps.filter_map(move |step| match register {
        Register::Scalar(index) if index < VCC - 8 => Some(Register::Scalar(index + step as u8)),
        Register::Vector(index) if index < 248 => Some(Register::Vector(index + step as u16)),
        _ => None,
    })
}

/// Half of the freedoms that the instructions have are taken.
fn random_choices(semantics: &Semantics<'_>, insts: &[Inst<'_>], dice: &mut impl Dice) -> Choices {
    let mut choices = Choices::default();
    for freedom in insts.iter().flat_map(|inst| semantics.freedoms(inst.form)) {
        let value = match dice.below(8) {
            0..=3 => continue,
            4 => 1,
            5 => u64::from(dice.below(17)).wrapping_sub(8),
            _ => dice.bits(),
        };
        choices.set(freedom, None, value);
    }
    choices
}

/// One to four of a wave's lanes.
pub(super) fn few_lanes(wave_size: u32, dice: &mut impl Dice) -> u64 {
    (0..=dice.below(4)).fold(0, |lanes, _| lanes | 1 << dice.below(wave_size))
}

/// Every combination of boundary values in the sources of one plain instruction.
pub fn boundary_programs(isa: &Isa, form: &Form, dice: &mut impl Dice) -> Vec<Program> {
    if isa.is_r600() && !r600::stands_alone(form) {
        return r600::further_cases(isa, form, dice);
    }
    let wave_size = isa.target().wave_size;
    // Boundary values are no addresses.
    let plain = instruction(isa, form, Style::Plain, dice).filter(|_| !memory::uses_memory(form));
    let Some(inst) = plain else {
        return Vec::new();
    };
    let (lanes, most) = if form.opcode.is_vector {
        (wave_size as usize, VECTOR_SWEEP)
    } else {
        (1, SCALAR_SWEEP)
    };
    let sources = swept_sources(&inst, most);
    let combinations: usize = sources.iter().map(|(_, values)| values.len()).product();
    let code = inst.standalone([0; 4]);
    let program = |first: usize| {
        let mut wave = Wave::new(wave_size);
        wave.scc = dice.one_in(2);
        wave.scalars[usize::from(MODE)] = float::mode(dice);
        wave.set_pair(
            EXEC,
            if lanes > 1 {
                u64::MAX
            } else {
                values::lane_mask(dice)
            },
        );
        for mask in inst.inputs().filter(|input| input.is_lane_mask) {
            store(&mut wave, mask, 0, dice.bits());
        }
        for lane in 0..lanes {
            let mut rest = first + lane;
            for (source, values) in &sources {
                store(&mut wave, *source, lane, values[rest % values.len()]);
                rest /= values.len();
            }
        }
        Program {
            code: code.clone(),
            machine: Machine::of([wave]),
            choices: Choices::default(),
        }
    };
    let firsts = (0..combinations).step_by(lanes);
    let has_floats = form.signature.iter().any(|operand| operand.ty.is_float());
    let count = firsts.len().max(if has_floats { FEWEST_MODES } else { 1 });
    firsts.cycle().take(count).map(program).collect()
}

fn swept_sources<'a>(inst: &Inst<'a>, most: usize) -> Vec<(Argument<'a>, Vec<u64>)> {
    let is_swept = |argument: &Argument<'_>| {
        !argument.is_lane_mask && registers_of(*argument).next().is_some()
    };
    let mut sources: Vec<Argument<'a>> = inst.inputs().filter(is_swept).collect();
    // The destination may be read as well, as by s_addk_i32 and s_bitset1_b32.
    if sources.len() < 2 && !inst.form.opcode.is_vector {
        sources.extend(inst.outputs().filter(is_swept));
    }
    let each = (1..=most)
        .take_while(|each| each.pow(sources.len() as u32) <= most)
        .last()
        .unwrap_or(1);
    let with_values = |source: Argument<'a>| {
        let mut values =
            match float::sources(inst).find(|(float, _)| float.operand == source.operand) {
                Some((_, ty)) => float::boundaries(ty),
                None => values::boundaries(source.bits).to_vec(),
            };
        values.truncate(each);
        (source, values)
    };
    sources.into_iter().map(with_values).collect()
}

fn store(wave: &mut Wave, argument: Argument<'_>, lane: usize, value: u64) {
    for (register, word) in registers_of(argument).zip([value, value >> 32]) {
        wave.set(register, lane, word);
    }
}

/// Compares and extremes turn on values that are equal, or nearly so.
fn related_word(previous: u32, dice: &mut impl Dice) -> u32 {
    if dice.one_in(6) {
        return previous.wrapping_add(dice.pick(&[0, 0, 1, u32::MAX]));
    }
    values::word(dice)
}
