; llc flags: -mtriple=r600-- -mcpu=cypress
define amdgpu_kernel void @f(ptr addrspace(1) %p0, i32 %p1) {
  %v0 = sub i32 32, %p1
  %v1 = lshr i32 -1, %v0
  %v2 = and i32 %p1, %v1
  store i32 %v2, ptr addrspace(1) %p0
  ret void
}
