// The few classes and fields that wavecheck reads from LLVM's records. Only their names are LLVM's.

def ops; def ins; def outs; def set; def node;

class ValueType;
foreach name = ["i1", "i8", "i16", "i32", "i64", "f32", "v2i32", "OtherVT"] in
  def name : ValueType;

class SDTypeConstraint<int n> { int OperandNum = n; }
class SDTCisInt<int n> : SDTypeConstraint<n>;
class SDTCisPtrTy<int n> : SDTypeConstraint<n>;
class SDTCisFP<int n> : SDTypeConstraint<n>;
class SDTCisSameAs<int n, int m> : SDTypeConstraint<n> { int OtherOperandNum = m; }
class SDTCisEltOfVec<int n, int m> : SDTypeConstraint<n> { int OtherOpNum = m; }
class SDTypeProfile<list<SDTypeConstraint> all> {
  int NumResults = 1;
  list<SDTypeConstraint> Constraints = all;
}

class Property;
def SDNPMayLoad : Property;
def SDNPCommutative : Property;
def SDNPAssociative : Property;

class SDNode<string opcode, SDTypeProfile profile, list<Property> properties = []> {
  string Opcode = opcode;
  SDTypeProfile TypeProfile = profile;
  list<Property> Properties = properties;
}

def Arithmetic : SDTypeProfile<[SDTCisInt<0>, SDTCisSameAs<0, 1>, SDTCisSameAs<0, 2>]>;
def Shift : SDTypeProfile<[SDTCisInt<0>, SDTCisSameAs<0, 1>, SDTCisInt<2>]>;
def Integer : SDTypeProfile<[SDTCisInt<0>]>;

def add : SDNode<"ISD::ADD", Arithmetic, [SDNPCommutative, SDNPAssociative]>;
def sub : SDNode<"ISD::SUB", Arithmetic>;
def mul : SDNode<"ISD::MUL", Arithmetic>;
def and : SDNode<"ISD::AND", Arithmetic>;
def or : SDNode<"ISD::OR", Arithmetic>;
def xor : SDNode<"ISD::XOR", Arithmetic>;
def shl : SDNode<"ISD::SHL", Shift>;
def srl : SDNode<"ISD::SRL", Shift>;
def sra : SDNode<"ISD::SRA", Shift>;
def imm : SDNode<"ISD::Constant", Integer>;
def timm : SDNode<"ISD::TargetConstant", Integer>;
def undef : SDNode<"ISD::UNDEF", Integer>;
def ld : SDNode<"ISD::LOAD", Integer, [SDNPMayLoad]>;
def fadd : SDNode<"ISD::FADD", SDTypeProfile<[SDTCisFP<0>]>>;
def bitconvert : SDNode<"ISD::BITCAST", SDTypeProfile<[]>>;
def sext_inreg : SDNode<"ISD::SIGN_EXTEND_INREG", SDTypeProfile<[SDTCisSameAs<0, 1>]>>;
def extractelt : SDNode<"ISD::EXTRACT_VECTOR_ELT", SDTypeProfile<[SDTCisEltOfVec<0, 1>, SDTCisPtrTy<2>]>>;
def selectcc : SDNode<"ISD::SELECT_CC",
                      SDTypeProfile<[SDTCisSameAs<1, 2>, SDTCisSameAs<0, 3>, SDTCisSameAs<0, 4>]>>;
def null_frag;

class CondCode;
def SETEQ : CondCode;
def SETUEQ : CondCode;

class SDNodeXForm<code body> { code XFormFunction = body; }
class ComplexPattern<string function> { string SelectFunc = function; }

class PatFrags<dag operands, list<dag> alternatives> {
  dag Operands = operands;
  list<dag> Fragments = alternatives;
  code PredicateCode = [{}];
  code ImmediateCode = [{}];
  SDNodeXForm OperandTransform = ?;
  bit HasOneUse = ?;
  bit IsNovel = ?;
}

class SubtargetFeature<string name, string value, list<SubtargetFeature> implied = []> {
  string FieldName = name;
  string Value = value;
  list<SubtargetFeature> Implies = implied;
}
class Processor<string name, list<SubtargetFeature> features> {
  string Name = name;
  list<SubtargetFeature> Features = features;
}
class Predicate<string condition> { string CondString = condition; }

class Pattern<dag source, dag result> {
  dag PatternToMatch = source;
  list<dag> ResultInstrs = [result];
  list<Predicate> Predicates = [];
}

class Instruction<dag outputs = (outs), dag inputs = (ins), list<dag> own = []> {
  dag OutOperandList = outputs;
  dag InOperandList = inputs;
  list<dag> Pattern = own;
  list<Predicate> Predicates = [];
  string AsmString = "a string of\ntwo lines";
  bit isPseudo = 0;
  bit isVector = 0;
  bit usesCustomInserter = 0;
}
def EXTRACT_SUBREG : Instruction;
def REG_SEQUENCE : Instruction;

class Register<bits<16> encoding> { bits<16> HWEncoding = encoding; }
class RegisterClass<list<ValueType> types> { list<ValueType> RegTypes = types; }
class SubRegIndex<int offset> { int Size = 32; int Offset = offset; }
class Operand { ValueType Type = i32; }
class Defaulted<dag value> : Operand { dag DefaultOps = value; }
