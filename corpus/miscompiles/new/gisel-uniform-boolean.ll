; llc flags: -mtriple=amdgcn-- -mcpu=gfx1100 -global-isel -global-isel-abort=0
define amdgpu_ps i32 @f(i32 inreg %p0, i32 inreg %p1) {
  %v0 = icmp uge i32 %p1, %p0
  %v1 = freeze i1 %v0
  %v2 = zext i1 %v1 to i32
  ret i32 %v2
}
