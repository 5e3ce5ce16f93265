v_mul_u32_u24_e64 v4, v0, 2
