; llc flags: -mtriple=amdgcn-- -mcpu=gfx908
define i32 @f(i32 %p0, i32 %p1) {
  %v0 = trunc i32 %p0 to i24
  %v1 = zext i24 %v0 to i32
  %v2 = and i32 %p1, 4194303
  %v3 = udiv i32 %v1, %v2
  ret i32 %v3
}
