#version 450
// Linking moves the subtraction into the vertex shader.
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() { color = texture(picture, vec2(uv.x, 1.0 - uv.y)); }
