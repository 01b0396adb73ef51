#version 460
layout(points) in;
layout(points, max_vertices = 2) out;
layout(location = 0) in int c[];
layout(location = 0) flat out int o;
void main() {
  o = c[0]; gl_Position = vec4(1); EmitVertex(); o = c[0]; gl_Position = vec4(2); EmitVertex();
}
