#version 450
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_ARB_sparse_texture2 : require
#extension GL_ARB_sparse_texture_clamp : require
// Bindless terrain, which between its layers uses each way of reading a texture.
layout(set = 0, binding = 0) uniform texture2D layers[];
layout(set = 0, binding = 1) uniform sampler samplers[2];
layout(set = 0, binding = 2) uniform sampler2DArrayShadow cascades;
layout(set = 0, binding = 3) uniform sampler2D virtual_map;
layout(set = 0, binding = 4) uniform usampler2D layer_ids;
layout(set = 0, binding = 5) uniform sampler2DMS depths;
layout(set = 0, binding = 6) uniform samplerCubeArray probes;
layout(set = 0, binding = 7) uniform sampler3D fog;
layout(set = 0, binding = 8) uniform samplerBuffer palette;
layout(set = 0, binding = 9, r32ui) uniform uimage2D page_requests;

layout(location = 0) in vec3 uvw;
layout(location = 1) flat in ivec2 tile;
layout(location = 2) noperspective in vec4 shadow;
layout(location = 0, index = 0) out vec4 color;
layout(location = 0, index = 1) out vec4 coverage;

const ivec2 kTaps[4] = {ivec2(-2, 0), ivec2(2, 0), ivec2(0, -2), ivec2(0, 2)};

void main() {
  vec2 uv = uvw.xy;
  uint id = texelFetchOffset(layer_ids, tile, 0, ivec2(1, -1)).x & 15u;
  if (id == 0u) demote;
  vec4 ground = textureGrad(nonuniformEXT(sampler2D(layers[id], samplers[1])), uv, dFdxFine(uv), dFdyCoarse(uv));

  vec4 detail;
  float level = textureQueryLod(virtual_map, uv).x;
  if (!sparseTexelsResidentARB(sparseTextureClampARB(virtual_map, uv, level, detail))) {
    if (!helperInvocationEXT()) imageAtomicMax(page_requests, tile, uint(textureQueryLevels(virtual_map)));
    detail = textureGatherOffsets(virtual_map, uv, kTaps, 1) + textureGatherOffset(virtual_map, uv, tile & 3);
  }
  float lit = dot(textureGather(cascades, shadow.xyz, shadow.w), vec4(0.125)) + 0.5 * texture(cascades, shadow);
  float depth = texelFetch(depths, ivec2(gl_FragCoord.xy), textureSamples(depths) - 1).x;
  vec2 texel = 1.0 / vec2(textureSize(virtual_map, 0) + imageSize(page_requests));

  color = ground * detail * lit + texture(probes, vec4(uvw, 2.0), 1.0) * texelFetch(palette, int(id));
  coverage = textureOffset(fog, vec3(uv + texel, depth), ivec3(0, 0, 1)) + textureProjLod(virtual_map, uvw, 1.0);
  gl_FragDepth = gl_FrontFacing ? gl_FragCoord.z : depth;
}
