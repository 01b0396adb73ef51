// libFuzzer's custom mutator and crossover, which also become AFL++'s through `lockstep_afl_mutator`.
#include <algorithm>

#include "fuzz/generator/propose.h"
#include "fuzz/oracles/watching.h"

namespace {

using namespace lockstep;

// Null if the environment is wrong, which the target itself reports.
const fuzz::Settings* settings() {
  static const Result<fuzz::Settings> kSettings = fuzz::settings_from_environment();
  return kSettings ? &*kSettings : nullptr;
}

std::string_view as_text(const uint8_t* data, size_t size) { return {reinterpret_cast<const char*>(data), size}; }

// Tries again, with a fresh case, while the proposal is too long.
size_t deliver(std::string proposal, uint8_t* out, size_t max_size, Random& random) {
  for (int attempt = 0; attempt < 8 && proposal.size() > max_size; ++attempt)
    proposal = fuzz::propose(*settings(), "", random);
  const size_t size = std::min(proposal.size(), max_size);
  std::copy_n(proposal.begin(), size, out);
  return size;
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  if (settings() == nullptr) return size;
  const fuzz::Watching unwatched(false);
  Random random(seed);
  return deliver(fuzz::propose(*settings(), as_text(data, size), random), data, max_size, random);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size, const uint8_t* second,
                                            size_t second_size, uint8_t* out, size_t max_size, unsigned seed) {
  if (settings() == nullptr) return 0;
  const fuzz::Watching unwatched(false);
  Random random(seed);
  const std::string_view parent = as_text(first, first_size);
  // libFuzzer asks for as many crossings as mutations, which is more than they are worth.
  return deliver(random.chance(30) ? fuzz::propose_crossing(*settings(), parent, as_text(second, second_size), random)
                                   : fuzz::propose(*settings(), parent, random),
                 out, max_size, random);
}
