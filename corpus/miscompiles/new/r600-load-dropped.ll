; llc flags: -mtriple=r600-- -mcpu=cayman
define amdgpu_kernel void @f(ptr addrspace(1) %p0) {
  %v0 = load <3 x i8>, ptr addrspace(1) %p0, align 2
  %v1 = shufflevector <3 x i8> <i8 0, i8 0, i8 0>, <3 x i8> %v0, <8 x i32> <i32 1, i32 0, i32 poison, i32 poison, i32 5, i32 4, i32 5, i32 0>
  store <8 x i8> %v1, ptr addrspace(1) %p0
  ret void
}
