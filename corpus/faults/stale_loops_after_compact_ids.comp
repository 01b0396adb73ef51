#version 460
void main() {
  for (int i = 0; false; i++) {}
}
