#version 450
layout(location = 0) flat in uvec2 corner;
layout(location = 1) flat in uvec2 origin;
layout(location = 0) out uint tile;

void main() {
  uvec2 offset = corner - origin;
  tile = (offset.y / 16u) * 8u + offset.x / 16u;
}
