// A small Evergreen back end. Each pattern's name says what the prover should make of it.
include "Vocabulary.td"

def Word : RegisterClass<[i32, f32]>;
def Pair : RegisterClass<[i64, v2i32]>;
def low : SubRegIndex<0>;
def high : SubRegIndex<32>;
def ZERO : Register<248>;
def ONE_INT : Register<250>;
def LITERAL : Register<253>;
def Immediate : Operand;
def Off : Defaulted<(ops (i32 0))>;
def On : Defaulted<(ops (i32 1))>;

def Second : SubtargetFeature<"Age", "R600Subtarget::R700">;
def Third : SubtargetFeature<"Age", "R600Subtarget::EVERGREEN">;
def FourSlots : SubtargetFeature<"IsCayman", "true", [Third]>;
def : Processor<"rv770", [Second]>;
def : Processor<"cypress", [Third]>;
def : Processor<"cayman", [FourSlots]>;

def evergreen : Predicate<"Subtarget->getGeneration() >= AMDGPUSubtarget::EVERGREEN">;
def cayman : Predicate<"Subtarget->hasCaymanISA()">;
def notCayman : Predicate<"!Subtarget->hasCaymanISA()">;
def older : Predicate<"Subtarget->getGeneration() == AMDGPUSubtarget::R700">;
def novel : Predicate<"Subtarget->hasNovelty()">;

// The layout is that of the Evergreen manual's ALU_WORD0 and ALU_WORD1.
class Alu<dag inputs, list<dag> own> : Instruction<(outs Word:$d), inputs, own> {
  bits<11> d;
  bits<11> a;
  bits<11> b;
  bit last;
  bit HasNativeOperands = 1;
  bits<64> Inst = 0;
  let Inst{8-0} = a{8-0};
  let Inst{11-10} = a{10-9};
  let Inst{21-13} = b{8-0};
  let Inst{24-23} = b{10-9};
  let Inst{31} = last;
  let Inst{59-53} = d{6-0};
  let Inst{62-61} = d{10-9};
  let Predicates = [evergreen];
}

class Op2<bits<11> opcode, list<dag> own = []>
    : Alu<(ins On:$write, Word:$a, Word:$b, On:$last, Off:$literal), own> {
  bit write;
  let Inst{36} = write;
  let Inst{49-39} = opcode;
}

class Op3<bits<5> opcode, list<dag> own = []> : Alu<(ins Word:$a, Word:$b, Word:$c, On:$last), own> {
  bits<11> c;
  let Inst{40-32} = c{8-0};
  let Inst{43-42} = c{10-9};
  let Inst{49-45} = opcode;
}

class Selects<bits<11> opcode, SDNode op> : Op2<opcode, [(set Word:$d, (op Word:$a, Word:$b))]>;

def proved_add : Selects<0x34, add>;
def proved_sub : Selects<0x35, sub>;
def proved_or : Selects<0x31, or>;
def proved_xor : Selects<0x32, xor>;
def proved_shl : Selects<0x17, shl>;
def proved_sra : Selects<0x15, sra>;
let Predicates = [evergreen, notCayman] in
def proved_mul_evergreen : Selects<0x8f, mul>;
let Predicates = [cayman], isVector = 1 in
def proved_mul_cayman : Selects<0x8f, mul>;

def Equal : PatFrags<(ops), [(OtherVT SETEQ), (OtherVT SETUEQ)]>;
def proved_select : Op3<0x1c, [(set i32:$d, (selectcc i32:$a, 0, i32:$b, i32:$c, Equal))]>;

def BFE_UINT : Op3<0x4>;
def BFE_INT : Op3<0x5>;

let isPseudo = 1, usesCustomInserter = 1 in {
def CONSTANT : Instruction<(outs Word:$d), (ins Immediate:$value)>;
def MYSTERY : Instruction<(outs Word:$d), (ins Word:$a)>;
}

def ones : PatFrags<(ops), [(i32 imm)]> {
  let ImmediateCode = [{
    // Not all 32.
    return isMask(Imm) && Imm != -1;
  }];
}
def count : SDNodeXForm<[{ return bitCount(N); }]>;

