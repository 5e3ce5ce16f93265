; llc flags: -mtriple=amdgcn-- -mcpu=gfx1250 -global-isel -global-isel-abort=0
define amdgpu_kernel void @f(ptr addrspace(1) %p0, i32 %p1, i32 %p2) {
  %v0 = trunc i32 %p1 to i16
  %v1 = insertelement <2 x i16> poison, i16 %v0, i32 0
  %v2 = bitcast i32 %p2 to <2 x i16>
  %v3 = shufflevector <2 x i16> %v1, <2 x i16> %v2, <2 x i32> <i32 2, i32 0>
  store <2 x i16> %v3, ptr addrspace(1) %p0
  ret void
}
