; For R600 too.
define amdgpu_kernel void @branches(i32 addrspace(1)* %out, i32 addrspace(1)* %in, i32 %a, i8 %b) {
entry:
  %wide = zext i8 %b to i32
  %less = icmp ult i32 %a, %wide
  br i1 %less, label %then, label %else
then:
  %x = load i32, i32 addrspace(1)* %in
  %p = mul i32 %x, %a
  br label %join
else:
  store i32 %wide, i32 addrspace(1)* %in
  br label %join
join:
  %r = phi i32 [ %p, %then ], [ 9, %else ]
  store i32 %r, i32 addrspace(1)* %out
  ret void
}

define amdgpu_kernel void @wide(i64 addrspace(1)* %out, i64 %a, i64 %b) {
  %p = mul i64 %a, %b
  %r = lshr i64 %p, 3
  store i64 %r, i64 addrspace(1)* %out
  ret void
}

define amdgpu_kernel void @byte(i8 addrspace(1)* %out, i32 %a) {
  %r = trunc i32 %a to i8
  store i8 %r, i8 addrspace(1)* %out
  ret void
}
