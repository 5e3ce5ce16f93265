; A loop, a call and a table: its assembly has labels, relocations, alignment and other sections.

@table = addrspace(4) constant [4 x i32] [i32 3, i32 1, i32 4, i32 1]

define i32 @look_up(i32 %x) noinline {
  %index = and i32 %x, 3
  %entry = getelementptr [4 x i32], ptr addrspace(4) @table, i32 0, i32 %index
  %value = load i32, ptr addrspace(4) %entry
  %product = mul i32 %value, %x
  ret i32 %product
}

define amdgpu_kernel void @scale(ptr addrspace(1) %values, i32 %count, float %factor) {
start:
  br label %loop
loop:
  %i = phi i32 [ 0, %start ], [ %next, %loop ]
  %place = getelementptr float, ptr addrspace(1) %values, i32 %i
  %old = load i32, ptr addrspace(1) %place
  %found = call i32 @look_up(i32 %old)
  %real = sitofp i32 %found to float
  %new = fmul float %real, %factor
  store float %new, ptr addrspace(1) %place
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}
