// Never compiled: gcn.models is tied to its text.
bool pickSigns(Node in, Node &source, int &signs) { return peelSigns(in, source, signs); }
bool pickHalves(Node in, Node &source, int &halves) { return peelShuffle(in, source, halves); }
bool isPower(unsigned x) { return x != 0 && (x & (x - 1)) == 0; }

void expand(Instruction &pseudo) {
  switch (pseudo.opcode) {
  case WIDE_ADD:
    addWithCarry(pseudo);
    break;
  }
}
