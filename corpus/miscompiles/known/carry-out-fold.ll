; llc flags: -mtriple=amdgcn-- -mcpu=gfx908
define i1 @f(i32 %p0, i32 %p1) {
  %v0 = sub i32 %p0, %p1
  %v1 = icmp ult i32 %p0, %p1
  %v2 = zext i1 %v1 to i32
  %v3 = add i32 %v0, %p0
  %v4 = add i32 %v3, %v2
  %v5 = icmp ult i32 %v4, %v3
  ret i1 %v5
}
