#version 460
#extension GL_ARB_fragment_shader_interlock : require
layout(pixel_interlock_ordered) in;
layout(binding = 0, r32ui) coherent uniform uimage2D picture;
layout(binding = 1) coherent buffer B { uint d[]; };
layout(location = 0) flat in uint k;
void main() {
  ivec2 at = ivec2(gl_FragCoord.xy);
  beginInvocationInterlockARB(); uint x = imageLoad(picture, at).x; imageStore(picture, at, uvec4(x * 3 + k * 2)); endInvocationInterlockARB();
}
