// Never compiled: a transform in AMDGPU.td names one of these.
namespace Word {
enum { HALF = 16, BITS = HALF << 1 };
}
