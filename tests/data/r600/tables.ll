; llc puts constant tables after the code, and their addresses in literals.
; Their sizes are multiples of four, since llc 22 hangs when it has to pad any other.

@bytes = internal addrspace(4) constant [4 x i8] c"\01\02\03\05"
@words = internal addrspace(4) constant [3 x i32] [i32 13, i32 21, i32 34], align 16

define amdgpu_kernel void @tables(ptr addrspace(1) %out, i32 %index) {
  %byte_place = getelementptr i8, ptr addrspace(4) @bytes, i32 %index
  %byte = load i8, ptr addrspace(4) %byte_place
  %small = zext i8 %byte to i32
  %word_place = getelementptr i32, ptr addrspace(4) @words, i32 %index
  %word = load i32, ptr addrspace(4) %word_place
  %sum = add i32 %small, %word
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
