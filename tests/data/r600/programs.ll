; Kernels with each kind of clause and control flow. llc's text is faithful for all of them.

@shared = internal addrspace(3) global [64 x i32] poison

define amdgpu_kernel void @copy(ptr addrspace(1) %out, ptr addrspace(1) %in, i8 %byte) {
  %vector = load <4 x i32>, ptr addrspace(1) %in
  store <4 x i32> %vector, ptr addrspace(1) %out
  %next_in = getelementptr i16, ptr addrspace(1) %in, i32 20
  %short = load i16, ptr addrspace(1) %next_in
  %low = trunc i16 %short to i8
  %sum = add i8 %low, %byte
  %next_out = getelementptr i8, ptr addrspace(1) %out, i32 33
  store i8 %sum, ptr addrspace(1) %next_out
  ret void
}

define amdgpu_kernel void @search(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %wanted) {
entry:
  %is_empty = icmp eq i32 %wanted, 0
  br i1 %is_empty, label %done, label %loop
loop:
  %index = phi i32 [ 0, %entry ], [ %next, %loop ]
  %place = getelementptr i32, ptr addrspace(1) %in, i32 %index
  %value = load i32, ptr addrspace(1) %place
  %next = add i32 %index, 1
  %is_found = icmp eq i32 %value, %wanted
  br i1 %is_found, label %done, label %loop
done:
  %found = phi i32 [ -1, %entry ], [ %index, %loop ]
  store i32 %found, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @floats(ptr addrspace(1) %out, float %a, float %b) {
  %size = call float @llvm.fabs.f32(float %a)
  %difference = fsub float %b, %size
  %sine = call float @llvm.sin.f32(float %difference)
  %ratio = fdiv float %sine, %b
  %scaled = fmul float %ratio, -2.5
  %whole = fptosi float %scaled to i32
  %back = uitofp i32 %whole to float
  %power = call float @llvm.pow.f32(float %back, float %a)
  store float %power, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @indexed(ptr addrspace(1) %out, <4 x i32> %table, i32 %from, i32 %to) {
  %entry = extractelement <4 x i32> %table, i32 %from
  %changed = insertelement <4 x i32> %table, i32 %entry, i32 %to
  store <4 x i32> %changed, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @atomics(ptr addrspace(1) %out, i32 %index, i32 %value) {
  %place = getelementptr i32, ptr addrspace(3) @shared, i32 %index
  store i32 %value, ptr addrspace(3) %place
  call void @llvm.r600.group.barrier()
  %old = atomicrmw add ptr addrspace(3) @shared, i32 5 monotonic
  %seen = load i32, ptr addrspace(3) %place
  %sum = add i32 %old, %seen
  %unused = atomicrmw max ptr addrspace(1) %out, i32 %sum monotonic
  ret void
}

define amdgpu_kernel void @texture(ptr addrspace(1) %out, <4 x float> %place) {
  %texel = call <4 x float> @llvm.r600.tex(<4 x float> %place, i32 0, i32 0, i32 0, i32 3, i32 2, i32 1, i32 1, i32 0, i32 0)
  %length = call float @llvm.r600.dot4(<4 x float> %texel, <4 x float> %place)
  store float %length, ptr addrspace(1) %out
  ret void
}
