; llc flags: -mtriple=amdgcn-- -mcpu=gfx1011 -global-isel -global-isel-abort=0
define i32 @f(float %p0) {
  %v0 = fneg float %p0
  %v1 = bitcast float %v0 to i32
  %v2 = call i32 @llvm.cttz.i32(i32 %v1, i1 false)
  ret i32 %v2
}

declare i32 @llvm.cttz.i32(i32, i1)
