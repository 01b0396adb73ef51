#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 1) in;
layout(buffer_reference) buffer N;
layout(buffer_reference, buffer_reference_align = 8) buffer N { N next; uint v; };
layout(binding = 0) buffer B { N head; uint count; uint r; };
void main() {
  N n = head; uint s = 0;
  for (uint k = 0; k < count; k++) { s += n.v * 3; n = n.next; } r = s;
}
