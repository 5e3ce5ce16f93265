kernel void scale(global const float *values, global float *scaled, float factor) {
  uint i = 64 * __builtin_amdgcn_workgroup_id_x() + __builtin_amdgcn_workitem_id_x();
  scaled[i] = factor * values[i];
}
