; llc flags: -mtriple=amdgcn-- -mcpu=gfx600
define i1 @f(i16 %p0) {
  %v0 = bitcast i16 %p0 to half
  %v1 = fsub half %v0, 0xHC400
  %v2 = fcmp ugt half %v1, 0xH4000
  ret i1 %v2
}
