; llc flags: -mtriple=amdgcn-- -mcpu=gfx1250
define i32 @f(i32 %p0, i32 %p1) {
  %v0 = and i32 %p1, 1
  %v1 = xor i32 %p0, %v0
  %v2 = or i32 %v1, %p0
  %v3 = xor i32 %v1, -1
  %v4 = xor i32 %v2, %v3
  ret i32 %v4
}
