; llc flags: -mtriple=r600-- -mcpu=cayman
define amdgpu_kernel void @f(ptr addrspace(1) %p0, i64 %p1) {
  %v0 = sitofp i64 %p1 to float
  store float %v0, ptr addrspace(1) %p0
  ret void
}
