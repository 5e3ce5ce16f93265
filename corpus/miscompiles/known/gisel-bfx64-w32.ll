; llc flags: -mtriple=amdgcn-- -mcpu=gfx803 -global-isel -global-isel-abort=0
define i64 @f(i64 %p0) {
  %v0 = lshr i64 %p0, 1
  %v1 = and i64 %v0, 4294967295
  ret i64 %v1
}
