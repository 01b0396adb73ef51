#version 450
// Skins a vertex with four joints, and passes a tangent frame on in a block.
layout(constant_id = 0) const int kJoints = 32;
layout(constant_id = 1) const bool kClips = true;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in uvec4 joints;
layout(location = 4) in vec4 weights;
layout(location = 5) in mat4 placement;

layout(set = 0, binding = 0) uniform Camera { mat4 view; layout(row_major) mat4 projection; vec4 water; } camera;
layout(set = 1, binding = 0) uniform Skeleton { mat4 joint[kJoints]; } skeleton;

layout(location = 0) out Surface { vec3 world; mat3 frame; flat int instance; } surface;
out gl_PerVertex { invariant vec4 gl_Position; float gl_PointSize; float gl_ClipDistance[1]; };

void main() {
  mat4 skin = mat4(0.0);
  for (int i = 0; i < 4; ++i) skin += weights[i] * skeleton.joint[min(joints[i], uint(kJoints - 1))];
  mat4 model = placement * skin;
  vec4 world = model * vec4(position, 1.0);
  mat3 rotation = transpose(inverse(mat3(model)));
  vec3 n = normalize(rotation * normal);
  vec3 t = normalize(rotation * tangent.xyz);

  surface.world = world.xyz;
  surface.frame = mat3(t, cross(n, t) * tangent.w, n);
  surface.instance = gl_InstanceIndex;
  gl_ClipDistance[0] = kClips ? dot(world, camera.water) : 1.0;
  gl_Position = camera.projection * camera.view * world;
}
