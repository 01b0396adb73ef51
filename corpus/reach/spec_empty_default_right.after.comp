#version 460
layout(local_size_x = 1) in;
layout(constant_id = 0) const uint kWidth = 2;
layout(binding = 0) buffer B { uint at; uint value; uint result; };
shared uint quads[kWidth / 4];

void main() {
  quads[at] = value;
  result = value;
}
