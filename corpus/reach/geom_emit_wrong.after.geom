#version 460
layout(triangles) in;
layout(triangle_strip, max_vertices = 6) out;
layout(location = 0) in vec4 c[];
layout(location = 0) out vec4 o;
void put(int i) { gl_Position = gl_in[i].gl_Position; o = c[i]; EmitVertex(); }
void main() {
  put(0); put(1); put(2); put(0); EndPrimitive(); put(2); put(1); EndPrimitive();
}
