#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x=1) in;
layout(push_constant) uniform P {
  uint n;
  uint m;
  uint k;
  int s;
  float x;
  float y;
} p;
layout(binding=0)  buffer Bo {
  uint o[];
};
layout(buffer_reference, buffer_reference_align=4)  buffer R {
  uint v[];
};
layout(buffer_reference, buffer_reference_align=2) buffer H {
  uint16_t v[];
};
layout(binding=1) uniform U {
  R a;
  R b;
  H c;
  uint64_t d;
};
void main() {
  a.v[0]=1;
  b.v[0]=2;
  o[0]=a.v[0];
}
