; Between them, these kernels select the integer ALU opcodes.

define amdgpu_kernel void @logic(ptr addrspace(1) %out, i32 %a, i32 %b, i32 %c) {
  %and = and i32 %a, %b
  %or = or i32 %and, 305419896
  %xor = xor i32 %or, %c
  %r = xor i32 %xor, -1
  store i32 %r, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @wide_sums(ptr addrspace(1) %out, i64 %a, i64 %b, i64 %c) {
  %sum = add i64 %a, %b
  %r = sub i64 %sum, %c
  store i64 %r, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @shifts(ptr addrspace(1) %out, i32 %a, i32 %b, i32 %c) {
  %left = shl i32 %a, %b
  %right = lshr i32 %left, %c
  %r = ashr i32 %right, %a
  store i32 %r, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @extremes(ptr addrspace(1) %out, i32 %a, i32 %b, i32 %c) {
  %smax = call i32 @llvm.smax.i32(i32 %a, i32 %b)
  %umin = call i32 @llvm.umin.i32(i32 %smax, i32 %c)
  %smin = call i32 @llvm.smin.i32(i32 %umin, i32 -77)
  %r = call i32 @llvm.umax.i32(i32 %smin, i32 %b)
  store i32 %r, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @compares(ptr addrspace(1) %out, i32 %a, i32 %b, i32 %c) {
  %is_eq = icmp eq i32 %c, %b
  %mask_eq = sext i1 %is_eq to i32
  %eq = add i32 %mask_eq, %a
  %is_ne = icmp ne i32 %eq, %b
  %mask_ne = sext i1 %is_ne to i32
  %ne = add i32 %mask_ne, %a
  %is_sgt = icmp sgt i32 %ne, %b
  %mask_sgt = sext i1 %is_sgt to i32
  %sgt = add i32 %mask_sgt, %a
  %is_sge = icmp sge i32 %sgt, %b
  %mask_sge = sext i1 %is_sge to i32
  %sge = add i32 %mask_sge, %a
  %is_ugt = icmp ugt i32 %sge, %b
  %mask_ugt = sext i1 %is_ugt to i32
  %ugt = add i32 %mask_ugt, %a
  %is_uge = icmp uge i32 %ugt, %b
  %mask_uge = sext i1 %is_uge to i32
  %r = add i32 %mask_uge, %a
  store i32 %r, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @selects(ptr addrspace(1) %out, i32 %a, i32 %b, i32 %c) {
  %is_zero = icmp eq i32 %a, 0
  %first = select i1 %is_zero, i32 %b, i32 %c
  %is_positive = icmp sgt i32 %first, 0
  %r = select i1 %is_positive, i32 %a, i32 %b
  store i32 %r, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @products(ptr addrspace(1) %out, i32 %a, i32 %b, i32 %c) {
  %wide_a = sext i32 %a to i64
  %wide_b = sext i32 %b to i64
  %wide = mul i64 %wide_a, %wide_b
  %top = lshr i64 %wide, 32
  %high = trunc i64 %top to i32
  %r = udiv i32 %high, %c
  store i32 %r, ptr addrspace(1) %out
  ret void
}

; llc keeps a plain `mul` at 32 bits on R600, but it selects this intrinsic once it has removed the mask.
define amdgpu_kernel void @unsigned_24(ptr addrspace(1) %out, i32 %a, i32 %b, i32 %c) {
  %short_a = and i32 %a, 16777215
  %product = call i32 @llvm.amdgcn.mul.u24(i32 %short_a, i32 %b)
  %sum = add i32 %product, %c
  %short_sum = and i32 %sum, 16777215
  %r = call i32 @llvm.amdgcn.mul.u24(i32 %short_sum, i32 %b)
  store i32 %r, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @wide_24(ptr addrspace(1) %out, i64 %a, i64 %b, i64 %c) {
  %short_a = ashr i64 %a, 40
  %short_b = ashr i64 %b, 40
  %signed = mul i64 %short_a, %short_b
  %top_a = lshr i64 %a, 40
  %top_c = lshr i64 %c, 40
  %unsigned = mul i64 %top_a, %top_c
  %r = xor i64 %signed, %unsigned
  store i64 %r, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @fields(ptr addrspace(1) %out, i32 %a, i32 %b, i32 %c) {
  %moved = lshr i32 %a, %b
  %field = and i32 %moved, 255
  %sum = add i32 %field, %c
  %short = trunc i32 %sum to i16
  %signed = sext i16 %short to i32
  %differing = xor i32 %a, %b
  %chosen = and i32 %signed, %differing
  %mixed = xor i32 %b, %chosen
  %r = call i32 @llvm.fshr.i32(i32 %mixed, i32 %a, i32 %c)
  store i32 %r, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @counts(ptr addrspace(1) %out, i32 %a, i32 %b, i32 %c) {
  %ones = call i32 @llvm.ctpop.i32(i32 %a)
  %leading = call i32 @llvm.ctlz.i32(i32 %b, i1 true)
  %trailing = call i32 @llvm.cttz.i32(i32 %c, i1 true)
  %sum = add i32 %ones, %leading
  %r = add i32 %sum, %trailing
  store i32 %r, ptr addrspace(1) %out
  ret void
}

; Full groups, with bank swizzles and both pairs of literals.
define amdgpu_kernel void @vectors(ptr addrspace(1) %out, <4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %sum = add <4 x i32> %a, <i32 11, i32 -12, i32 13, i32 2139095040>
  %mixed = xor <4 x i32> %sum, %b
  %r = srem <4 x i32> %mixed, %c
  store <4 x i32> %r, ptr addrspace(1) %out
  ret void
}
