#version 460
layout(local_size_x = 1) in;
layout(constant_id = 1) const int N = 3;
layout(binding = 0) buffer O { int k; int r; int d[]; };
void main() {
  int a[N];
  for (int i = 0; i < a.length(); i++) a[i] = d[i]; r = N + a[k];
}
