; llc flags: -mtriple=amdgcn-- -mcpu=gfx801
define i32 @f(i32 %p0) {
  %v0 = call i32 @llvm.usub.sat.i32(i32 %p0, i32 -256)
  ret i32 %v0
}

declare i32 @llvm.usub.sat.i32(i32, i32)
