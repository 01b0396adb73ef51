#version 450
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_vote : require
// Frustum culling that compacts the survivors with one atomic for each subgroup.
layout(local_size_x = 128) in;

struct Object { vec3 center; float radius; uint triangles; };
layout(binding = 0) uniform Frustum { vec4 plane[6]; uint planes; } frustum;
layout(binding = 1) readonly buffer Objects { Object object[]; } scene;
layout(binding = 2) coherent buffer Draws { uint count; uint triangles; uint visible[]; } draws;

bool is_inside(Object object) {
  for (uint i = 0u; i < min(frustum.planes, 6u); ++i) {
    if (dot(frustum.plane[i], vec4(object.center, 1.0)) < -object.radius) return false;
  }
  return true;
}

void main() {
  uint id = gl_GlobalInvocationID.x;
  if (id >= scene.object.length()) return;
  bool keep = is_inside(scene.object[id]);
  if (!subgroupAny(keep)) return;

  uvec4 kept = subgroupBallot(keep);
  uint triangles = subgroupAdd(keep ? scene.object[id].triangles : 0u);
  uint first = 0u;
  if (subgroupElect()) {
    first = atomicAdd(draws.count, subgroupBallotBitCount(kept));
    atomicAdd(draws.triangles, triangles);
  }
  first = subgroupBroadcastFirst(first);
  if (keep) draws.visible[first + subgroupBallotExclusiveBitCount(kept)] = id;
}
