// Walks the grammar files of SPIRV-Headers: nothing in them is accepted unless the table gives it a treatment.
#include "ir/spirv/grammar.h"

#include <gtest/gtest.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "ir/spirv/binary.h"
#include "ir/spirv/import.h"
#include "ir/spirv/vocabulary.h"
#include "support/files.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

using nlohmann::json;

json load(std::string_view name) {
  const std::vector<std::string_view> paths = split(std::getenv("GRAMMARS"), ' ');
  const auto path = std::ranges::find_if(paths, [&](std::string_view each) { return each.ends_with(name); });
  return json::parse(read_file(std::string(*path)).value());
}

const json& core() {
  static const json kCore = load("spirv.core.grammar.json");
  return kCore;
}

const std::map<std::string, WordKind>& kinds() {
  using enum WordKind;
  static const std::map<std::string, WordKind> kKinds = {{"ExecutionModel", kModel},
                                                         {"AddressingModel", kAddressing},
                                                         {"MemoryModel", kMemoryModel},
                                                         {"ExecutionMode", kMode},
                                                         {"Capability", kCapability},
                                                         {"StorageClass", kStorageClass},
                                                         {"Dim", kDim},
                                                         {"ImageFormat", kImageFormat},
                                                         {"Decoration", kDecoration},
                                                         {"BuiltIn", kBuiltIn},
                                                         {"GroupOperation", kGroupOperation},
                                                         {"PackedVectorFormat", kPackedVectorFormat},
                                                         {"ImageOperands", kImageOperand},
                                                         {"MemoryAccess", kMemoryOperand},
                                                         {"FPFastMathMode", kFastMath},
                                                         {"SelectionControl", kSelectionControl},
                                                         {"LoopControl", kLoopControl},
                                                         {"FunctionControl", kFunctionControl}};
  return kKinds;
}

struct Entry {
  WordKind kind;
  std::string name;
  uint32_t value;
  json operands;

  bool is_treated() const { return treatment_of(kind, name) != Treatment::kUnsupported; }
};

std::vector<Entry> entries() {
  std::vector<Entry> all;
  for (const json& each : core()["instructions"])
    all.push_back({WordKind::kOpcode, each["opname"], each["opcode"], each.value("operands", json::array())});
  const json extended = load("extinst.glsl.std.450.grammar.json");
  for (const json& each : extended["instructions"])
    all.push_back({WordKind::kExtended, each["opname"], each["opcode"], each["operands"]});
  for (const json& kind : core()["operand_kinds"]) {
    const auto known = kinds().find(kind["kind"]);
    for (const json& each : known != kinds().end() ? kind["enumerants"] : json::array()) {
      const uint32_t value = each["value"].is_string() ? std::stoul(each["value"].get<std::string>(), nullptr, 0)
                                                       : each["value"].get<uint32_t>();
      // The table has the name that the headers' functions give, which may be an alias.
      std::string name = each["enumerant"];
      for (const json& alias : each.value("aliases", json::array())) {
        if (treatment_of(known->second, alias.get<std::string>()) != Treatment::kUnsupported) name = alias;
      }
      if (value != 0 || kind["category"] != "BitEnum")
        all.push_back({known->second, name, value, each.value("parameters", json::array())});
    }
  }
  return all;
}

TEST(Grammar, AWordIsAcceptedExactlyIfItHasATreatment) {
  for (const Entry& entry : entries())
    EXPECT_EQ(untreated(entry.kind, entry.value).empty(), entry.is_treated()) << entry.name;
}

TEST(Grammar, EveryRowNamesWordsThatExistAndGivesAReason) {
  std::set<std::pair<WordKind, std::string>> unclaimed;
  for (const Entry& entry : entries()) unclaimed.emplace(entry.kind, entry.name);
  for (const GrammarRow& row : grammar()) {
    EXPECT_FALSE(row.reason.empty()) << row.names;
    for (const std::string_view name : split(row.names, ' '))
      EXPECT_EQ(unclaimed.erase({row.kind, std::string(name)}), 1U) << name;
  }
}

TEST(Grammar, WhatIsAcceptedHasNoOperandOfAKindWithoutATable) {
  std::set<std::string> enumerations;
  for (const json& kind : core()["operand_kinds"]) {
    if (kind.contains("enumerants") && !kinds().contains(kind["kind"])) enumerations.insert(kind["kind"]);
  }
  // Debug information, and what only kernels may have.
  std::set<std::string> harmless = {"SourceLanguage", "AccessQualifier"};
  // These become part of the name of a foreign type or instruction, which must be the same on both sides.
  harmless.insert({"FPEncoding", "TensorOperands", "CooperativeMatrixOperands", "CooperativeMatrixReduce",
                   "TensorAddressingOperands"});
  // Import refuses each mode but the two that have an opcode.
  harmless.insert("FPRoundingMode");
  for (const Entry& entry : entries()) {
    for (const json& operand : entry.is_treated() ? entry.operands : json::array())
      EXPECT_TRUE(!enumerations.contains(operand["kind"]) || harmless.contains(operand["kind"]))
          << entry.name << ' ' << operand;
  }
}

// The validator is left out, so that it is import that refuses.
TEST(Grammar, ImportRefusesWhatHasNoTreatment) {
  const Words plain = assemble(R"(OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"
      OpExecutionMode %main LocalSize 1 1 1
      %void = OpTypeVoid
      %type = OpTypeFunction %void
      %main = OpFunction %void None %type
      %first = OpLabel
      OpReturn
      OpFunctionEnd)",
                               "plain")
                          .value();
  ASSERT_TRUE(import_module(plain, {.is_validated = true}));
  constexpr size_t kAfterModes = 21;
  constexpr uint32_t kMain = 1;
  const auto with = [&](size_t at, Code code, Words operands, size_t zeros) {
    operands.resize(operands.size() + zeros, kMain);
    operands.insert(operands.begin(), static_cast<uint32_t>((operands.size() + 1) << 16) | static_cast<uint32_t>(code));
    Words words = plain;
    words.insert_range(words.begin() + at, operands);
    return import_module(words, {.is_validated = true});
  };
  ASSERT_TRUE(with(kAfterModes, Code::OpDecorate, {kMain, static_cast<uint32_t>(Decoration::Restrict)}, 0));
  ASSERT_TRUE(with(plain.size() - 2, Code::OpNop, {}, 0));

  int refused = 0;
  for (const Entry& entry : entries()) {
    if (entry.is_treated()) continue;
    Result<Shader> result = unsupported("");
    const size_t count = entry.operands.size();
    if (entry.kind == WordKind::kDecoration) result = with(kAfterModes, Code::OpDecorate, {kMain, entry.value}, count);
    if (entry.kind == WordKind::kMode) result = with(kAfterModes, Code::OpExecutionMode, {kMain, entry.value}, count);
    if (entry.kind == WordKind::kCapability) result = with(kAfterModes, Code::OpCapability, {entry.value}, 0);
    if (entry.kind == WordKind::kOpcode) result = with(plain.size() - 2, static_cast<Code>(entry.value), {}, count);
    ASSERT_FALSE(result.has_value()) << entry.name;
    EXPECT_TRUE(result.error().unsupported) << entry.name;
    refused += result.error().message.contains(entry.name) ? 1 : 0;
  }
  EXPECT_GT(refused, 300);
}

}  // namespace
}  // namespace lockstep::spirv
