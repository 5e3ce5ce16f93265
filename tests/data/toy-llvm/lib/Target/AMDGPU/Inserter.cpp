// Never compiled: toy.models is tied to its text.
void expand(Instruction &pseudo) {
  switch (pseudo.opcode) {
  case CONSTANT:
    replaceWithOr(pseudo, LITERAL, ZERO);
    break;
  }
}
