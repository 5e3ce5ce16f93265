//! Code with the states to run it from.

use super::{Dice, Style, instruction, values};
use crate::codec::{Argument, Form, Inst, Isa};
use crate::spec::Section;
use crate::state::{Choices, EXEC, Machine, Register, VCC, Vector, Wave};
use crate::symbolic::registers_of;

/// The most combinations of boundary values in one opcode's sweep.
const VECTOR_SWEEP: usize = 1728;
const SCALAR_SWEEP: usize = 576;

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
}

/// Up to five instructions of any of the forms, on up to three waves.
pub fn mixed_program(isa: &Isa, forms: &[&Form], dice: &mut impl Dice) -> Option<Program> {
    let chosen: Vec<&Form> = (0..=dice.below(5)).map(|_| dice.pick(forms)).collect();
    random_program(isa, &chosen, 1 + dice.below(3) as usize, dice)
}

/// One instruction of each form, with random values in all that they name.
pub fn random_program(
    isa: &Isa,
    forms: &[&Form],
    waves: usize,
    dice: &mut impl Dice,
) -> Option<Program> {
    let mut wave = Wave::new(isa.target().wave_size);
    let (mut code, mut registers) = (Vec::new(), Vec::new());
    for form in forms {
        let inst = instruction(isa, form, Style::Runnable, dice)?;
        code.extend(inst.standalone(std::array::from_fn(|_| values::word(dice))));
        for half in inst.halves() {
            registers.extend(half.arguments().flat_map(registers_of));
        }
    }
    wave.scc = dice.one_in(2);
    wave.set_pair(VCC, values::lane_mask(dice));
    let mut previous = 0;
    for register in &registers {
        if let Register::Scalar(index) = register {
            previous = related_word(previous, dice);
            wave.scalars[usize::from(*index)] = previous;
        }
    }
    wave.set_pair(EXEC, values::lane_mask(dice));
    let mut waves = vec![wave; waves];
    // A fuzzer steers the first lanes; the rest come from one seed, to keep its inputs short.
    let mut bulk = fastrand::Rng::with_seed(dice.bits());
    for wave in &mut waves {
        for lane in 0..wave.size as usize {
            for register in &registers {
                if let Register::Vector(index) = register {
                    previous = if lane < 2 {
                        related_word(previous, dice)
                    } else {
                        related_word(previous, &mut bulk)
                    };
                    wave.set_lane(*index, lane, previous);
                }
            }
        }
    }
    let mut choices = Choices::default();
    for freedom in isa.spec().section(Section::Freedom) {
        if dice.one_in(2) {
            choices.take(&freedom.name, None);
        }
    }
    Some(Program {
        code,
        machine: Machine::of(waves),
        choices,
    })
}

/// Every combination of boundary values in the sources of one plain instruction.
pub fn boundary_programs(isa: &Isa, form: &Form, dice: &mut impl Dice) -> Vec<Program> {
    let wave_size = isa.target().wave_size;
    let Some(inst) = instruction(isa, form, Style::Plain, dice) else {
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
    (0..combinations).step_by(lanes).map(program).collect()
}

fn swept_sources<'a>(inst: &Inst<'a>, most: usize) -> Vec<(Argument<'a>, &'static [u64])> {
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
        let values = values::boundaries(source.bits);
        (source, &values[..each.min(values.len())])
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
