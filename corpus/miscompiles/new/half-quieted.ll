; llc flags: -mtriple=amdgcn-- -mcpu=gfx700
define i16 @f(i32 %p0, i32 %p1, i16 %p2) {
  %v0 = icmp slt i32 %p0, %p1
  %v1 = bitcast i16 %p2 to half
  %v2 = select i1 %v0, half %v1, half 0xH0000
  %v3 = bitcast half %v2 to i16
  ret i16 %v3
}
