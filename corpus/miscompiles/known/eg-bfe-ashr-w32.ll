; llc flags: -mtriple=r600-- -mcpu=cayman
define amdgpu_kernel void @f(ptr addrspace(1) %p0, i32 %p1) {
  %v0 = sub i32 32, %p1
  %v1 = shl i32 %p1, %v0
  %v2 = sub i32 32, %p1
  %v3 = ashr i32 %v1, %v2
  store i32 %v3, ptr addrspace(1) %p0
  ret void
}
