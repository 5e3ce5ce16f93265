; llc flags: -mtriple=amdgcn-- -mcpu=gfx600
define <2 x i32> @f(<2 x i32> %p0) {
  %v0 = or <2 x i32> %p0, <i32 -256, i32 -256>
  %v1 = or <2 x i32> %v0, <i32 -2147483648, i32 255>
  ret <2 x i32> %v1
}
