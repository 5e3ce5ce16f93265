// Kernels that show how they were launched, and some that go wrong.

#include "prelude.h"

struct pair {
  char tag;
  long value;
};
typedef float float4 __attribute__((ext_vector_type(4)));

kernel void add(global uint *values, uint addend) { values[ID(x)] += addend; }

kernel void echo(global uint *out, char c, ulong wide, short s, float f, struct pair pair, float4 v,
                 double d) {
  uint words[] = {c, wide, wide >> 32, s, f * 4, pair.tag, pair.value, v.w, d * 8};
  for (int i = 0; i < 9; i++)
    out[i] = words[i];
}

kernel void local_places(global uint *out, local char *first, local ulong *second) {
  local volatile uint own[3];
  own[ITEM(x)] = 1;
  out[0] = (uint)first;
  out[1] = (uint)second;
}

kernel __attribute__((reqd_work_group_size(8, 2, 1))) void fixed_block(void) {}

kernel void spin(global volatile uint *flag) {
  while (!*flag) {
  }
}

#ifdef INTERPOLATES
kernel void interpolate(global float *out) { *out = __builtin_amdgcn_interp_mov(0, 0, 0, 0); }
#endif

#ifdef NEEDS_LIBRARY
void elsewhere(void);
kernel void incomplete(void) { elsewhere(); }
#endif

// A table of pointers needs relocations at load time, and an exported one the offset table.
constant uint small[2] = {10, 11}, large[2] = {2000, 2001};
__attribute__((visibility("default"))) constant uint *global tables[2] = {small, large};

kernel void look_up(global uint *out) { out[ID(x)] = tables[ID(x) / 2][ID(x) % 2]; }

// The size of its frame is known only when it runs.
kernel void dynamic_stack(global uint *out, uint count) {
  private volatile uint *words = __builtin_alloca(4 * count);
  for (uint i = 0; i < count; i++)
    words[i] = i * ID(x);
  out[ID(x)] = words[count - 1];
}
