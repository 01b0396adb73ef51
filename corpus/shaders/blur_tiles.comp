#version 450
// One direction of a blur, through shared memory.
layout(local_size_x_id = 0, local_size_x = 64) in;
const int kRadius = 2;
const float kWeights[5] = {0.0625, 0.25, 0.375, 0.25, 0.0625};

layout(binding = 0, rgba16f) uniform readonly image2D source;
layout(binding = 1, rgba16f) uniform writeonly image2D target;
shared vec4 row[gl_WorkGroupSize.x + 2 * kRadius];

vec4 read_clamped(ivec2 at) { return imageLoad(source, clamp(at, ivec2(0), imageSize(source) - 1)); }

void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  uint lane = gl_LocalInvocationID.x;
  row[lane] = read_clamped(at - ivec2(kRadius, 0));
  if (lane < 2 * kRadius) row[lane + gl_WorkGroupSize.x] = read_clamped(at + ivec2(int(gl_WorkGroupSize.x) - kRadius, 0));
  barrier();

  vec4 sum = vec4(0.0);
  for (int tap = 0; tap <= 2 * kRadius; ++tap) sum += kWeights[tap] * row[lane + tap];
  if (all(lessThan(at, imageSize(target)))) imageStore(target, at, sum);
}
