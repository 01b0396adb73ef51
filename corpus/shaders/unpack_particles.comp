#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
// Steps particles that are stored in 8, 16 and 64 bits.
layout(local_size_x = 32) in;

struct Particle { dvec2 position; uint64_t seed; uint color; f16vec2 velocity; int16_t life; uint8_t kind; };
layout(binding = 0) buffer Particles { Particle particle[]; } pool;
layout(push_constant) uniform Step { float seconds; uint wind; } step_by;

uint next_random(inout uint64_t seed) {
  seed = seed * 6364136223846793005ul + 1ul;
  uvec2 halves = unpackUint2x32(seed);
  return bitfieldReverse(halves.y) ^ bitfieldExtract(halves.x, 7, 12);
}

void main() {
  Particle p = pool.particle[gl_GlobalInvocationID.x];
  p.velocity += f16vec2(unpackHalf2x16(step_by.wind)) * float16_t(step_by.seconds);
  precise dvec2 moved = p.position + dvec2(p.velocity) * double(step_by.seconds);
  p.position = moved;
  p.life -= int16_t(1);
  if (p.life < int16_t(0)) {
    uint noise = next_random(p.seed);
    p.life = int16_t(noise % 600u);
    p.kind = uint8_t(findMSB(noise | 1u));
  }
  p.color = packHalf2x16(unpackUnorm4x8(p.color).xy * 0.5);
  pool.particle[gl_GlobalInvocationID.x] = p;
}
