#version 460
layout(local_size_x = 1) in;
layout(binding = 0) coherent buffer Seen { uint seen[]; };
layout(binding = 0) buffer Plain { uint plain[]; };
layout(binding = 1) buffer F { uint flag; };
void main() { seen[0] = 1; seen[1] = 2; plain[2] = 3; memoryBarrierBuffer(); atomicExchange(flag, 1); }
