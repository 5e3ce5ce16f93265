// Memory patterns for the back end in R600.td. Each name says what the prover should make of it.

def R600_TReg32_X : RegisterClass<[i32]>;
def R600_Reg64 : RegisterClass<[v2i32]>;
def Place : Operand;

def reads : SDNode<"ISD::LOAD", SDTypeProfile<[SDTCisPtrTy<1>]>, [SDNPMayLoad]>;
def adds : SDNode<"ISD::ATOMIC_LOAD_ADD", SDTypeProfile<[SDTCisSameAs<0, 2>, SDTCisPtrTy<1>]>, [SDNPMayLoad]>;
def NoResult : SDTypeProfile<[SDTCisPtrTy<1>]> { let NumResults = 0; }
def stores : SDNode<"ISD::STORE", NoResult, [SDNPMayLoad]>;

class Reads<int space> : PatFrags<(ops node:$at), [(reads node:$at)]> {
  list<int> AddressSpaces = [space];
}
class Stores<int space> : PatFrags<(ops node:$data, node:$at), [(stores node:$data, node:$at)]> {
  list<int> AddressSpaces = [space];
}
class Adds<int space> : PatFrags<(ops node:$at, node:$data), [(adds node:$at, node:$data)]> {
  list<int> AddressSpaces = [space];
}
def global_read : Reads<1>;
def global_store : Stores<1>;
def global_add : Adds<1> { bit HasNoUse = 1; }
def local_read : Reads<3>;
def local_store : Stores<3>;
def local_add : Adds<3>;
def private_read : Reads<5>;
let PredicateCode = [{ return isArgument(N); }] in
def argument_read : PatFrags<(ops node:$at), [(reads node:$at)]>;
def Sum16 : ComplexPattern<"SelectSum16">;
def Sum17 : ComplexPattern<"SelectSum17">;

// The layouts are those of the Evergreen manual's §10.1 to §10.3.
class Fetch<RegisterClass class_of_result, bits<6> format, bits<12> selectors>
    : Instruction<(outs class_of_result:$d), (ins Place:$src_gpr, Immediate:$buffer_id)> {
  bits<7> d;
  bits<7> src_gpr;
  bits<8> buffer_id;
  bit VTXInst = 1;
  bits<64> Inst = 0;
  let Inst{6-5} = 2;
  let Inst{15-8} = buffer_id;
  let Inst{22-16} = src_gpr;
  let Inst{38-32} = d;
  let Inst{52-41} = selectors;
  let Inst{59-54} = format;
  let Inst{61-60} = 1;
}
def FETCH_16 : Fetch<R600_TReg32_X, 5, 0xff8>;
def FETCH_32 : Fetch<R600_TReg32_X, 13, 0xff8>;
def FETCH_64 : Fetch<R600_Reg64, 29, 0xfc8>;

class Rat<bits<6> operation, bits<4> channels, RegisterClass class_of_data>
    : Instruction<(outs), (ins class_of_data:$data, R600_TReg32_X:$at)> {
  bits<7> data;
  bits<7> at;
  bits<6> rat_inst = operation;
  bits<64> Inst = 0;
  let Inst{9-4} = rat_inst;
  let Inst{14-13} = 1;
  let Inst{21-15} = data;
  let Inst{29-23} = at;
  let Inst{47-44} = channels;
  let Inst{61-54} = 86;
  let Inst{63} = 1;
}
def WRITE_64 : Rat<2, 3, R600_Reg64>;
def WRITE_HALF : Rat<2, 1, R600_Reg64>;
def WRITE_ANY_CHANNEL : Rat<2, 1, Word>;
def GLOBAL_ADD : Rat<7, 15, R600_TReg32_X>;

class Lds<bits<6> operation, dag outputs, dag inputs> : Instruction<outputs, inputs> {
  bits<11> a;
  bit LDS_1A = 1;
  bit HasNativeOperands = 1;
  bits<64> Inst = 0;
  let Inst{8-0} = a{8-0};
  let Inst{11-10} = a{10-9};
  let Inst{31} = 1;
  let Inst{49-45} = 17;
  let Inst{58-53} = operation;
}
class LdsWithData<bits<6> operation, dag outputs> : Lds<operation, outputs, (ins Word:$a, Word:$b)> {
  bits<11> b;
  let Inst{21-13} = b{8-0};
  let Inst{24-23} = b{10-9};
}
def LOCAL_READ : Lds<50, (outs Word:$d), (ins Word:$a)>;
def LOCAL_WRITE : LdsWithData<13, (outs)>;
def LOCAL_ADD : LdsWithData<32, (outs Word:$d)>;
def LOCAL_SUB : LdsWithData<33, (outs Word:$d)>;

let Predicates = [evergreen] in {
def proved_fetch : Pattern<(i32 (global_read Sum16:$at)), (FETCH_32 Place:$at, 1)>;
def proved_fetch_pair : Pattern<(v2i32 (argument_read Sum16:$at)), (FETCH_64 Place:$at, 3)>;
def refuted_fetch_buffer : Pattern<(i32 (argument_read Sum16:$at)), (FETCH_32 Place:$at, 1)>;
def refuted_fetch_size : Pattern<(i32 (global_read Sum16:$at)), (FETCH_16 Place:$at, 1)>;
def refuted_fetch_offset : Pattern<(i32 (global_read Sum17:$at)), (FETCH_32 Place:$at, 1)>;
def unsupported_private : Pattern<(i32 (private_read Sum16:$at)), (FETCH_32 Place:$at, 1)>;

def proved_local_read : Pattern<(i32 (local_read i32:$at)), (LOCAL_READ $at)>;
def proved_local_write : Pattern<(local_store i32:$data, i32:$at), (LOCAL_WRITE $at, $data)>;
def proved_local_add : Pattern<(local_add i32:$at, i32:$data), (LOCAL_ADD $at, $data)>;
def refuted_local_add : Pattern<(local_add i32:$at, i32:$data), (LOCAL_SUB $at, $data)>;
}

let Predicates = [evergreen, notCayman] in {
def proved_write : Pattern<(global_store v2i32:$data, i32:$at), (WRITE_64 $data, $at)>;
def refuted_write_mask : Pattern<(global_store v2i32:$data, i32:$at), (WRITE_HALF $data, $at)>;
def unsupported_write_class : Pattern<(global_store i32:$data, i32:$at), (WRITE_ANY_CHANNEL $data, $at)>;
// The pointer counts bytes, and a RAT's index words.
def refuted_atomic_pointer : Pattern<(global_add i32:$at, i32:$data), (GLOBAL_ADD $data, $at)>;
def proved_atomic : Pattern<(global_add i32:$at, i32:$data),
                            (GLOBAL_ADD $data, (BFE_UINT $at, (CONSTANT 2), (CONSTANT 30)))>;
}
