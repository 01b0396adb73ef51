// What the printer and the parser must agree on: the words, and the type that a bare literal takes.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "ir/sampler.h"
#include "ir/shader.h"

namespace lockstep::text {

// Each list is in the order of its enumeration; the flags in that of their bits.
using Words = std::span<const std::string_view>;
inline constexpr auto kStorageWords =
    std::to_array<std::string_view>({"input", "output", "local", "uniform", "push", "spec", "buffer", "shared",
                                     "texture", "sampler", "image", "group_output", "payload", "memory"});
inline constexpr auto kStageWords = std::to_array<std::string_view>(
    {"compute", "vertex", "fragment", "tess_control", "tess_evaluation", "geometry", "task", "mesh", "ray_generation",
     "intersection", "any_hit", "closest_hit", "miss", "callable"});
inline constexpr auto kPrecisionWords = std::to_array<std::string_view>({"", "lowp", "mediump", "highp"});
inline constexpr auto kClampWords = std::to_array<std::string_view>({"", "sat", "clamp_positive", "clamp_signed"});
inline constexpr auto kDimensionWords =
    std::to_array<std::string_view>({"1d", "2d", "3d", "cube", "rect", "buffer", "subpass"});
inline constexpr auto kFlagWords = std::to_array<std::string_view>(
    {"exact", "preserve", "flush", "open_nan", "unsigned", "fetch_inactive", "nonuniform", "packed_layer", "mlod_in_ai",
     "residency", "nonuniform_index", "nonuniform_sampler_index", "non_private", "coherent", "plain"});
inline constexpr auto kFastMathWords =
    std::to_array<std::string_view>({"allow_contract", "allow_reassociate", "allow_reciprocal", "allow_transform",
                                     "allow_formula", "no_nan", "no_inf", "no_signed_zero"});
inline constexpr auto kSlotWords = std::to_array<std::string_view>(
    {"u",    "v",    "r",    "ai",   "lod",  "bias",     "ref",      "mlod",     "sample_index",  "dudx",
     "dvdx", "drdx", "dudy", "dvdy", "drdy", "offset_u", "offset_v", "offset_r", "texture_index", "sampler_index"});
static_assert(kSlotWords.size() == kSlotCount);
inline constexpr std::string_view kComponentLetters = "xyzw";

template <typename Owner, typename Value>
struct Field {
  std::string_view word;
  Value Owner::* member;
};
inline constexpr auto kShaderSwitches =
    std::to_array<Field<ShaderInfo, bool>>({{"open_denormals", &ShaderInfo::open_denormals},
                                            {"open_reconvergence", &ShaderInfo::open_reconvergence},
                                            {"open_reduction_order", &ShaderInfo::open_reduction_order},
                                            {"vulkan_rules", &ShaderInfo::vulkan_rules}});
inline constexpr auto kVariableSwitches =
    std::to_array<Field<Variable, bool>>({{"arrayed", &Variable::arrayed},
                                          {"multisampled", &Variable::multisampled},
                                          {"aliased", &Variable::aliased},
                                          {"volatile", &Variable::is_volatile},
                                          {"pinned", &Variable::pinned},
                                          {"zeroed", &Variable::zeroed}});
inline constexpr auto kVariableNumbers = std::to_array<Field<Variable, uint32_t>>({{"location", &Variable::location},
                                                                                   {"component", &Variable::component},
                                                                                   {"set", &Variable::set},
                                                                                   {"binding", &Variable::binding}});
inline constexpr auto kInstrNumbers =
    std::to_array<Field<InstrData, uint8_t>>({{"cluster", &InstrData::cluster},
                                              {"channel", &InstrData::channel},
                                              {"execution_scope", &InstrData::execution_scope},
                                              {"scope", &InstrData::scope}});

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool is_name_letter(char letter) {
  return is_digit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_';
}

constexpr bool is_hex(std::string_view number) { return number.starts_with("0x") || number.starts_with("0X"); }

// Whether variables like this one are told apart by their location; by their binding.
bool has_location(const Variable& variable);
bool has_binding(const Variable& variable);
// The plain-layout slot of a message's source.
Slot slot_at(Message message, size_t source);
size_t slot_count(Message message);
// What a region ends in if the text says nothing.
Op implicit_jump(const Region& region);
// What a break or continue without a label goes to, from within `construct`. Null if there is nothing.
Instr* plain_target(Op jump, Instr* construct);

// The type of a bare literal as source `index`, or void if nothing decides it. `known` has the types of the sources,
// void for those that are bare literals. `stored` is the type that a memory instruction reaches.
struct LiteralContext {
  const InstrData& instr;
  std::span<const Type> known;
  Type stored;
  Type returned;
};
Type literal_type(const LiteralContext& context, size_t index);

}  // namespace lockstep::text
