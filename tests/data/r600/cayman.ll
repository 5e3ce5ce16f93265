; The integer ALU opcodes that only Cayman has.

define amdgpu_kernel void @signed_24(ptr addrspace(1) %out, i32 %a, i32 %b, i32 %c) {
  %short_a = and i32 %a, 16777215
  %product = call i32 @llvm.amdgcn.mul.i24(i32 %short_a, i32 %b)
  %sum = add i32 %product, %c
  %short_sum = and i32 %sum, 16777215
  %r = call i32 @llvm.amdgcn.mul.i24(i32 %short_sum, i32 %b)
  store i32 %r, ptr addrspace(1) %out
  ret void
}
