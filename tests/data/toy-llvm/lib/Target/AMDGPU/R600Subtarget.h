// Never compiled: predicates are evaluated through it.
class R600Subtarget {
  bool IsCayman = false;
  Generation Age = R600;

public:
  Generation getGeneration() const { return Age; }
  bool hasCaymanISA() const { return IsCayman; }
};
