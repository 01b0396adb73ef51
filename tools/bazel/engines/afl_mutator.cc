// Presents a libFuzzer custom mutator and crossover as an AFL++ custom mutator library, so that they are written once.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

extern "C" {
size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size, const uint8_t* second, size_t second_size,
                                 uint8_t* out, size_t max_size, unsigned seed);
}

namespace {

constexpr unsigned kMutationsPerCrossOver = 8;

struct Mutator {
  std::minstd_rand random;
  std::vector<uint8_t> buffer;
};

}  // namespace

extern "C" {

void* afl_custom_init(void* /*afl*/, unsigned seed) { return new Mutator{std::minstd_rand(seed), {}}; }

void afl_custom_deinit(void* state) { delete static_cast<Mutator*>(state); }

size_t afl_custom_fuzz(void* state, uint8_t* input, size_t size, uint8_t** output, uint8_t* other, size_t other_size,
                       size_t max_size) {
  auto& [random, buffer] = *static_cast<Mutator*>(state);
  buffer.resize(std::max(max_size, size));
  *output = buffer.data();
  if (other != nullptr && other_size > 0 && random() % kMutationsPerCrossOver == 0) {
    return LLVMFuzzerCustomCrossOver(input, size, other, other_size, buffer.data(), max_size, random());
  }
  std::copy_n(input, size, buffer.data());
  return LLVMFuzzerCustomMutator(buffer.data(), size, max_size, random());
}
}
