#include "fuzz/generator/damage.h"

#include <algorithm>

#include "fuzz/generator/generate.h"
#include "fuzz/generator/propose.h"
#include "ir/spirv/export.h"
#include "ir/text/text.h"
#include "passes/rules/rule_set.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

void scramble_module(spirv::Words& words, Random& random) {
  constexpr size_t kHeader = 5;
  std::vector<size_t> starts;
  for (size_t at = kHeader; at < words.size() && words[at] >> 16 != 0; at += words[at] >> 16) starts.push_back(at);
  if (starts.size() < 2) return;
  const size_t index = random.below(starts.size() - 1);
  const auto first = words.begin() + static_cast<ptrdiff_t>(starts[index]);
  const spirv::Words instruction(first, first + (*first >> 16));
  uint32_t& word = first[random.below(instruction.size())];
  if (random.chance(10)) {
    words.erase(first, first + std::ssize(instruction));
  } else if (random.chance(10)) {
    words.insert(words.begin() + static_cast<ptrdiff_t>(random.pick(starts)), instruction.begin(), instruction.end());
  } else {
    const std::array values = {word + 1, word - 1, random.below(words[3]), random.below(8),
                               word ^ (1U << random.below(32))};
    word = random.pick(values);
  }
}

// New words come from `donor`, which is not empty.
void scramble_text(std::string& text, const std::string& donor, Random& random) {
  const auto is_gap = [](char letter) { return std::string_view(" \n(),=").contains(letter); };
  const auto piece = [&](const std::string& from) {
    size_t start = random.below(from.size());
    size_t end = start + 1;
    const bool whole_word = random.chance(70);
    while (whole_word && start > 0 && !is_gap(from[start - 1])) --start;
    while (whole_word && end < from.size() && !is_gap(from[end])) ++end;
    return std::pair(start, std::min<size_t>(end + (random.chance(15) ? random.below(60) : 0), from.size()) - start);
  };
  const auto [start, length] = piece(text);
  const auto [other_start, other_length] = piece(donor);
  const std::array choices = {donor.substr(other_start, other_length), std::string(),
                              cat(static_cast<char>(random.next())), cat(random.next() >> random.below(64)),
                              std::string(random.pick(all_ops()).name)};
  text.replace(start, random.chance(80) ? length : 0, random.pick(choices));
}

std::string sample_inputs(Random& random) {
  constexpr auto kLines = std::to_array<std::string_view>({"subgroup_size 32",
                                                           "active 0-2,5",
                                                           "fill special",
                                                           "seed 7",
                                                           "palette f16 0.5",
                                                           "length data 3",
                                                           "default_length 9",
                                                           "texel_seed 4",
                                                           "texel_grid",
                                                           "buffers_overlap",
                                                           "color = 1, 0.5, -0.0, nan",
                                                           "color.y @ 1-3 = inf",
                                                           "index @ 0,2 = 2  # a comment",
                                                           "mode = 0x10",
                                                           "scene.scale = 65504",
                                                           "scene.lit = true",
                                                           "scene.lights[2].kind = 255",
                                                           "push.big = -1",
                                                           "push.fine = 1e300",
                                                           "data.items[7] = 0x7fc00001",
                                                           "@buffer.0.1+16 f32 = 2.5",
                                                           "length @buffer.0.1+0 12"});
  std::string text = "lockstep-inputs 1\n";
  do append(text, random.pick(kLines), '\n');
  while (random.chance(75));
  return text;
}

std::string sample_text(Mode mode, Random& random) {
  if (mode == Mode::kText) return print_shader(generate(random.next()), {.locations = random.chance(10)});
  if (mode == Mode::kInputs) return sample_inputs(random);
  if (mode == Mode::kRules) {
    std::string text = random.chance(20) ? "lockstep-rules 1\n// A comment\n" : "";
    do append(text, random.pick(rules::shipped_rules().rules()).text, '\n');
    while (random.chance(30));
    return text;
  }
  const Case input = fresh_case({.mode = Mode::kPipelines, .passes = select_passes("").value()}, random);
  const std::array<std::string, 4> samples = {input.passes, to_string(input.target),
                                              "lockstep known-findings 1\n# A comment\nrefuted --ccp sky/*.spv\n",
                                              R"(spirv-opt -O '{in}' -o "a b"\ {out})"};
  return random.pick(samples);
}

}  // namespace

std::string propose_bytes(Mode mode, std::string_view parent, Random& random) {
  const bool fresh = parent.size() < 10 || random.chance(20);
  if (mode != Mode::kImport) {
    std::string text = fresh ? sample_text(mode, random) : std::string(parent);
    scramble_text(text, random.chance(70) ? text : sample_text(mode, random), random);
    return text;
  }
  Result<spirv::Words> words = fresh ? fail("") : spirv::from_bytes(parent, "parent");
  while (!words) {
    const Shader shader = generate(random.next(), {.portable = random.chance(30)});
    words = spirv::export_module(shader, {.like_front_end = random.chance(50)});
  }
  scramble_module(*words, random);
  return spirv::to_bytes(*words);
}

}  // namespace lockstep::fuzz
