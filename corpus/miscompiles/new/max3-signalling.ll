; llc flags: -mtriple=amdgcn-- -mcpu=gfx810
define float @f(float %p0) {
  %v0 = call float @llvm.minimumnum.f32(float %p0, float -1.0)
  %v1 = call float @llvm.minimumnum.f32(float %v0, float 0.0)
  ret float %v1
}

declare float @llvm.minimumnum.f32(float, float)
