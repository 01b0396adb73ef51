#version 460
void main() {
  for (int i = 1; false; i++) {}
}
