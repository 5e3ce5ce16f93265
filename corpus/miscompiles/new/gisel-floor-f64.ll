; llc flags: -mtriple=amdgcn-- -mcpu=gfx600 -global-isel -global-isel-abort=0
define i64 @f(double %p0) {
  %v0 = fptosi double %p0 to i64
  ret i64 %v0
}
