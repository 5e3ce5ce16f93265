// The registers and instructions of a small GCN back end, for gfx900 and gfx1100. The layouts and
// the opcode numbers are those of AMD's manuals.

def true16 : Predicate<"Subtarget->usesHalves()">;

def SIEncodingFamily { int VI = 1; int GFX11 = 10; }

def Ninth : SubtargetFeature<"Gen", "GCNSubtarget::GFX9">;
def Halves : SubtargetFeature<"HasHalves", "true">;
def Eleventh : SubtargetFeature<"Gen", "GCNSubtarget::GFX11", [Halves]>;
def : Processor<"gfx900", [Ninth]>;
def : Processor<"gfx1100", [Eleventh]>;

class File<list<ValueType> types, bit scalar, bit vector> : RegisterClass<types> {
  bit HasSGPR = scalar;
  bit HasVGPR = vector;
}
class RegisterOperand<RegisterClass file> {
  RegisterClass RegClass = file;
  string OperandType = "OPERAND_REG_IMM_INT32";
}
defvar words = [i32, f32, i16, v2i16];
def V16 : File<[i16], 0, 1>;
def V32 : File<words, 0, 1>;
def V64 : File<[i64], 0, 1>;
def V256 : File<[v8i32], 0, 1>;
def S32 : File<!listconcat(words, [i1]), 1, 0>;
def S64 : File<[i64, i1], 1, 0>;
def Mask : File<[i1], 1, 0>;
def Either : File<words, 1, 1>;
def Source : RegisterOperand<Either>;
def Scalar : RegisterOperand<S32>;
def Scalars : RegisterOperand<S64>;
def Number : Operand;
def Clamp : Defaulted<(ops (i1 0))> { let Type = i1; }

def sub0 : SubRegIndex<0>;
def sub1 : SubRegIndex<32>;
def sub7 : SubRegIndex<224>;
let Size = 16 in {
def lo16 : SubRegIndex<0>;
def hi16 : SubRegIndex<16>;
}
def SCC : Register<253>;

class Pseudo<dag outputs, dag inputs, int family = -1> : Instruction<outputs, inputs> {
  let isPseudo = !lt(family, 0);
  string PseudoInstr = NAME;
  int Subtarget = family;
  list<Register> Uses = [];
  list<Register> Defs = [];
  bit VOP3P = 0;
}

class Real<string name, int family, int size>
    : Pseudo<!cast<Pseudo>(name).OutOperandList, !cast<Pseudo>(name).InOperandList, family> {
  let PseudoInstr = name;
  int Size = size;
  bits<64> Inst = 0;
  bits<9> vdst; bits<9> sdst; bits<9> src0; bits<9> src1; bits<9> src2;
  bits<4> mods0; bits<4> mods1;
  bit clamp;
}

