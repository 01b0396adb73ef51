#version 460
#extension GL_ARB_fragment_shader_interlock : require
layout(pixel_interlock_ordered) in;
layout(binding = 1) coherent buffer B { uint d[]; };
layout(binding = 2) coherent readonly buffer C { uint k; };
void main() { int i = int(gl_FragCoord.x); beginInvocationInterlockARB(); d[i] += k; endInvocationInterlockARB(); }
