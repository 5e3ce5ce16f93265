// Never compiled: the predicates of AMDGPU.td are evaluated through it.
class GCNSubtarget {
  unsigned Gen = INVALID;
  char WavefrontSizeLog2 = 6;
  bool HasHalves = false;
  bool EnableRealTrue16Insts = false;

  bool isWave32() const { return 1 << WavefrontSizeLog2 == 32; }
  bool hasTrue16BitInsts() const { return HasHalves; }
  bool usesHalves() const { return hasTrue16BitInsts() && EnableRealTrue16Insts; }
};
