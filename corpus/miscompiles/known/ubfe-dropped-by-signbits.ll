; llc flags: -mtriple=amdgcn-- -mcpu=gfx900
define i32 @f() {
  %v0 = call i32 @llvm.amdgcn.ubfe.i32(i32 -1, i32 0, i32 1)
  ret i32 %v0
}

declare i32 @llvm.amdgcn.ubfe.i32(i32, i32, i32)
