#include "fuzz/oracles/rewrite.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "fuzz/generator/mutate.h"
#include "fuzz/generator/writer.h"
#include "ir/spirv/import.h"
#include "ir/transform/tidy.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

constexpr uint32_t kOpPhi = 245;
constexpr uint32_t kOpLoopMerge = 246;
constexpr uint32_t kOpLabel = 248;

bool computes(const Instr& instr) {
  const bool plumbing = instr.is(OpClass::kJump) || instr.is(OpClass::kConstruct) || instr.is_phi() ||
                        instr.op == Op::kLoad || instr.op == Op::kStore || instr.op == Op::kMov ||
                        instr.op == Op::kCall;
  return !plumbing && !instr.name.starts_with(kGuardName);
}

std::vector<uint32_t> opcodes_of(std::span<const uint32_t> module) {
  constexpr size_t kHeaderWords = 5;
  std::vector<uint32_t> opcodes;
  for (size_t at = kHeaderWords; at < module.size() && module[at] >> 16 != 0; at += module[at] >> 16)
    opcodes.push_back(module[at] & 0xffff);
  return opcodes;
}

// No branch in it depends on memory or on the lane, so a compiler can work out how it runs.
bool is_counted(const Instr& loop) {
  std::vector<Instr*> inside;
  collect_instructions(*loop.regions()[0], inside);
  std::erase_if(inside, [](const Instr* instr) { return !instr->is(OpClass::kConstruct); });
  std::set<const Instr*> seen;
  while (!inside.empty()) {
    const Instr* instr = inside.back();
    inside.pop_back();
    if (instr->variable != nullptr || instr->is(OpClass::kLane)) return false;
    for (const Operand& source : instr->srcs()) {
      if (seen.insert(source.def).second) inside.push_back(source.def);
    }
  }
  return true;
}

bool changes_control(std::span<const uint32_t> before, std::span<const uint32_t> after) {
  // A loop that is unrolled once keeps its blocks.
  return std::ranges::any_of(std::array{kOpLabel, kOpLoopMerge}, [&](uint32_t opcode) {
    return std::ranges::count(opcodes_of(before), opcode) != std::ranges::count(opcodes_of(after), opcode);
  });
}

Shader without_unused(Shader shader) {
  for (const auto& function : shader.functions()) remove_unused(*function);
  return shader;
}

}  // namespace

std::set<std::string> computing_opcodes(const Shader& shader) {
  std::set<std::string> names;
  for (const Instr* instr : all_instructions(shader)) {
    if (computes(*instr)) names.emplace(instr->info().name);
  }
  return names;
}

std::set<std::string> driver_opcodes(const Shader& shader) {
  const Shader live = without_unused(shader.clone());
  std::set<std::string> names;
  std::set<std::string> common;
  std::set<std::string> loops;
  for (const Instr* instr : all_instructions(live)) {
    if (instr->op == Op::kLoop) loops.emplace(is_counted(*instr) ? "counted_loop" : "loop");
    if (!computes(*instr)) continue;
    // Nearly every shader has these, to find its inputs and to show its results.
    const bool is_common = instr->info().has(kConversion) || instr->type.is_bool() ||
                           std::ranges::contains(std::array{Op::kIadd, Op::kIsub, Op::kImul, Op::kIand, Op::kIxor,
                                                            Op::kFadd, Op::kFmul, Op::kVec, Op::kBcsel},
                                                 instr->op);
    (is_common && !instr->is(OpClass::kSubgroup) ? common : names).emplace(instr->info().name);
  }
  // Whatever a loop that goes wrong happens to compute would come with it. Not so what acts across its lanes.
  if (std::ranges::none_of(all_instructions(live), [](const Instr* instr) { return instr->is(OpClass::kSubgroup); }))
    names.merge(loops);
  return names.empty() ? common : names;
}

std::set<std::string> rewritten_opcodes(std::span<const uint32_t> before, std::span<const uint32_t> after) {
  const bool adds_phis = std::ranges::count(opcodes_of(after), kOpPhi) > std::ranges::count(opcodes_of(before), kOpPhi);
  if (adds_phis || changes_control(before, after)) return {};
  std::map<std::string, int> fewer;
  for (const auto& [module, sign] : {std::pair{before, 1}, {after, -1}}) {
    const Result<Shader> shader = spirv::import_module(module).transform(without_unused);
    if (!shader) return {};
    for (const Instr* instr : all_instructions(*shader))
      fewer[std::string(instr->info().name)] += computes(*instr) ? sign : 0;
  }
  std::set<std::string> names;
  for (const auto& [name, count] : fewer) {
    if (count > 0) names.insert(name);
  }
  return names;
}

std::string broken_rule(std::span<const uint32_t> before, std::span<const uint32_t> after, std::string_view complaint) {
  std::string rule;
  for (const std::string_view word :
       changes_control(before, after) ? std::vector<std::string_view>() : split(complaint, ' ')) {
    if (word.find_first_of("0123456789%") == std::string_view::npos) rule += word;
  }
  return rule;
}

void note_behaviour(Coverage& coverage, std::span<const uint32_t> before, std::span<const uint32_t> after,
                    std::string_view last_flag) {
  std::map<uint32_t, int> more;
  std::set<uint64_t> neighbours;
  uint64_t previous = 0;
  for (const uint32_t opcode : opcodes_of(before)) {
    --more[opcode];
    neighbours.insert(mix(std::exchange(previous, opcode), opcode));
  }
  previous = 0;
  for (const uint32_t opcode : opcodes_of(after)) {
    ++more[opcode];
    if (const uint64_t pair = mix(std::exchange(previous, opcode), opcode); !neighbours.contains(pair))
      coverage.note(pair);
  }
  for (const auto& [opcode, count] : more) {
    if (count == 0) continue;
    const uint64_t change = mix(opcode, count > 0 ? 1 : 0);
    coverage.note(mix(change, std::bit_width(static_cast<unsigned>(std::abs(count)))));
    coverage.note(mix(change, hash_text(last_flag)));
  }
}

}  // namespace lockstep::fuzz
