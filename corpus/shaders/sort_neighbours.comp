#version 450
// Keeps the nearest four points of a grid's cells, in a local array, giving up at the first bad cell.
layout(local_size_x = 64) in;

struct Cell { uint first; uint count; };
layout(binding = 0) readonly buffer Points { vec2 point[]; } cloud;
layout(binding = 1) readonly buffer Grid { uint cells; Cell cell[]; } grid;
layout(binding = 2) writeonly buffer Results { vec4 nearest[]; } results;

bool search(vec2 from, inout float best[4]) {
  for (uint c = 0u; c < grid.cells; ++c) {
    uint i = 0u;
    do {
      if (grid.cell[c].count > 64u) return false;
      float d = length(cloud.point[grid.cell[c].first + i] - from);
      switch (int(d >= best[3]) + int(d == 0.0)) {
        case 1:
          continue;
        case 2:
          return true;
      }
      int slot = 3;
      for (; slot > 0 && best[slot - 1] > d; --slot) best[slot] = best[slot - 1];
      best[slot] = d;
    } while (++i < grid.cell[c].count);
  }
  return true;
}

void main() {
  uint id = gl_GlobalInvocationID.x;
  float best[4] = {1e9, 1e9, 1e9, 1e9};
  results.nearest[id] = search(cloud.point[id], best) ? vec4(best[0], best[1], best[2], best[3]) : vec4(-1.0);
}
