#version 460
layout(triangles, equal_spacing, cw) in;
layout(location = 0) in float c[];
layout(location = 1) patch in float p;
layout(location = 0) out float o;
void main() {
  gl_Position = vec4(gl_TessLevelOuter[1]); o = fma(p, gl_TessCoord.z, fma(c[0], gl_TessCoord.x, c[1] * gl_TessCoord.y));
}
