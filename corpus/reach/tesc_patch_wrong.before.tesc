#version 460
layout(vertices = 3) out;
layout(location = 0) in float c[];
layout(location = 0) out float o[];
layout(location = 1) patch out float p;
void main() {
  if (gl_InvocationID == 0) p = c[0]; barrier(); o[gl_InvocationID] = p; barrier(); if (gl_InvocationID == 1) { p = c[1]; gl_TessLevelOuter[0] = c[2]; }
}
