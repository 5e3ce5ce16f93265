// The benchmark's loop as a kernel, for workgroups of 256.

// Inlined, its label would be defined twice.
__attribute__((noinline)) static uint mix(uint item, uint iterations) {
    uint result;
    __asm__("v_readfirstlane_b32 s6, %2\n"
            "v_mov_b32 v0, %1\n"
            ".include \"benches/loop.s\"\n"
            "v_mov_b32 %0, v5"
            : "=v"(result)
            : "v"(item), "v"(iterations)
            : "v0", "v1", "v2", "v3", "v4", "v5", "s6", "s7", "s8", "s9", "scc");
    return result;
}

kernel void loop(global uint *results, uint iterations) {
    uint item = __builtin_amdgcn_workgroup_id_x() * 256 + __builtin_amdgcn_workitem_id_x();
    results[item] = mix(item, iterations);
}
