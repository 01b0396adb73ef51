// How each engine is started on a campaign's directory.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "fuzz/settings.h"

namespace lockstep::fuzz {

enum class Engine : uint8_t {
  kLibFuzzer,
  kAfl,
  kRandom,  // Within this program: no sanitizers, no coverage but a compiler's, and so several times as fast.
};
inline constexpr auto kEngineNames = std::to_array<std::string_view>({"libfuzzer", "afl", "random"});

// Within a campaign's directory.
inline constexpr std::string_view kCorpus = "/corpus/";
inline constexpr std::string_view kFindings = "/findings/";
inline constexpr std::string_view kUnconfirmed = "/unconfirmed/";
inline constexpr std::string_view kWork = "/work/";

// It depends on the contents alone.
std::string name_in_corpus(std::string_view input);

// The instrumented builds of the target.
struct Programs {
  std::string libfuzzer;
  std::string afl;
  std::string afl_mutator;

  // In $LOCKSTEP_ENGINES, or else in "engines" beside this program. What is not there is left empty.
  static Programs find(Mode mode);
  bool has(Engine engine) const;
};

// Fuzzes in this process until it is ended or crashes. `slot` tells the workers of a campaign apart.
int run_engine(Engine engine, const Programs& programs, const Settings& settings, size_t slot, uint64_t seed);
// Moves what the worker in `slot` left in its own directory to the campaign's corpus and inbox.
Result<> collect(const std::string& directory, size_t slot, bool has_ended);
// Deletes the corpus files of this mode that add no coverage to the rest, whichever passes they are for.
Result<> minimize_corpus(const Programs& programs, const Settings& settings, const std::function<bool()>& cancelled);

}  // namespace lockstep::fuzz
