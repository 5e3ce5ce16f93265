; llc flags: -mtriple=amdgcn-- -mcpu=gfx1013 -global-isel -global-isel-abort=0
define half @f(half %p0, half %p1, half %p2) {
  %v0 = call nnan half @llvm.minimum.f16(half %p0, half %p1)
  %v1 = call half @llvm.minimum.f16(half %v0, half %p2)
  ret half %v1
}

declare half @llvm.minimum.f16(half, half)
