; llc flags: -mtriple=amdgcn-- -mcpu=gfx906 -global-isel -global-isel-abort=0
define i32 @f(i32 %p0) {
b0:
  %v0 = icmp sge i32 %p0, 0
  br i1 %v0, label %b2, label %b1
b1:
  br label %b2
b2:
  %v1 = phi i32 [ 1, %b0 ], [ 0, %b1 ]
  ret i32 %v1
}
