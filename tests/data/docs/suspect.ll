declare i32 @llvm.amdgcn.ubfe.i32(i32, i32, i32)
define i32 @f(i32 %x) {
  %s = ashr i32 %x, 28
  %r = call i32 @llvm.amdgcn.ubfe.i32(i32 %s, i32 0, i32 6)
  ret i32 %r
}
