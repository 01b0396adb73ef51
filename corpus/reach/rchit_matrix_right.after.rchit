#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT uvec2 p;
hitAttributeEXT vec2 a;
void main() {
  p.y = gl_InstanceID + gl_InstanceCustomIndexEXT; p.x = floatBitsToUint(gl_ObjectToWorld3x4EXT[1][3]);
}
