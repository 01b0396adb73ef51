#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT uvec2 p;
hitAttributeEXT vec2 a;
void main() {
  p = uvec2(floatBitsToUint(gl_ObjectToWorldEXT[3][1]), gl_InstanceCustomIndexEXT + gl_InstanceID);
}
