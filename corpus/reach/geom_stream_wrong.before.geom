#version 460
layout(points, invocations = 2) in;
layout(points, max_vertices = 8) out;
layout(location = 0) in int c[];
layout(location = 0, stream = 0) out int a;
layout(location = 1, stream = 1) out int b;
void main() {
  for (int i = 0; i < (c[0] & 3); i++) { a = i * 4 + gl_InvocationID; EmitStreamVertex(0); b = i; EmitStreamVertex(1); }
}
