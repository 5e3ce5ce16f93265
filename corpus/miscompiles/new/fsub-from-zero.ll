; llc flags: -mtriple=amdgcn-- -mcpu=gfx1011
define half @f(half %p0) {
  %v0 = fneg half %p0
  %v1 = fsub half 0xH0000, %p0
  %v2 = call half @llvm.fma.f16(half %v0, half %p0, half %v1)
  ret half %v2
}

declare half @llvm.fma.f16(half, half, half)
