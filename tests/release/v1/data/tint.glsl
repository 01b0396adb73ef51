#version 310 es
precision mediump float;
layout(location = 0) in vec2 shade;
layout(location = 0) out float color;

void main() { color = shade.x * shade.y + 0.25; }
