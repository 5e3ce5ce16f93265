; llc flags: -mtriple=amdgcn-- -mcpu=gfx700
define i16 @f(float %p0) {
  %v0 = fptrunc float %p0 to bfloat
  %v1 = bitcast bfloat %v0 to i16
  ret i16 %v1
}
