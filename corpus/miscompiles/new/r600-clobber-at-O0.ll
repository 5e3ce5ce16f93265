; llc flags: -mtriple=r600-- -mcpu=cayman -O0
define amdgpu_kernel void @f(ptr addrspace(1) %p0) {
b0:
  br i1 true, label %b2, label %b1
b1:
  br label %b2
b2:
  store i1 false, ptr addrspace(1) %p0
  ret void
}
