; llc flags: -mtriple=amdgcn-- -mcpu=gfx942
define <3 x i8> @f(<3 x i8> %p0) {
  %v0 = call <3 x i8> @llvm.ctlz.v3i8(<3 x i8> %p0, i1 true)
  ret <3 x i8> %v0
}

declare <3 x i8> @llvm.ctlz.v3i8(<3 x i8>, i1)
