; llc flags: -mtriple=amdgcn-- -mcpu=gfx942 -O0
define amdgpu_kernel void @f(ptr addrspace(1) %p0, i32 %p1) {
  %v0 = call i32 @llvm.amdgcn.sbfe.i32(i32 %p1, i32 0, i32 32)
  store i32 %v0, ptr addrspace(1) %p0
  ret void
}

declare i32 @llvm.amdgcn.sbfe.i32(i32, i32, i32)
