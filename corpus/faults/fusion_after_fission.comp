#version 460
int si[8];
void main() {
  uint u5 = 0;
  bool b6 = true;
  for (uint u7 = 0; u7 > 0; b6 = si[0] != 0, u7--) {
    u5 = 0;
  }
  si[0] = int(b6);
}
