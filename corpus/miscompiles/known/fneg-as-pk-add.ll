; llc flags: -mtriple=amdgcn-- -mcpu=gfx942
define <2 x float> @f(<2 x float> %p0) {
  %v0 = fneg <2 x float> %p0
  ret <2 x float> %v0
}
