define amdgpu_ps i32 @uniform(i32 inreg %a, i64 inreg %b, i64 inreg %c) {
entry:
  %less = icmp slt i64 %b, %c
  br i1 %less, label %then, label %join
then:
  %low = trunc i64 %b to i32
  %p = mul i32 %a, %low
  br label %join
join:
  %r = phi i32 [ %a, %entry ], [ %p, %then ]
  ret i32 %r
}

define amdgpu_ps float @mixed(i32 inreg %a, i32 %unused, i32 %b) {
  %s = sub i32 %b, %a
  %r = bitcast i32 %s to float
  ret float %r
}

define amdgpu_kernel void @indexed(i32 addrspace(1)* %out, i16 %a) {
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.y()
  %wide = sext i16 %a to i32
  %wanted = icmp ult i32 %item, %wide
  br i1 %wanted, label %then, label %join
then:
  %at = getelementptr i32, i32 addrspace(1)* %out, i32 %item
  %old = load i32, i32 addrspace(1)* %at
  %new = add i32 %old, %group
  store i32 %new, i32 addrspace(1)* %at
  br label %join
join:
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.workgroup.id.y()
