; llc flags: -mtriple=amdgcn-- -mcpu=gfx810
define i32 @f(i32 %p0) {
  %v0 = shl i32 %p0, 16
  %v1 = ashr i32 %p0, 16
  %v2 = or i32 %v1, %v0
  ret i32 %v2
}
