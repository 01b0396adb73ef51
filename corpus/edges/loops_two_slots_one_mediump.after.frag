#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(location = 0) in vec4 v;
layout(location = 1) flat in uvec4 q;
layout(location = 0) out vec4 o;

void main() {
  float p = v.x, r = v.x; for (uint i = 0u; i < q.x; ++i) { p = p * p; r = float(float16_t(r) * float16_t(r)); } o = vec4(p, uintBitsToFloat(floatBitsToUint(p) ^ floatBitsToUint(r)), 0, 0);
}
