; llc flags: -mtriple=amdgcn-- -mcpu=gfx700 -global-isel -global-isel-abort=0
define i64 @f(i64 %p0) {
  %v0 = shl i64 %p0, 31
  %v1 = ashr i64 %v0, 31
  ret i64 %v1
}
