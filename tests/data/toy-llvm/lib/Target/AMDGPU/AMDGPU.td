// A small GCN back end. Each pattern's name says what the prover should make of it.
include "Vocabulary.td"

def v2i16 : ValueType;
def v8i32 : ValueType;
include "Instructions.td"

def Open : SDTypeProfile<[]>;
def Comparison : SDTypeProfile<[SDTCisSameAs<1, 2>]>;
def setcc : SDNode<"ISD::SETCC", Comparison>;
def ballot : SDNode<"AMDGPUISD::SETCC", Comparison>;
def select : SDNode<"ISD::SELECT", SDTypeProfile<[SDTCisSameAs<0, 2>, SDTCisSameAs<0, 3>]>>;
def uaddsat : SDNode<"ISD::UADDSAT", Arithmetic>;
def zext : SDNode<"ISD::ZERO_EXTEND", Open>;
def anyext : SDNode<"ISD::ANY_EXTEND", Open>;
def trunc : SDNode<"ISD::TRUNCATE", Open>;
def build_vector : SDNode<"ISD::BUILD_VECTOR", Open>;
def SETULT : CondCode;

class LLVMType<ValueType type> { ValueType VT = type; }
def word : LLVMType<i32>;
class Intrinsic<list<LLVMType> parameters> {
  list<LLVMType> RetTypes = [word];
  list<LLVMType> ParamTypes = parameters;
}
def int_amdgcn_udot4 : Intrinsic<[word, word, word, LLVMType<i1>]>;

def wave32 : Predicate<"Subtarget->isWave32()">;
def wave64 : Predicate<"!Subtarget->isWave32()">;
def ninth : Predicate<"Subtarget->getGeneration() == AMDGPUSubtarget::GFX9">;

class If<Predicate predicate, dag source, dag result> : Pattern<source, result> {
  let Predicates = [predicate];
}
class Guarded<SDNode op, code guard> : PatFrags<(ops node:$a, node:$b), [(op $a, $b)]> {
  let PredicateCode = guard;
}
class Divergent<SDNode op> : Guarded<op, [{ return N->isDivergent(); }]>;
class Uniform<SDNode op> : Guarded<op, [{ return !N->isDivergent(); }]>;
class Constant<code guard> : PatFrags<(ops), [(i32 imm)]> { let ImmediateCode = guard; }

def Signs : ComplexPattern<"pickSigns">;
def Shuffled : ComplexPattern<"pickHalves">;
def negate : SDNodeXForm<[{ return CurDAG->getSignedConstant(-N->getSExtValue(), SDLoc(N), MVT::i32); }]>;
let OperandTransform = negate in
def negative : Constant<[{ return Imm < -16 && Imm >= -64; }]>;
def power : Constant<[{ return isPower(Imm) && isUInt<3>(Imm); }]>;
def logarithm : SDNodeXForm<[{
  unsigned Value = N->getZExtValue();
  if (Value == 4)
    return CurDAG->getTargetConstant(Word::BITS / 16, SDLoc(N), MVT::i32);
  Value >>= 1;
  return CurDAG->getTargetConstant(Value, SDLoc(N), MVT::i32);
}]>;
let PredicateCode = [{ return CurDAG->computeKnownBits(Op).countMaxActiveBits() <= 5; }] in
def narrow : PatFrags<(ops), [(i32 V32:$width)]>;

def proved_add : Pattern<(Divergent<add> i32:$x, i32:$y), (V_ADD $x, $y)>;
def proved_uniform : Pattern<(Uniform<and> i32:$x, i32:$y), (S_AND $x, $y)>;
def proved_either : Pattern<(and i32:$x, i32:$y), (S_AND $x, $y)>;
def proved_saturating : Pattern<(uaddsat i32:$x, i32:$y), (V_ADD $x, $y, 1)>;
def proved_wide : Pattern<(add i64:$x, i64:$y), (WIDE_ADD $x, $y)>;
def proved_last_element : Pattern<(extractelt v8i32:$v, 7), (EXTRACT_SUBREG $v, sub7)>;

