; On GFX6 the offset goes in the descriptor's base, and the sum wraps.
define i8 @negative_offset(ptr addrspace(1) %p) {
  %before = getelementptr i8, ptr addrspace(1) %p, i64 -8
  %byte = load i8, ptr addrspace(1) %before
  ret i8 %byte
}

; The hardware flushes a product that would round up to the least normal number.
define float @tiny_product(float %a, float %b) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %product = fmul float %a, %b
  ret float %product
}

; GlobalISel reads the boolean from lane 0's bit of a mask, and a kernel starts with that lane active.
define amdgpu_kernel void @first_lane(ptr addrspace(1) %out, i32 %a, i32 %b) {
  %same = icmp eq i32 %a, %b
  %frozen = freeze i1 %same
  store i1 %frozen, ptr addrspace(1) %out
  ret void
}

; R600's pointers have 32 bits, and no object wraps around.
define amdgpu_kernel void @last_bytes(<4 x i32> %data, ptr addrspace(1) %out) {
  store <4 x i32> %data, ptr addrspace(1) %out, align 4
  ret void
}
