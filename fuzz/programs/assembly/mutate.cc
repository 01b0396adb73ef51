// Changes to one instruction, which mostly keep the types right.
#include <algorithm>
#include <array>

#include "fuzz/programs/assembly/listing.h"
#include "fuzz/programs/assembly/seeds.h"
#include "ir/type.h"
#include "support/strings.h"

namespace lockstep::fuzz::assembly {
namespace {

// Returns false if it does not apply to the line at that index.
using Change = bool (*)(Listing&, size_t, Random&);

// Any word of a group may stand for another.
constexpr auto kAlike = std::to_array<std::string_view>({
    "IAdd ISub IMul BitwiseAnd BitwiseOr BitwiseXor",
    "SLessThan SLessThanEqual SGreaterThan SGreaterThanEqual IEqual INotEqual ULessThan ULessThanEqual UGreaterThan "
    "UGreaterThanEqual",
    "ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic",
    "SDiv UDiv SRem SMod UMod",
    "SNegate Not",
    "FAdd FSub FMul FDiv",
    "FOrdLessThan FOrdLessThanEqual FOrdGreaterThan FOrdGreaterThanEqual FOrdEqual FUnordNotEqual FUnordLessThan",
    "LogicalAnd LogicalOr LogicalEqual LogicalNotEqual",
    "ConvertSToF ConvertUToF",
    "SMin SMax UMin UMax",
    "FMin FMax NMin NMax",
    "Floor Ceil Trunc RoundEven Fract FAbs FSign",
});

bool change_opcode(Listing& listing, size_t index, Random& random) {
  Line& line = listing.lines[index];
  std::string& name = line.is("ExtInst") ? line.operands[2] : line.opcode;
  for (const std::string_view words : kAlike) {
    const std::vector<std::string_view> group = split(words, ' ');
    if (std::ranges::contains(group, name)) return std::exchange(name, random.pick(group)) != name;
  }
  return false;
}

// The index of an operand that is a value, or 0.
size_t pick_value(const Listing& listing, const Line& line, Random& random) {
  const size_t at = random.below(line.operands.size());
  const Line* value = at < line.operands.size() ? listing.definition(line.operands[at]) : nullptr;
  return value != nullptr && value->has_type() && !value->is("Function") ? at : 0;
}

bool change_constant(Listing& listing, size_t index, Random& random) {
  const size_t at = pick_value(listing, listing.lines[index], random);
  if (at == 0) return false;
  const Line old = *listing.definition(listing.lines[index].operands[at]);
  const Line type = *listing.definition(old.operands[0]);
  if (!type.is_any({"TypeInt", "TypeFloat"}) || (!old.is("Constant") && random.chance(70))) return false;
  constexpr std::array kFloats = {"0", "-0", "1", "-1", "0.5", "2", "65504"};
  std::string literal = random.pick(kFloats);
  if (type.is("TypeInt")) {
    const int width = std::stoi(type.operands[0]);
    const uint64_t number = old.is("Constant") ? std::strtoull(old.operands[1].c_str(), nullptr, 10) : 0;
    const std::array<uint64_t, 10> choices = {number + 1, number - 1, number + 2, number - 2,      0 - number,
                                              0,          1,          2,          sign_bit(width), sign_bit(width) - 1};
    const uint64_t bits = random.pick(choices) & low_bits(width);
    literal = type.operands[1] == "1" ? cat(to_signed(bits, width)) : cat(bits);
  }
  const size_t size = listing.lines.size();
  const std::string constant = listing.global("Constant", {type.result, literal});
  listing.lines[index + listing.lines.size() - size].operands[at] = constant;
  return constant != old.result;
}

// For another of its type from shortly before, which often dominates the line too.
bool change_operand(Listing& listing, size_t index, Random& random) {
  constexpr size_t kReach = 24;
  const size_t at = pick_value(listing, listing.lines[index], random);
  if (at == 0) return false;
  std::string& operand = listing.lines[index].operands[at];
  const std::string type = listing.definition(operand)->operands[0];
  Operands others;
  for (size_t i = index - std::min(index, kReach); i < index; ++i) {
    if (listing.lines[i].has_type() && listing.lines[i].operands[0] == type) others.push_back(listing.lines[i].result);
  }
  return !others.empty() && std::exchange(operand, random.pick(others)) != operand;
}

bool swap_operands(Listing& listing, size_t index, Random& /*random*/) {
  Line& line = listing.lines[index];
  const bool applies =
      line.operands.size() == 3 &&
      (line.is("BranchConditional") ||
       (line.has_type() && !line.is_any({"AccessChain", "Phi", "Variable", "Function", "CompositeExtract"})));
  if (applies) std::swap(line.operands[1], line.operands[2]);
  return applies;
}

bool change_control(Listing& listing, size_t index, Random& random) {
  Line& line = listing.lines[index];
  if (line.is("LoopMerge")) line.operands = {line.operands[0], line.operands[1], random.chance(70) ? "Unroll" : "None"};
  if (line.is("SelectionMerge")) line.operands[1] = random.chance(50) ? "Flatten" : "DontFlatten";
  if (line.is("Function")) line.operands[1] = random.chance(50) ? "Inline" : "DontInline";
  return line.is_any({"LoopMerge", "SelectionMerge", "Function"});
}

// Deletes it, or puts it or a copy before the end of a later block.
bool move_store(Listing& listing, size_t index, Random& random) {
  const Line store = listing.lines[index];
  if (!store.is("Store")) return false;
  size_t to = index;
  for (uint32_t blocks = random.below(3); to + 2 < listing.lines.size(); ++to) {
    const Line& line = listing.lines[to];
    if ((line.is_branch() || line.is_any({"LoopMerge", "SelectionMerge", "Return", "ReturnValue"})) && blocks-- == 0)
      break;
  }
  if (random.chance(65)) listing.insert(to, store);
  if (random.chance(65)) listing.lines.erase(listing.lines.begin() + static_cast<ptrdiff_t>(index));
  return true;
}

bool add_decoration(Listing& listing, size_t index, Random& random) {
  const Line line = listing.lines[index];
  const bool applies = line.is_any({"FAdd", "FSub", "FMul", "FDiv", "FNegate", "Dot", "VectorTimesScalar"});
  if (applies) listing.decorate({line.result, random.chance(50) ? "NoContraction" : "RelaxedPrecision"});
  return applies;
}

constexpr auto kChanges =
    std::to_array<Change>({change_opcode, change_opcode, change_opcode, change_constant, change_constant,
                           change_operand, swap_operands, change_control, move_store, add_decoration});

}  // namespace

Program mutate(const Program& program, Random& random) {
  // The changes count on each instruction having its operands.
  if (!module_of(program).and_then([](const spirv::Words& words) { return spirv::validate_module(words, ""); }))
    return program;
  Listing listing = Listing::parse(program.text);
  const size_t first = listing.find("Function");
  for (int attempt = 0; attempt < 200 && first < listing.lines.size(); ++attempt) {
    if (random.pick(kChanges)(listing, first + random.below(listing.lines.size() - first), random)) break;
  }
  return {std::nullopt, listing.print()};
}

}  // namespace lockstep::fuzz::assembly
