// Our meaning of NIR's opcodes, and our refutations of Mesa's rules, against Mesa 24.3's own constant folding:
//
//   ./bazelw test //tests/nir/mesa:folding_test --test_env=LOCKSTEP_MESA=$HOME/mesa
#include "tests/nir/mesa/folding.h"

#include <gtest/gtest.h>

#include <cmath>
#include <regex>

#include "app/prove/mesa/judge.h"
#include "passes/rules/emit.h"
#include "support/random.h"
#include "support/strings.h"
#include "tests/nir/alu/evaluation.h"

namespace lockstep::nir {
namespace {

using Values = std::vector<uint64_t>;
constexpr int kTrials = 2000;

// Where the folding is not the opcode's meaning, as patterns of "name@width".
constexpr std::pair<const char*, const char*> kOtherwise[] = {
    {"(fdot.*|fdph.*|fsum.|flrp|fmod|frem|f(sin|cos)_amd|fisnormal)@16", "it works on halves as 32-bit floats"},
    {"(fexp2|flog2|fmod|frem)@64", "it calls a function for 32-bit floats"},
    {"f2f16(_rtne)?@64", "it gives a NaN for a large double"},
    {"fquantize2f16@(16|64)", "only 32 bits occur, and today only those are allowed"},
    {"([iu]add_sat|isub_sat|uadd_carry)@(1|8|16)", "C promotes the sources, so it sees no overflow"},
    {"(idiv|imod|irem|ishl|ushr|urol|uror|ur?hadd)@1", "it takes one bit for a byte"},
    {"(b32fcsel_mdg|fmin_agx|fmax_agx)@.*", "it converts a float where it should keep its bits"},
    {"udot_(4x8|2x16)_uadd_sat@32", "it takes the addend for signed"},
    {"unpack_[su]norm_2x16@32", "it shifts the upper half the wrong way"},
    {"imadsh_mix16@32", "its product overflows to 0"},
};

uint64_t some_value(Random& random, const Folding::Place& place, int bits) {
  if (place.kind == Kind::kBool) return random.chance(50) ? low_bits(bits) : 0;
  constexpr std::array kReals = {
      0.0,        0.5, 1.0, 1.5, 2.5, 3.0, 0.1, 0.7, 255.0, 65504.0, 65520.0, 0x1p-14, 0x1p31, 1e-7, double{INFINITY},
      double{NAN}};
  const uint64_t power = uint64_t{1} << random.below(bits);
  const uint64_t real =
      from_double(random.chance(70) ? random.pick(kReals) : random.below(4096) / 1024.0, std::max(bits, 16));
  const std::array integers = {
      uint64_t{random.below(5)}, uint64_t{random.below(40)}, power, power - 1, -power, random.next(), random.next()};
  const std::array floats = {real, real, real, real, real - 1, real + 1, random.next()};
  if (place.kind == Kind::kInt) return random.pick(integers) & low_bits(bits);
  const uint64_t value = (random.pick(floats) ^ (random.chance(40) ? sign_bit(bits) : 0)) & low_bits(bits);
  // The C library has rules of its own for a signalling NaN.
  return std::isnan(to_double(value, bits)) ? from_double(NAN, bits) : value;
}

bool agree(uint64_t ours, uint64_t theirs, Kind kind, int bits, bool is_approximate) {
  if (ours == theirs || kind != Kind::kFloat) return ours == theirs;
  const double x = to_double(ours, bits);
  const double y = to_double(theirs, bits);
  return (std::isnan(x) && std::isnan(y)) ||
         (is_approximate && std::abs(x - y) <= (bits == 16 ? 1e-2 : 1e-5) * std::max(1.0, std::abs(x)));
}

// The first input on which the two differ, or nothing. Counts those on which ours is defined.
std::string first_difference(const Folding& folding, const std::string& name, int width, int& compared) {
  const Folding::Opcode& opcode = folding.opcodes.at(name);
  std::vector<Size> sizes;
  for (const Folding::Place& place : opcode.places)
    sizes.push_back({place.bits != 0 ? place.bits : width, std::max(place.components, 1)});
  const Written ours(*find_alu(name), sizes[0], std::span(sizes).subspan(1));
  if (!ours.value) return ours.value.error().message;
  const bool is_approximate = std::ranges::any_of(ours.shader.entry().instructions(),
                                                  [](const Instr* instr) { return instr->info().has(kApproximate); });
  Random random(width);
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<Values> sources(sizes.size() - 1);
    Values all;
    for (size_t i = 1; i < sizes.size(); ++i) {
      for (int c = 0; c < sizes[i].components; ++c) {
        const bool repeats = i == 2 && sizes[1].components > 1 && sizes[1].components == sizes[2].components &&
                             trial % 2 == 0 && random.chance(95);
        sources[i - 1].push_back(repeats ? sources[0][c] : some_value(random, opcode.places[i], sizes[i].bits));
      }
      all.append_range(sources[i - 1]);
    }
    // Two ways to scale a large angle differ by many turns, and this division traps.
    if (is_approximate && !(std::abs(to_double(all[0], width)) < 4) && name.contains('_')) continue;
    if (all[0] == sign_bit(width) && all.back() == low_bits(width) && (name == "irem" || name == "imod")) continue;
    const std::vector<Pattern> mine = ours(all);
    if (std::ranges::contains(mine, Pattern())) continue;
    const Values theirs = folding(opcode, width, sizes[0].bits, sizes[0].components, sources);
    ++compared;
    for (size_t c = 0; c < mine.size(); ++c) {
      if (agree(*mine[c], theirs[c], opcode.places[0].kind, sizes[0].bits, is_approximate)) continue;
      std::string text = cat(hex(*mine[c]), ", not ", hex(theirs[c]), ", for");
      for (const uint64_t input : all) append(text, ' ', hex(input));
      return text;
    }
  }
  return "";
}

TEST(MesasFolding, AgreesWithOurOpcodes) {
  const Folding* folding = Folding::get();
  if (folding == nullptr) GTEST_SKIP() << "LOCKSTEP_MESA names no checkout";
  int forms = 0;
  for (const auto& [name, opcode] : folding->opcodes) {
    ASSERT_NE(find_alu(name), nullptr) << name;
    for (const int width : {1, 8, 16, 32, 64}) {
      const auto fits = [&](const Folding::Place& place) { return place.bits != 0 || place.allows(width); };
      if (std::ranges::all_of(opcode.places, &Folding::Place::bits) ? width != 32
                                                                    : !std::ranges::all_of(opcode.places, fits))
        continue;
      const std::string form = cat(name, '@', width);
      if (std::ranges::any_of(kOtherwise,
                              [&](const auto& entry) { return std::regex_match(form, std::regex(entry.first)); }))
        continue;
      int compared = 0;
      const std::string difference = first_difference(*folding, name, width, compared);
      EXPECT_EQ(difference, "") << form;
      EXPECT_TRUE(compared >= 20 || !difference.empty()) << form << " was hardly ever defined";
      ++forms;
    }
  }
  std::cout << folding->opcodes.size() << " opcodes, in " << forms << " forms\n";
}

Values fold_node(const Folding& folding, const rules::Rule& rule, const prove::Outcome& outcome, int index) {
  const rules::Node& node = rule.nodes[index];
  const Type type = outcome.typing[index];
  Values whole;
  if (node.variable >= 0) {
    whole.assign_range(std::span(outcome.values)
                           .subspan(rule.variables[node.variable].first, rule.variables[node.variable].components));
  } else if (!node.is_operation()) {
    whole = {*rule.literal_bits(index, type)};
  } else {
    const std::string name = replace_all(std::string(node.name()), "_today_", "");
    const Folding::Opcode& opcode = folding.opcodes.at(folding.opcodes.contains(name) ? name : cat(name, type.bits));
    std::vector<Values> sources;
    int width = type.bits;
    size_t components = std::max(opcode.places[0].components, 1);
    for (size_t i = 0; i < node.sources.size(); ++i) {
      sources.push_back(fold_node(folding, rule, outcome, node.sources[i]));
      if (opcode.places[i + 1].bits == 0) width = outcome.typing[node.sources[i]].bits;
      if (opcode.places[i + 1].components == 0) components = std::max(components, sources[i].size());
    }
    for (Values& source : sources) source.resize(formulas::kMaxVector, source[0]);
    whole = folding(opcode, width, type.bits, static_cast<int>(components), sources);
  }
  Values picked;
  for (const uint8_t component : node.swizzle) picked.push_back(whole[component]);
  return picked.empty() ? whole : picked;
}

bool is_right_side_undefined(const rules::Rule& rule, const prove::Outcome& outcome) {
  Function scratch;
  std::vector<Operand> values;
  for (const rules::RuleVariable& variable : rule.variables) {
    for (int c = 0; c < variable.components; ++c)
      values.emplace_back(scratch.constant(outcome.typing[variable.node], {outcome.values[variable.first + c]}));
  }
  const auto converts = [](const rules::Node& node) {
    return node.name().starts_with("f2u") || node.name().starts_with("f2i");
  };
  return std::ranges::any_of(rule.nodes, converts) && !rules::evaluate({rule, outcome.typing, values}, rule.right);
}

TEST(MesasFolding, ConfirmsEachRefutation) {
  const Folding* folding = Folding::get();
  if (folding == nullptr) GTEST_SKIP() << "LOCKSTEP_MESA names no checkout";
  const std::string file = folding->checkout + "/src/compiler/nir/nir_opt_algebraic.py";
  int refuted = 0;
  for (const prove::MesaRule& each : prove::read_mesa_rules(file, "python3").value()) {
    const prove::Outcome outcome = prove::prove_mesa_rule(each, file, {.timeout_seconds = 1});
    if (outcome.result.verdict != smt::Verdict::kRefuted) continue;
    const rules::Rule rule = rules::parse_rule(each.translation, file, each.line, rules::Scope::nir()).value();
    const Values left = fold_node(*folding, rule, outcome, rule.left);
    Values right = fold_node(*folding, rule, outcome, rule.right);
    right.resize(left.size(), right[0]);
    const Type type = outcome.typing[rule.left];
    const uint64_t used = low_bits(rule.used_bits != 0 ? rule.used_bits : 64);
    const auto is_same = [&](uint64_t a, uint64_t b) { return agree(a & used, b & used, type.kind, type.bits, false); };
    // Where the right side is undefined, the folding may happen to give the left side's value.
    EXPECT_TRUE(!std::ranges::equal(left, right, is_same) || is_right_side_undefined(rule, outcome))
        << each.line << ": " << each.translation << ": " << outcome.result.reason;
    if (outcome.wrong_for == prove::WrongFor::kOrdinary)
      std::cout << each.line << ": " << outcome.result.reason << ": " << hex(left[0]) << ", " << hex(right[0]) << "\n";
    ++refuted;
  }
  std::cout << refuted << " refutations\n";
  EXPECT_GT(refuted, 0);
}

}  // namespace
}  // namespace lockstep::nir
