define i32 @field(i32 %x) {
  %shifted = lshr i32 %x, 3
  %masked = and i32 %shifted, 31
  ret i32 %masked
}
