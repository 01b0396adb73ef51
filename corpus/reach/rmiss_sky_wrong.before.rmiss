#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT vec4 p;
layout(shaderRecordEXT) buffer R { vec4 up; vec4 down; } r;
void main() {
  if (gl_WorldRayDirectionEXT.y > 0) p.xyz = r.up.xyz; else p.xyz = r.down.xyz;
}
