#version 450
layout(location = 0) in vec4 place;
layout(location = 0) out vec2 uv;

void main() {
  gl_Position = place;
  uv = place.zw;
}
