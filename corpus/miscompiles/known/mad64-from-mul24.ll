; llc flags: -mtriple=amdgcn-- -mcpu=gfx904
define i64 @f(i64 %p0) {
  %v0 = and i64 %p0, 16777215
  %v1 = mul i64 %v0, 41
  %v2 = add i64 %v1, %p0
  ret i64 %v2
}
