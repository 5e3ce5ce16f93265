; llc flags: -mtriple=amdgcn-- -mcpu=gfx1013 -mattr=-wavefrontsize32,+wavefrontsize64
define i1 @f(i16 %p0) {
  %v0 = sext i16 %p0 to i32
  %v1 = bitcast i32 %v0 to float
  %v2 = fcmp ord float %v1, 0.0
  ret i1 %v2
}
