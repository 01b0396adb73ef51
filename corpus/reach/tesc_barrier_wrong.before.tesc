#version 460
layout(vertices = 4) out;
layout(location = 0) in int c[];
layout(location = 0) out int o[];
layout(location = 1) out int n[];
layout(location = 2) patch out int p;
void main() {
  int id = gl_InvocationID;
  o[gl_InvocationID] = c[id]; barrier(); n[gl_InvocationID] = o[(id + 1) % 4] + o[id]; if (id == 0) p = o[3];
}
