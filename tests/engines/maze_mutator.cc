// Changes one letter of a word of twelve, so that the maze is solved in a few thousand runs with coverage to guide it.

#include <algorithm>
#include <cstddef>
#include <cstdint>

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  const size_t length = std::min<size_t>(12, max_size);
  std::fill(data + std::min(size, length), data + length, 'z');
  data[seed / 8 % length] = 'a' + seed % 8;
  return length;
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size, const uint8_t*, size_t,
                                            uint8_t* out, size_t max_size, unsigned seed) {
  const size_t size = std::min(first_size, max_size);
  std::copy_n(first, size, out);
  return LLVMFuzzerCustomMutator(out, size, max_size, seed);
}