// `has` lists the operands beyond two sources.
class Vop3<string name, int family, bits<16> opcode, list<string> has> : Real<name, family, 8> {
  defvar only = !foldl("", has, all, one, all # " " # one);
  defvar carries = !ge(!find(only, "carry"), 0);
  defvar signs = !ge(!find(only, "signs"), 0);
  defvar halves = !ge(!find(only, "halves"), 0);
  let Inst{31-16} = opcode;
  let Inst{7-0} = !if(!ge(!find(only, "mask"), 0), sdst{7-0}, vdst{7-0});
  let Inst{14-8} = !if(carries, sdst{6-0},
                   !if(signs, {0, 0, 0, 0, 0, mods1{1}, mods0{1}},
                   !if(halves, {0, 0, mods1{2}, mods0{2}, 0, 0, 0}, 0)));
  let Inst{15} = !if(!ge(!find(only, "clamp"), 0), clamp, 0);
  let Inst{40-32} = src0;
  let Inst{49-41} = src1;
  let Inst{58-50} = !if(!ge(!find(only, "third"), 0), src2, 0);
  let Inst{62-59} = !if(signs, {mods1{0}, mods0{0}, 0, 0}, !if(halves, {0, 0, mods1{3}, mods0{3}}, 0));
}

// An opcode of 0 is one that the generation lacks.
multiclass Vector<int ninth, int eleventh, dag outputs, dag inputs, list<string> has = []> {
  def "" : Pseudo<outputs, inputs>;
  if !ne(ninth, 0) then
    def _vi : Vop3<NAME, 1, ninth, has>;
  if !ne(eleventh, 0) then
    def _gfx11 : Vop3<NAME, 10, eleventh, has>;
}

multiclass Binary<int ninth, int eleventh>
    : Vector<ninth, eleventh, (outs V32:$vdst), (ins Source:$src0, Source:$src1, Clamp:$clamp), ["clamp"]>;

class Sop<string name, int family, bits<16> top> : Real<name, family, 4> {
  let Inst{31-16} = !if(!ge(top, 0xbf00), top, {top{15-7}, sdst{6-0}});
  let Inst{15-8} = src1{7-0};
  let Inst{7-0} = src0{7-0};
}

multiclass Salu<int ninth, int eleventh, dag outputs, RegisterOperand source> {
  def "" : Pseudo<outputs, (ins source:$src0, source:$src1)>;
  def _vi : Sop<NAME, 1, ninth>;
  def _gfx11 : Sop<NAME, 10, eleventh>;
}

defm V_ADD : Binary<0xd134, 0xd525>;
defm V_SUB : Binary<0xd135, 0xd526>;
defm V_SHL_REVERSED : Binary<0xd112, 0xd518>;
defm V_ADD_16 : Binary<0xd126, 0>;
let Predicates = [true16] in
defm V_ADD_HALF : Vector<0, 0xd703, (outs V16:$vdst), (ins V16:$src0, V16:$src1)>;
defm V_BFE : Vector<0xd1c8, 0xd610, (outs V32:$vdst), (ins Source:$src0, Source:$src1, Source:$src2), ["third"]>;
defm V_LESS : Vector<0xd0c9, 0xd449, (outs Mask:$sdst), (ins Source:$src0, Source:$src1), ["mask"]>;
defm V_ADD_CO : Vector<0xd119, 0xd700, (outs V32:$vdst, Mask:$sdst), (ins Source:$src0, Source:$src1), ["carry"]>;
defm V_ADDC : Vector<0xd11c, 0xd520, (outs V32:$vdst, Mask:$sdst),
                     (ins Source:$src0, Source:$src1, Mask:$src2), ["carry", "third"]>;
defm V_CHOOSE : Vector<0xd100, 0xd501, (outs V32:$vdst),
                       (ins Number:$mods0, Source:$src0, Number:$mods1, Source:$src1, Mask:$src2), ["signs", "third"]>;
defm V_PK_ADD : Vector<0xd38a, 0xcc0a, (outs V32:$vdst),
                       (ins Number:$mods0, Source:$src0, Number:$mods1, Source:$src1), ["halves"]>;
let VOP3P = 1 in
defm V_DOT4 : Vector<0, 0xcc17, (outs V32:$vdst),
                     (ins Source:$src0, Source:$src1, Source:$src2, Clamp:$clamp), ["third", "clamp"]>;

let Defs = [SCC] in {
defm S_AND : Salu<0x8600, 0x8b00, (outs S32:$sdst), Scalar>;
defm S_AND_64 : Salu<0x8680, 0x8b80, (outs S64:$sdst), Scalars>;
defm S_LESS : Salu<0xbf0a, 0xbf0a, (outs), Scalar>;
}
let Uses = [SCC] in
defm S_CHOOSE : Salu<0x8500, 0x9800, (outs S32:$sdst), Scalar>;

let usesCustomInserter = 1 in
def WIDE_ADD : Pseudo<(outs V64:$vdst), (ins V64:$src0, V64:$src1)>;
def COPY : Instruction;
def IMPLICIT_DEF : Instruction;
