#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Weights { uint weights[]; };
layout(binding = 1) buffer Result { float16_t result[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer Block { uint bits; float16_t scale; float16_t unused; };
#define MATRIX coopmat<float16_t, gl_ScopeWorkgroup, 32, 32, gl_MatrixUseAccumulator>

float16_t decode(const in Block block, const in uint32_t which[2], const in uint32_t within[2]) {
  return block.scale * float16_t((block.bits >> (within[1] * 4)) & 15);
}

float16_t mask(const in uint32_t row, const in uint32_t column, const in float16_t element) {
  return column <= row ? element : float16_t(0);
}

void main() {
  tensorLayoutNV<2> shape = setTensorLayoutDimensionNV(createTensorLayoutNV(2), 32, 32);
  MATRIX m;
  coopMatLoadTensorNV(m, weights, 0, setTensorLayoutBlockSizeNV(shape, 1, 8), decode);
  coopMatPerElementNV(m, m, mask);
  coopMatStoreTensorNV(m, result, 0, shape);
}
