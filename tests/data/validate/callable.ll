; Every release of llc reads this, and compiles it correctly.
declare i32 @llvm.ctpop.i32(i32)
declare i32 @llvm.fshr.i32(i32, i32, i32)
declare { i32, i1 } @llvm.usub.with.overflow.i32(i32, i32)
declare float @llvm.fabs.f32(float)

define i64 @wide(i64 %a, i64 %b, i64 %c) {
  %p = mul i64 %a, %b
  %s = add i64 %p, %c
  %r = sub i64 %s, %a
  ret i64 %r
}

define i32 @nested(i32 %a, i32 %b, i32 %c) {
entry:
  %outer = icmp ult i32 %a, %b
  br i1 %outer, label %left, label %right
left:
  %p = mul i32 %a, %c
  %inner = icmp sgt i32 %p, 7
  br i1 %inner, label %deep, label %join
deep:
  %n = call i32 @llvm.ctpop.i32(i32 %p)
  br label %join
right:
  %f = call i32 @llvm.fshr.i32(i32 %a, i32 %b, i32 %c)
  br label %join
join:
  %r = phi i32 [ %p, %left ], [ %n, %deep ], [ %f, %right ]
  %flag = phi i1 [ true, %left ], [ %outer, %deep ], [ false, %right ]
  %s = select i1 %flag, i32 %r, i32 %c
  %t = xor i32 %s, %r
  ret i32 %t
}

define signext i8 @narrow(i8 zeroext %a, i16 %b, i1 %c) {
  %t = trunc i16 %b to i8
  %p = mul i8 %a, %t
  %r = select i1 %c, i8 %p, i8 -3
  ret i8 %r
}

define <3 x i16> @halves(<3 x i16> %a, <3 x i16> %b) {
  %s = add <3 x i16> %a, %b
  %r = shufflevector <3 x i16> %s, <3 x i16> %a, <3 x i32> <i32 2, i32 3, i32 0>
  ret <3 x i16> %r
}

define { i32, i1 } @pair(i32 %a, i32 %b) {
  %r = call { i32, i1 } @llvm.usub.with.overflow.i32(i32 %a, i32 %b)
  ret { i32, i1 } %r
}

define i32 @frozen(i32 %a, i32 %n) {
  %s = shl nuw i32 %a, %n
  %f = freeze i32 %s
  %r = add i32 %f, 5
  ret i32 %r
}

define float @floats(float %a, float %b, float %c) {
  %m = call float @llvm.fabs.f32(float %a)
  %s = fadd float %m, %b
  %r = fsub float %s, %c
  ret float %r
}

define i32 @memory(i32 addrspace(1)* %p, i8 addrspace(1)* %q, i32 %i) {
  %at = getelementptr i32, i32 addrspace(1)* %p, i32 %i
  %old = load i32, i32 addrspace(1)* %at
  %byte = trunc i32 %old to i8
  store i8 %byte, i8 addrspace(1)* %q
  %new = load volatile i32, i32 addrspace(1)* %p
  ret i32 %new
}

define i32 @shared(i32 addrspace(3)* %p, i32 %a) {
  %next = getelementptr inbounds i32, i32 addrspace(3)* %p, i32 3
  %old = atomicrmw umax i32 addrspace(3)* %next, i32 %a monotonic
  store i32 %old, i32 addrspace(3)* %p
  ret i32 %old
}