def proved_compare : Pattern<(i1 (setcc i32:$x, i32:$y, SETULT)), (V_LESS $x, $y)>;
def proved_scalar_compare : Pattern<(i1 (setcc i32:$x, i32:$y, SETULT)), (S_LESS $x, $y)>;
def proved_scalar_select : Pattern<(select SCC, i32:$x, i32:$y), (S_CHOOSE $x, $y)>;
def proved_masks_32 : If<wave32, (and i1:$x, i1:$y), (S_AND $x, $y)>;
def proved_masks_64 : If<wave64, (and i1:$x, i1:$y), (S_AND_64 $x, $y)>;
def proved_ballot : If<wave32, (i64 (ballot i32:$x, i32:$y, SETULT)),
                       (REG_SEQUENCE S64, (V_LESS $x, $y), sub0, (S_AND 0, 0), sub1)>;

def proved_signs : Pattern<(f32 (select i1:$c, (Signs f32:$a, i32:$a_mods), (Signs f32:$b, i32:$b_mods))),
                           (V_CHOOSE $b_mods, $b, $a_mods, $a, $c)>;
def proved_packed : Pattern<(v2i16 (add (Shuffled v2i16:$a, i32:$a_mods), (Shuffled v2i16:$b, i32:$b_mods))),
                            (V_PK_ADD $a_mods, $a, $b_mods, $b)>;
def proved_dot : Pattern<(int_amdgcn_udot4 i32:$a, i32:$b, i32:$c, timm:$clamp), (V_DOT4 $a, $b, $c, $clamp)>;

def proved_zeroed_half : Pattern<(i32 (zext (add i16:$x, i16:$y))), (V_ADD_16 $x, $y)>;
def proved_any_half : Pattern<(i32 (anyext i16:$x)), (COPY $x)>;
def proved_true16 : If<true16, (add i16:$x, (trunc (srl i32:$y, (i32 16)))),
                       (V_ADD_HALF $x, (EXTRACT_SUBREG $y, hi16))>;
def proved_in_another_mode : Pattern<(add i16:$x, i16:$y), (V_ADD_HALF $x, $y)>;
def proved_joined_halves : If<true16, (v2i16 (build_vector i16:$x, i16:$y)), (REG_SEQUENCE V32, $x, lo16, $y, hi16)>;

def proved_negated : Pattern<(add i32:$x, negative:$c), (V_SUB $x, negative:$c)>;
def proved_power : Pattern<(mul i32:$x, power:$c), (V_SHL_REVERSED (logarithm $c), $x)>;
def proved_known_bits : Pattern<(and i32:$x, (srl -1, (sub 32, narrow:$width))), (V_BFE $x, 0, $width)>;

def refuted_junk_above : Pattern<(i32 (zext i16:$x)), (COPY $x)>;
def refuted_other_half : If<true16, (i32 (zext (i16 (trunc i32:$x)))), (COPY (EXTRACT_SUBREG $x, lo16))>;
def refuted_wide_element : Pattern<(extractelt v8i32:$v, 7), (EXTRACT_SUBREG $v, sub1)>;

def vacuous_never : Pattern<(Guarded<add, [{ (void)N; return false; }]> i32:$x, i32:$y), (V_SUB $x, $y)>;
def vacuous_unencoded : If<ninth, (add i16:$x, i16:$y), (V_ADD_HALF $x, $y)>;

def unsupported_divergent_scalar : Pattern<(Divergent<and> i32:$x, i32:$y), (S_AND $x, $y)>;
def unsupported_mask_size : Pattern<(and i1:$x, i1:$y), (S_AND $x, $y)>;
def unsupported_unset_scc : Pattern<(select i1:$c, i32:$x, i32:$y), (S_CHOOSE $x, $y)>;

def : Pattern<(Divergent<sub> i32:$x, i32:$y), (V_SUB $x, $y)>;
def : Pattern<(Uniform<sub> i32:$x, i32:$y), (V_SUB $x, $y)>;
