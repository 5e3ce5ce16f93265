; llc flags: -mtriple=amdgcn-- -mcpu=gfx1150 -global-isel -global-isel-abort=0
define amdgpu_ps i32 @f(i32 inreg %p0) {
  %v0 = bitcast i32 %p0 to <2 x i16>
  %v1 = call <2 x i16> @llvm.bitreverse.v2i16(<2 x i16> %v0)
  %v2 = bitcast <2 x i16> %v1 to i32
  ret i32 %v2
}

declare <2 x i16> @llvm.bitreverse.v2i16(<2 x i16>)
