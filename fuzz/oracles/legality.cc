#include "fuzz/oracles/legality.h"

#include <algorithm>
#include <array>
#include <map>

#include "fuzz/generator/mutate.h"
#include "ir/sampler.h"
#include "ir/text/text.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

bool has_constant_offsets(const Instr& tex) {
  return std::ranges::all_of(std::array{Slot::kOffsetU, Slot::kOffsetV, Slot::kOffsetR},
                             [&](Slot slot) { return tex.src(*find_slot(tex.message, slot)).def->is_const(); });
}

// Why the target cannot run it, or nothing.
std::string_view obstacle(const Instr& instr, const Shader& shader, const Target& target) {
  if (instr.op == Op::kMbcnt && !target.has_mbcnt) return "the target has no mbcnt";
  if (instr.op != Op::kTexture) return "";
  if (instr.message == Message::kLdL) {
    const bool opts_out = std::ranges::contains(shader.attributes, "no_ld_l", &Attribute::name);
    if (!target.has_ld_l || !target.driver_allows_ld_l || opts_out) return "ld_l is missing or switched off";
  }
  if (instr.message == Message::kSampleMlod || instr.message == Message::kSampleCMlod) {
    if (!target.has_sample_mlod) return "the target has no such message";
    if (!has_constant_offsets(instr)) return "that message takes only constant offsets";
  }
  if (instr.has(kPackedLayer) && !may_pack_layer(instr, target)) return "the target does not pack its layer";
  if (instr.has(kMlodInAi) && !may_move_mlod(instr, target)) return "the target does not take its mlod there";
  return "";
}

// One instruction for each obstacle.
std::map<std::string_view, const Instr*> find_illegal(const Shader& shader, const Target& target) {
  std::map<std::string_view, const Instr*> found;
  for (const Instr* instr : all_instructions(shader)) {
    if (const std::string_view why = obstacle(*instr, shader, target); !why.empty()) found.emplace(why, instr);
  }
  return found;
}

}  // namespace

std::string find_new_illegal(const Shader& before, const Shader& after, const Target& target) {
  for (const auto& [why, instr] : find_illegal(after, target)) {
    if (!find_illegal(before, target).contains(why))
      return cat("AFTER has `", print_instruction(*instr), "`, but ", why);
  }
  return "";
}

}  // namespace lockstep::fuzz
