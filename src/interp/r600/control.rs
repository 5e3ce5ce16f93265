//! The control flow opcodes. §3, §9.1, §10.1.
//!
//! The prose has JUMP and ELSE pop before they test. The tables, and the code that llc emits, have
//! them pop only if they jump.

use super::clause::{After, AluClause, Extension};
use super::stack::{Counter, Exit};
use super::step::{self, Action, Done, Running, Sequel, Step, Trouble, field};
use super::{rat, write};
use crate::codec::Inst;
use crate::state::r600::FLOW_CONSTANTS;

const WORD: u64 = 8;
const FETCH_SIZE: u64 = 16;
const BOOLEAN_CONSTANTS: u64 = FLOW_CONSTANTS + 4 * 32;

pub fn action(name: &str) -> Option<Action> {
    let alu = |after: After| step::action(move |step, inst| start_alu_clause(step, inst, after));
    Some(match name {
        // A fetch or a store is complete when it has been issued.
        "CF_NOP" | "PAD" | "CF_END" | "WAIT_ACK" | "SET_PRIORITY" => step::action(|_, _| Ok(())),

        "ALU" => alu(After::Pop(0)),
        "ALU_POP_AFTER" => alu(After::Pop(1)),
        "ALU_POP2_AFTER" => alu(After::Pop(2)),
        "ALU_ELSE_AFTER" => alu(After::Else),
        "ALU_BREAK" => alu(After::Leave(Exit::Break)),
        "ALU_CONTINUE" => alu(After::Leave(Exit::Continue)),
        "ALU_PUSH_BEFORE" => step::action(|step, inst| {
            step.flow.stack.push()?;
            start_alu_clause(step, inst, After::Pop(0))
        }),
        "ALU_VALID_PIXEL_MODE" => step::action(|step, inst| {
            step.lanes &= step.flow.stack.valid;
            start_alu_clause(step, inst, After::Pop(0))
        }),
        "ALU_EXTENDED" => step::action(|step, inst| {
            step.flow.extension = Some(Extension::new(inst));
            Ok(())
        }),
        "TC" | "TC_ACK" | "VC" | "VC_ACK" | "GDS" => {
            step::action(|step, inst| start_clause(step, inst, FETCH_SIZE, None))
        }

        "JUMP" => step::action(|step, inst| pop_and_jump_if(step.lanes == 0, step, inst)),
        "JUMP_ANY" => step::action(|step, inst| match step.lanes {
            0 => step.flow.stack.pop(field(inst, "pop")),
            _ => jump_if(true, step, inst),
        }),
        "JUMPTABLE" => step::action(jump_through_table),
        "PUSH" => step::action(push),
        "ELSE" => step::action(|step, inst| {
            let allowed = allowed_lanes(step, inst)?;
            step.flow.stack.invert(allowed)?;
            pop_and_jump_if(step.flow.stack.active == 0, step, inst)
        }),
        "POP" => step::action(|step, inst| {
            step.flow.stack.pop(field(inst, "pop"))?;
            step.flow.stack.active &= allowed_lanes(step, inst)?;
            Ok(())
        }),
        "KILL" => step::action(|step, inst| {
            step.flow.stack.valid &= !step.lanes;
            jump_if(step.flow.stack.valid == 0, step, inst)
        }),

        "LOOP_START_DX10" => step::action(|step, inst| start_loop(step, inst, Counter::default())),
        "LOOP_START" => step::action(|step, inst| start_loop(step, inst, counter(step, inst)?)),
        "LOOP_START_NO_AL" => step::action(|step, inst| {
            let rounds = counter(step, inst)?.rounds;
            let without_index = Counter::default();
            start_loop(
                step,
                inst,
                Counter {
                    rounds,
                    ..without_index
                },
            )
        }),
        "LOOP_END" => step::action(|step, inst| {
            let allowed = allowed_lanes(step, inst)?;
            jump_if(step.flow.stack.end_round(allowed)?, step, inst)
        }),
        "LOOP_BREAK" => step::action(|step, inst| leave_round(step, inst, Exit::Break)),
        "LOOP_CONTINUE" => step::action(|step, inst| leave_round(step, inst, Exit::Continue)),

        "CALL" => step::action(|step, inst| {
            let (stack, depth) = (&mut step.flow.stack, field(inst, "depth"));
            let is_made = step.lanes != 0 && stack.call(step.wave.pc, depth)?;
            jump_if(is_made, step, inst)
        }),
        "RETURN" => step::action(|step, _| {
            step.wave.pc = step.flow.stack.return_address()?;
            Ok(())
        }),
        _ => return write::action(name).or_else(|| rat::action(name)),
    })
}

/// Runs it in the lanes that pass its test.
pub fn run(action: &Action, step: &mut Step<'_, '_>, inst: &Inst<'_>) -> Done {
    let next = step.wave.pc;
    step.lanes = step.flow.stack.active & allowed_lanes(step, inst)?;
    action(step, inst)?;
    match step.flow.running.take() {
        Some(clause) => continue_clause(step, clause)?,
        None if ends_program(inst) => end_program(step, next),
        None => {}
    }
    Ok(())
}

