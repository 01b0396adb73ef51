#version 460
layout(lines) in;
layout(line_strip, max_vertices = 2) out;
layout(location = 0) in int c[];
void main() {
  for (int i = 0; i < 2; i++) { gl_Position = gl_in[i].gl_Position; gl_Layer = c[0] * 2; gl_PrimitiveID = gl_InvocationID; EmitVertex(); }
}
