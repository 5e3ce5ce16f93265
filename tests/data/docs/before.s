v_mul_u32_u24 v4, 2, v0
