// A heap overflow behind twelve nested comparisons: out of reach unless coverage gets back to the engine.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace {

constexpr std::string_view kPath = "badcfehgabcd";

// Each instance is code of its own, so each step is new coverage.
template <size_t step>
[[gnu::noinline]] int walk(const uint8_t* data, size_t size) {
  if constexpr (step == kPath.size()) {
    const std::vector<uint8_t> copy(data, data + size);
    return *static_cast<const volatile uint8_t*>(copy.data() + size);
  } else {
    return step < size && static_cast<char>(data[step]) == kPath[step] ? walk<step + 1>(data, size) : 0;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  walk<0>(data, size);
  return 0;
}
