; llc flags: -mtriple=amdgcn-- -mcpu=gfx1011 -O1
define <2 x half> @f(<2 x double> %p0) {
  %v0 = fptrunc <2 x double> %p0 to <2 x half>
  %v1 = call <2 x half> @llvm.copysign.v2f16(<2 x half> %v0, <2 x half> %v0)
  ret <2 x half> %v1
}

declare <2 x half> @llvm.copysign.v2f16(<2 x half>, <2 x half>)
