#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 1) in;
layout(buffer_reference, buffer_reference_align = 4) buffer W { uint v; };
layout(buffer_reference, buffer_reference_align = 4) buffer Ws { uint v[]; };
layout(buffer_reference, buffer_reference_align = 16) buffer W16 { uint v; };
layout(buffer_reference, buffer_reference_align = 1) buffer Byte { uint8_t v; };
layout(push_constant) uniform P { W p; W q; int i; };
layout(binding = 0) buffer B { uint r; };
void main() {
  uvec2 a = uvec2(p); a.x += 64u; r = W(a).v;
}
