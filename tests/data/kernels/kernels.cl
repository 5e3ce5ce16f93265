// Each kernel must give the same output on every target as on the host. `in` has 4,096 words, and
// so has `out`.

#include "prelude.h"

constant uint round_constants[64] = {
  0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
  0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
  0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
  0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
  0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
  0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
  0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
  0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};
constant uint first_hash[8] = {
  0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};

INLINE uint rotated(uint x, uint count) { return x >> count | x << (32 - count); }

// SHA-256 of the 32 bytes that each work-item finds in `in`.
KERNEL(sha256) {
  uint id = ID(x), w[16];
  for (int i = 0; i < 16; i++)
    w[i] = i < 8 ? __builtin_bswap32(in[8 * id + i]) : i == 8 ? 1u << 31 : i == 15 ? 256 : 0;
  uint a = first_hash[0], b = first_hash[1], c = first_hash[2], d = first_hash[3];
  uint e = first_hash[4], f = first_hash[5], g = first_hash[6], h = first_hash[7];
  for (int i = 0; i < 64; i++) {
    uint first = h + (rotated(e, 6) ^ rotated(e, 11) ^ rotated(e, 25)) + ((e & f) ^ (~e & g)) +
                 round_constants[i] + w[0];
    uint second = (rotated(a, 2) ^ rotated(a, 13) ^ rotated(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
    uint next = w[0] + (rotated(w[1], 7) ^ rotated(w[1], 18) ^ w[1] >> 3) + w[9] +
                (rotated(w[14], 17) ^ rotated(w[14], 19) ^ w[14] >> 10);
    for (int j = 0; j < 16; j++)
      w[j] = j < 15 ? w[j + 1] : next;
  }
  uint sums[8] = {a, b, c, d, e, f, g, h};
  for (int i = 0; i < 8; i++)
    out[8 * id + i] = __builtin_bswap32(sums[i] + first_hash[i]);
}

KERNEL(division) {
  uint id = ID(x);
  global const ulong *pairs = (global const ulong *)in;
  ulong a = pairs[2 * id] >> (id & 4) * 9, b = pairs[2 * id + 1] >> id % 64 | 1;
  global ulong *wide = (global ulong *)out + 8 * id;
  wide[0] = a / b;
  wide[1] = a % b;
  wide[2] = (long)a / (id & 1 ? -(long)b : (long)b);
  wide[3] = (long)a % (long)b;
  wide[4] = a * b + a / 1000003;
  wide[5] = pairs[GROUP(x)] / n;
  out[16 * id + 12] = (uint)a / (uint)b;
  out[16 * id + 13] = (int)a % (int)b;
}

KERNEL(histogram) {
  SHARED uint counts[32], largest;
  if (ITEM(x) < 32)
    counts[ITEM(x)] = 0;
  largest = 0;
  BARRIER();
  for (uint i = ID(x); i < 4096; i += GRID_SIZE(x)) {
    __sync_fetch_and_add(&counts[in[i] % 29], 1);
    __sync_fetch_and_umax(&largest, in[i]);
  }
  BARRIER();
  if (ITEM(x) < 32)
    out[32 * GROUP(x) + ITEM(x)] = counts[ITEM(x)] ^ largest << 12;
}

kernel void scan(global const uint *in, global uint *out, uint n, local uint *sums) {
  uint me = ITEM(x);
  sums[me] = in[ID(x)];
  for (uint distance = 1; distance < GROUP_SIZE(x); distance *= 2) {
    BARRIER();
    uint before = me >= distance ? sums[me - distance] : n;
    BARRIER();
    sums[me] += before;
  }
  out[ID(x)] = sums[me];
}

// An insertion sort, so that each lane has its own indexes and its own number of rounds.
KERNEL(private_array) {
  uint id = ID(x), sorted[20];
#pragma nounroll
  for (int i = 0; i < 20; i++) {
    uint value = in[20 * id + i];
    int at = i;
    for (; at > 0 && sorted[at - 1] > value; at--)
      sorted[at] = sorted[at - 1];
    sorted[at] = value;
  }
  for (int i = 0; i < 20; i++)
    out[20 * id + i] = sorted[(i + id) % 20];
}

KERNEL(narrow) {
  uint id = ID(x);
  signed char a = ((global const signed char *)in)[id];
  uchar b = ((global const uchar *)in)[id + n];
  short c = ((global const short *)in)[id + 1];
  ushort d = ((global const ushort *)in)[3 * id];
  global uchar *bytes = (global uchar *)out + 7 * id;
  bytes[0] = a * b;
  bytes[2] = a >> (b & 7);
  bytes[5] = b / (uchar)(d | 1);
  global short *shorts = (global short *)out + 16 * GRID_SIZE(x) + 5 * id;
  shorts[0] = c * a + d;
  shorts[1] = c < a ? c : a;
  shorts[2] = (ushort)(d << (b & 15)) >> 3;
  shorts[4] = c % (a | 1) + __builtin_popcount(d) + __builtin_clz(d | 1);
}

KERNEL(branches) {
  uint id = ID(x), x = in[id], steps = 0;
  while (x > 1 && steps < n) {
    steps++;
    if (x % 7 == 3) {
      x >>= 2;
      continue;
    }
    if ((x & 0x3f0) == 0x150)
      break;
    x = x & 1 ? 3 * x + 1 : x / 2;
  }
  out[2 * id] = x;
  if (steps & 1)
    out[2 * id + 1] = steps + in[x & 1023];
}

// The grid is no multiple of the block in any dimension.
KERNEL(ids) {
  uint place = (GROUP(z) * 2 + ITEM(z)) * GRID_SIZE(y) + GROUP(y) * 3 + ITEM(y);
  place = place * GRID_SIZE(x) + GROUP(x) * 16 + ITEM(x);
  out[2 * place] = ITEM(x) | ITEM(y) << 8 | ITEM(z) << 16 | GRID_SIZE(z) << 24;
  out[2 * place + 1] = GROUP(x) | GROUP(y) << 8 | GROUP(z) << 16;
}

// Nothing here is denormal or approximate, so R600 can do it too.
KERNEL(simple_floats) {
  uint id = ID(x);
  float a = (float)((int)in[id] >> 9) * 0x1p-12f, b = (float)(in[id + n] >> 12) * 0.001f;
  global float *results = (global float *)out + 8 * id;
  results[0] = a + b;
  results[1] = a * b - 1.5f;
  results[2] = __builtin_floorf(a) - __builtin_ceilf(b);
  results[3] = __builtin_rintf(-a) * __builtin_truncf(b);
  results[4] = a < b ? __builtin_fabsf(a) : -b;
  results[5] = __builtin_fmaxf(a, b);
  out[8 * id + 6] = (int)(a * 7.0f);
  out[8 * id + 7] = (uint)(b * b);
}

#ifndef __R600__
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// Every bit pattern may come up. Only a NaN's payload is the hardware's own business.
#define ARITHMETIC(name, type, bits)                                                 \
  KERNEL(name) {                                                                     \
    uint id = ID(x);                                                                 \
    global const bits *sources = (global const bits *)in + 3 * id;                   \
    bits small = (bits)-1 >> id % 12;                                                \
    type a = CAST(type, bits, sources[0] & small), b = CAST(type, bits, sources[1]); \
    type c = CAST(type, bits, sources[2]);                                           \
    type results[8] = {                                                              \
        a + c,                                                                       \
        a * b,                                                                       \
        a / b,                                                                       \
        __builtin_elementwise_sqrt(a),                                               \
        __builtin_elementwise_trunc(c),                                              \
        (type)(float)((int)sources[0] >> id % 32),                                   \
        (type)((float)a * 0.5f),                                                     \
        b > c ? b - c : (type)n,                                                     \
    };                                                                               \
    for (int i = 0; i < 8; i++)                                                      \
      ((global bits *)out)[8 * id + i] =                                             \
          results[i] == results[i] ? CAST(bits, type, results[i]) : 1;               \
  }

ARITHMETIC(halves, half, ushort)
ARITHMETIC(floats, float, uint)
ARITHMETIC(doubles, double, ulong)

KERNEL(conversions) {
  uint id = ID(x);
  long whole = ((global const long *)in)[id] >> (2 + id % 61);
  float single = (float)whole;
  double twice = (double)whole * 0.3;
  global ulong *results = (global ulong *)out + 4 * id;
  results[0] = (long)single;
  results[1] = (long)twice;
  results[2] = CAST(ulong, double, __builtin_fma(twice, 0.7, single));
  results[3] = CAST(uint, float, __builtin_fmaf(single, 0.1f, (float)twice));
}

// R600 cannot run it: llc gives a RAT's atomics an address in bytes, where they take one in dwords.
KERNEL(global_atomics) {
  uint id = ID(x), value = in[id];
  __sync_fetch_and_add(&out[value % 7], value);
  __sync_fetch_and_xor(&out[7], value);
  __sync_fetch_and_max((global int *)&out[8], (int)value);
  __sync_fetch_and_add((global ulong *)&out[10], (ulong)value * n);
  out[16 + __sync_fetch_and_add(&out[12], 1)] = 1;
  for (uint seen = 0, old; (old = __sync_val_compare_and_swap(&out[13], seen, seen + id)) != seen;)
    seen = old;
}

struct record {
  uint words[20];
};

static __attribute__((noinline)) void fill(private struct record *record, uint seed) {
  for (int i = 0; i < 20; i++)
    record->words[i] = seed = seed * 1664525 + round_constants[seed & 63];
}

static __attribute__((noinline)) ulong digest(struct record record, uint count) {
  struct record other;
  fill(&other, record.words[count % 20] + ITEM(x));
  ulong sum = 0;
  for (uint i = 0; i < count % 20; i++)
    sum = sum * 31 + (record.words[i] ^ other.words[19 - i]);
  return sum;
}

KERNEL(calls) {
  uint id = ID(x);
  struct record record;
  fill(&record, in[id]);
  switch (in[id + 1] % 5) {
  case 0:
    fill(&record, n);
  case 1:
    ((global ulong *)out)[id] = digest(record, id);
    break;
  case 3:
    out[2 * id] = digest(record, n) >> 7;
    break;
  }
}

#if !defined(__AMDGCN__) || __OPENCL_C_VERSION__ >= 200
static __attribute__((noinline)) uint exchange(uint *anywhere, uint value) {
  uint old = *anywhere;
  *anywhere = value;
  return old;
}

// One instruction reaches scratch, LDS and global memory, each in other lanes.
KERNEL(generic_pointers) {
  SHARED uint shared[256];
  uint id = ID(x), own[2] = {id, n};
  shared[ITEM(x)] = 2 * id;
  uint *places[3] = {&own[id & 1], &shared[ITEM(x)], &out[4 * id]};
  out[4 * id + 1] = exchange(places[in[id] % 3], in[id]);
  out[4 * id + 2] = own[0] ^ own[1];
  out[4 * id + 3] = shared[ITEM(x)];
}
#endif
#endif