/// Keeps the clause for the next step, or ends it. A program skips one that has no lanes.
pub fn continue_clause(step: &mut Step<'_, '_>, running: Running) -> Done {
    let is_bare = matches!(running.sequel, Sequel::EndOfBareCode);
    if step.wave.pc < running.end && (running.lanes != 0 || is_bare) {
        step.flow.running = Some(running);
        return Ok(());
    }
    if let Some(clause) = &running.alu {
        if !is_bare && !clause.queue.is_empty() {
            return Err(Trouble::Fault("ends a clause with data in the LDS queue"));
        }
        clause.finish(&mut step.flow.stack)?;
    }
    match running.sequel {
        Sequel::Resume { pc, ends: true } => end_program(step, pc),
        Sequel::Resume { pc, ends: false } => step.wave.pc = pc,
        Sequel::EndOfBareCode => step.flow.is_over = true,
    }
    Ok(())
}

fn ends_program(inst: &Inst<'_>) -> bool {
    // For the disassembler, every RETURN is an end.
    let is_return = inst.opcode() == "RETURN";
    field(inst, if is_return { "eop" } else { "ends" }) != 0
}

fn end_program(step: &mut Step<'_, '_>, pc: u64) {
    (step.wave.pc, step.wave.halted, step.flow.is_over) = (pc, true, true);
}

/// Those that its condition and its valid pixel mode let pass, whether they are active or not.
fn allowed_lanes(step: &Step<'_, '_>, inst: &Inst<'_>) -> Result<u64, Trouble> {
    let boolean = || Ok(step.memory.load(BOOLEAN_CONSTANTS, None)? >> field(inst, "const") & 1);
    let holds = match field(inst, "cond") {
        0 => true,
        1 => false,
        2 => boolean()? == 1,
        _ => boolean()? == 0,
    };
    Ok(match (holds, field(inst, "vpm")) {
        (false, _) => 0,
        (true, 0) => !0,
        (true, _) => step.flow.stack.valid,
    })
}

fn start_alu_clause(step: &mut Step<'_, '_>, inst: &Inst<'_>, after: After) -> Done {
    let clause = AluClause::new(step, inst, after);
    start_clause(step, inst, WORD, Some(Box::new(clause)))
}

/// Its count is of things of this `size`.
fn start_clause(
    step: &mut Step<'_, '_>,
    inst: &Inst<'_>,
    size: u64,
    alu: Option<Box<AluClause>>,
) -> Done {
    let (pc, ends) = (step.wave.pc, ends_program(inst));
    step.wave.pc = WORD * u64::from(field(inst, "address"));
    step.flow.running = Some(Running {
        lanes: step.lanes,
        end: step.wave.pc + size * u64::from(field(inst, "count") + 1),
        alu,
        sequel: Sequel::Resume { pc, ends },
    });
    Ok(())
}

fn jump_if(condition: bool, step: &mut Step<'_, '_>, inst: &Inst<'_>) -> Done {
    if condition {
        step.wave.pc = WORD * u64::from(field(inst, "target"));
    }
    Ok(())
}

fn pop_and_jump_if(condition: bool, step: &mut Step<'_, '_>, inst: &Inst<'_>) -> Done {
    if condition {
        step.flow.stack.pop(field(inst, "pop"))?;
    }
    jump_if(condition, step, inst)
}

fn jump_through_table(step: &mut Step<'_, '_>, inst: &Inst<'_>) -> Done {
    let register = field(inst, "select").checked_sub(4);
    let index = register.and_then(|register| step.flow.indexes.get(register as usize));
    let index = index.ok_or_else(|| Trouble::lacks("the constants of jump tables"))?;
    step.wave.pc += WORD * u64::from(*index);
    jump_if(step.lanes == 0, step, inst)
}

fn push(step: &mut Step<'_, '_>, inst: &Inst<'_>) -> Done {
    if step.lanes != 0 {
        step.flow.stack.push()?;
        step.flow.stack.active = step.lanes;
    }
    pop_and_jump_if(step.lanes == 0, step, inst)
}

fn counter(step: &Step<'_, '_>, inst: &Inst<'_>) -> Result<Counter, Trouble> {
    let address = FLOW_CONSTANTS + 4 * u64::from(field(inst, "const"));
    let constant = step.memory.load(address, None)?;
    Ok(Counter {
        rounds: Some(constant & 0xfff),
        first: Some(constant.cast_signed() << 8 >> 20),
        step: constant.cast_signed() >> 24,
    })
}

fn start_loop(step: &mut Step<'_, '_>, inst: &Inst<'_>, counter: Counter) -> Done {
    let is_skipped = step.lanes == 0 || counter.rounds == Some(0);
    if !is_skipped {
        step.flow.stack.enter_loop(step.lanes, counter)?;
    }
    pop_and_jump_if(is_skipped, step, inst)
}

fn leave_round(step: &mut Step<'_, '_>, inst: &Inst<'_>, exit: Exit) -> Done {
    let stack = &mut step.flow.stack;
    stack.leave_round(step.lanes, exit)?;
    stack.active &= !step.lanes;
    jump_if(stack.unwind_if_round_is_over(), step, inst)
}
