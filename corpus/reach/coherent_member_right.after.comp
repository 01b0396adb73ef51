#version 460
layout(local_size_x = 1) in;
layout(binding = 0) buffer D { coherent uint x; coherent uint y; };
layout(binding = 1) buffer F { uint flag; };
void main() { x = 1; y = 2; memoryBarrierBuffer(); atomicExchange(flag, 1); }
