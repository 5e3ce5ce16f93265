; llc flags: -mtriple=amdgcn-- -mcpu=gfx906
define <4 x i32> @f(i32 %p0, <4 x i32> %p1, <4 x i32> %p2) {
b0:
  switch i32 %p0, label %b1 [ i32 0, label %b2 i32 1, label %b3 ]
b1:
  %v0 = shufflevector <4 x i32> %p1, <4 x i32> %p1, <4 x i32> <i32 0, i32 0, i32 0, i32 0>
  br label %b4
b2:
  br label %b4
b3:
  br label %b4
b4:
  %v1 = phi <4 x i32> [ %v0, %b1 ], [ %p2, %b2 ], [ %p1, %b3 ]
  ret <4 x i32> %v1
}
