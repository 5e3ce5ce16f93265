; llc flags: -mtriple=amdgcn-- -mcpu=gfx908 -O0
define i32 @f(i32 %p0) {
  %v0 = ashr i32 %p0, 8
  %v1 = urem i32 -1, %v0
  ret i32 %v1
}