let HasOneUse = 1 in
def lone_shl : PatFrags<(ops node:$x, node:$y), [(shl node:$x, node:$y)]>;
def or_like : PatFrags<(ops node:$x, node:$y), [(or node:$x, node:$y), (xor node:$x, node:$y)]>;
let IsNovel = 1 in
def novel_add : PatFrags<(ops node:$x, node:$y), [(add node:$x, node:$y)]>;
let PredicateCode = [{ return haveNoCommonBits(N); }] in
def disjoint_or : PatFrags<(ops node:$x, node:$y), [(or node:$x, node:$y)]>;
let OperandTransform = count in
def counted : PatFrags<(ops), [(imm)]>;
def undef_or_constant : PatFrags<(ops), [(undef), (imm)]>;
def Address : ComplexPattern<"SelectAddress">;

let Predicates = [evergreen] in {
def proved_constant : Pattern<(imm:$value), (CONSTANT imm:$value)>;
def proved_field : Pattern<(and (srl i32:$x, i32:$at), ones:$mask),
                           (BFE_UINT $x, $at, (CONSTANT (count $mask)))>;
def proved_by_poison : Pattern<(and i32:$x, (add (lone_shl 1, i32:$width), -1)),
                               (BFE_UINT $x, (CONSTANT 0), $width)>;
def proved_sign : Pattern<(sext_inreg i32:$x, i1), (BFE_INT $x, (i32 ZERO), (i32 ONE_INT))>;
def proved_wide : Pattern<(xor i64:$x, i64:$y), (REG_SEQUENCE Pair,
  (proved_xor (EXTRACT_SUBREG $x, low), (EXTRACT_SUBREG $y, low)), low,
  (proved_xor (EXTRACT_SUBREG $x, high), (EXTRACT_SUBREG $y, high)), high)>;
def proved_element : Pattern<(extractelt v2i32:$v, 1), (EXTRACT_SUBREG $v, high)>;
def proved_cast : Pattern<(f32 (bitconvert (i32 Word:$x))), (f32 Word:$x)>;
def proved_constant_in_register : Pattern<(add i32:$x, imm:$c), (proved_add $x, $c)>;

def refuted_constant_is_no_choice : Pattern<(add i32:$x, undef_or_constant), (proved_or $x, $x)>;
def refuted_full_width : Pattern<(and i32:$x, (srl -1, (sub 32, i32:$width))),
                                 (BFE_UINT $x, (CONSTANT 0), $width)>;
def refuted_second_alternative : Pattern<(or_like i32:$x, i32:$y), (proved_or $x, $y)>;
def refuted_leaf_transform : Pattern<(i32 imm:$c), (CONSTANT counted:$c)>;
def refuted_element : Pattern<(extractelt v2i32:$v, 1), (EXTRACT_SUBREG $v, low)>;
def refuted_lost_carry : Pattern<(add i64:$x, i64:$y), (REG_SEQUENCE Pair,
  (proved_add (EXTRACT_SUBREG $x, low), (EXTRACT_SUBREG $y, low)), low,
  (proved_add (EXTRACT_SUBREG $x, high), (EXTRACT_SUBREG $y, high)), high)>;

def vacuous_null : Pattern<(null_frag i32:$x), (proved_add $x, $x)>;
def vacuous_poison : Pattern<(shl i32:$x, (i32 32)), (proved_add $x, $x)>;

def unsupported_flag : Pattern<(novel_add i32:$x, i32:$y), (proved_add $x, $y)>;
def unsupported_guard : Pattern<(disjoint_or i32:$x, i32:$y), (proved_add $x, $y)>;
def unsupported_matcher : Pattern<(add Address:$x, i32:$y), (proved_add $x, $y)>;
def unsupported_inserter : Pattern<(add i32:$x, 0), (MYSTERY $x)>;
def unsupported_number_as_register : Pattern<(add i32:$x, imm:$c), (proved_add $x, imm:$c)>;
def unsupported_timm_as_register : Pattern<(add i32:$x, timm:$c), (proved_add $x, $c)>;
def unsupported_register_as_number : Pattern<(i32 imm:$c), (CONSTANT $c)>;
def refuted_float : Pattern<(fadd f32:$x, f32:$y), (proved_add $x, $y)>;
def unsupported_load : Pattern<(i32 (ld i32:$x)), (proved_add $x, $x)>;

def : Pattern<(shl i32:$x, (i32 1)), (proved_add $x, $x)>;
}

class Sum<list<Predicate> all> : Pattern<(add i32:$x, i32:$y), (proved_add $y, $x)> {
  let Predicates = all;
}
def vacuous_predicates : Sum<[cayman, notCayman]>;
def proved_where_the_spec_reaches : Sum<[]>;
def unsupported_processor : Sum<[older]>;
def unsupported_predicate : Sum<[novel]>;
