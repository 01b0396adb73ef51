#version 450
layout(constant_id = 0) const bool fast = false;
layout(location = 0) in float x;
layout(location = 0) out float r;

void main() {
  r = exp2(x) * exp2(x);
}
