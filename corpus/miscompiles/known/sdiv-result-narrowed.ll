; llc flags: -mtriple=amdgcn-- -mcpu=gfx90a
define i64 @f(i64 %p0) {
  %v0 = ashr i64 %p0, 32
  %v1 = sdiv i64 %v0, -1
  ret i64 %v1
}
