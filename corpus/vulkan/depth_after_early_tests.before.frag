#version 460
layout(location=0) in vec4 v;
layout(location=1) flat in ivec4 k;
layout(location=0) out vec4 o;
layout(early_fragment_tests) in;
void main() {
  o = v;
  gl_FragDepth = v.z;
}
