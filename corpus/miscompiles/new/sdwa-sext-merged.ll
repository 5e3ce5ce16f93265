; llc flags: -mtriple=amdgcn-- -mcpu=gfx810
define i32 @f(i16 %p0, i32 %p1) {
  %v0 = ashr i16 %p0, 8
  %v1 = zext i16 %v0 to i32
  %v2 = or i32 %v1, %p1
  ret i32 %v2
}
