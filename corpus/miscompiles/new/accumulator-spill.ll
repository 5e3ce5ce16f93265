; llc flags: -mtriple=amdgcn-- -mcpu=gfx950 -O0
define i16 @f() {
b0:
  br i1 true, label %b1, label %b2
b1:
  br label %b3
b2:
  br label %b3
b3:
  ret i16 0
}
