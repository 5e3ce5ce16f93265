; llc flags: -mtriple=amdgcn-- -mcpu=gfx906
define half @f(half %p0) {
  %v0 = fcmp one half %p0, 0xHFBFF
  %v1 = select i1 %v0, half %p0, half 0xHFBFF
  ret half %v1
}
