#version 450
layout(location = 0) flat in ivec2 tile;
layout(location = 0) out int index;

void main() { index = tile.x < 0 ? -1 : tile.y * 16 + tile.x; }
