; llc flags: -mtriple=amdgcn-- -mcpu=gfx1010 -global-isel -global-isel-abort=0
define <4 x i32> @f(<2 x i64> %p0) {
  %v0 = lshr <2 x i64> %p0, <i64 1, i64 1>
  %v1 = shufflevector <2 x i64> %v0, <2 x i64> %v0, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  %v2 = trunc <4 x i64> %v1 to <4 x i32>
  ret <4 x i32> %v2
}
