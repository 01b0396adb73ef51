#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 1) in;
layout(buffer_reference, buffer_reference_align = 4) buffer W { uint v; };
layout(buffer_reference, buffer_reference_align = 4) coherent buffer Co { uint v; };
layout(buffer_reference, buffer_reference_align = 4) volatile buffer Vo { uint v; };
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Ro { uint v; };
layout(buffer_reference, buffer_reference_align = 4, scalar) buffer Two { uvec2 v; };
layout(buffer_reference, row_major) buffer Rows { mat4 m; };
layout(buffer_reference, column_major) buffer Columns { mat4 m; };
layout(push_constant) uniform P { W p; W q; int i; };
layout(binding = 0) buffer B { uint r; };
void main() {
  r = floatBitsToUint(Columns(p).m[1][2]);
}
