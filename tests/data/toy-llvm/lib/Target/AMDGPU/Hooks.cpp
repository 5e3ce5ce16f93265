// Never compiled: toy.models is tied to its text.
bool isMask(unsigned bits) { return bits != 0 && (bits & (bits + 1)) == 0; }

void expand(Instruction &pseudo) {
  switch (pseudo.opcode) {
  case CONSTANT:
    replaceWithOr(pseudo, LITERAL, ZERO);
    break;
  }
}
