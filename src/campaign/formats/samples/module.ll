; ModuleID = 'module.cl'
target datalayout = "e-p:64:64-p1:64:64-p3:32:32-p5:32:32-i64:64-n32:64-S32-A5-G1"
target triple = "amdgcn-amd-amdhsa"

%pair = type { i32, [2 x i16] }
@table = addrspace(4) constant [2 x i8] c"a\00", align 1

define internal noundef i32 @choose(i32 %a, i16 signext %b, <2 x half> %h) #0 {
entry:
  %wide = sext i16 %b to i32
  %sum = add nsw i32 %a, %wide
  switch i32 %sum, label %other [ i32 0, label %done
                                  i32 -7, label %"quoted name" ]
"quoted name":
  %v = fmul nnan <2 x half> %h, <half 0xH3C00, half poison>
  %swapped = shufflevector <2 x half> %v, <2 x half> undef, <2 x i32> <i32 1, i32 0>
  %bits = bitcast <2 x half> %swapped to i32
  br label %done
other:
  %both = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %a, i32 1)
  %carry = extractvalue { i32, i1 } %both, 1
  %picked = select i1 %carry, i32 %a, i32 %sum
  br label %done
done:
  %result = phi i32 [ 0, %entry ], [ %bits, %"quoted name" ], [ %picked, %other ]
  ret i32 %result
}

define amdgpu_kernel void @store(ptr addrspace(1) %out, float %x) {
  %1 = call i32 @llvm.amdgcn.workitem.id.x(), !range !0
  %2 = getelementptr inbounds %pair, ptr addrspace(1) %out, i32 %1, i32 1, i32 0
  %3 = fcmp olt float %x, 1.500000e+00
  %4 = load i16, ptr addrspace(1) %2, align 2
  %5 = zext i1 %3 to i16
  %6 = lshr exact i16 %4, %5
  store i16 %6, ptr addrspace(1) %2, align 2
  ret void
}

declare { i32, i1 } @llvm.uadd.with.overflow.i32(i32, i32)
declare i32 @llvm.amdgcn.workitem.id.x()

attributes #0 = { nounwind "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
!0 = !{i32 0, i32 1024}
