#include "fuzz/generator/propose_program.h"

#include <algorithm>

#include "fuzz/programs/assembly/seeds.h"
#include "fuzz/programs/glsl/generate.h"

namespace lockstep::fuzz {
namespace {

using Flags = std::vector<std::string>;

constexpr size_t kMaxFlags = 24;

// Half keep the order of the list, in which a user writes a pass after those that prepare for it.
Flags fresh_flags(const Flags& list, Random& random) {
  std::vector<size_t> picks(1 + random.below(random.chance(50) ? 8 : 20));
  for (size_t& pick : picks) pick = random.below(list.size());
  if (random.chance(50)) std::ranges::sort(picks);
  Flags flags;
  for (const size_t pick : picks) {
    if (flags.empty() || flags.back() != list[pick]) flags.push_back(list[pick]);
  }
  return flags;
}

}  // namespace

void vary_flags(Case& input, const Settings& settings, Random& random) {
  Flags& flags = input.flags;
  std::erase_if(flags, [&](const std::string& flag) { return !std::ranges::contains(settings.flags, flag); });
  if (settings.flags.empty()) return;
  if (flags.empty() || random.chance(30)) {
    flags = fresh_flags(settings.flags, random);
    return;
  }
  while (random.chance(55)) {
    if (flags.size() > 1 && (flags.size() >= kMaxFlags || random.chance(35)))
      flags.erase(flags.begin() + random.below(flags.size()));
    flags.insert(random.chance(50) ? flags.end() : flags.begin() + random.below(flags.size()),
                 random.pick(settings.flags));
  }
}

bool propose_program(Case& input, bool has_parent, const Settings& settings, Random& random) {
  constexpr uint32_t kFromTheIr = 15;  // Percent. It has what GLSL cannot say, such as operands of either signedness.
  if (has_parent ? !input.program : random.chance(kFromTheIr)) return false;
  if (!has_parent || (!settings.flags.empty() && random.chance(20))) {
    input.program = glsl::generate(random.next(), settings.mode == Mode::kDevice);
  } else if (settings.flags.empty() || random.chance(80)) {
    do {
      input.program =
          input.program->stage ? glsl::mutate(*input.program, random) : assembly::mutate(*input.program, random);
    } while (random.chance(40));
  }
  return true;
}

}  // namespace lockstep::fuzz
