#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
void main() {
  i8vec2 v0 = i8vec2(0);
  i8vec4[4] a1 = i8vec4[4](i8vec4(0), v0.yxyy, v0.xyxy, v0.xyxx);
  for (int i3 = 0; false; i3++) {
    a1[0].yw = i8vec2(0);
    v0 = a1[2].zw;
  }
}
