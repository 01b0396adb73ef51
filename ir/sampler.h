// The messages of a `tex` instruction, and where each keeps its sources.
//
// The sources are scalars: the message's payload, and then always the five of kTrailingSlots. Float slots are f16 or
// f32, and 0 where unused. Integer slots, and the whole payload of loads and of `size`, are i32.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "ir/instr.h"
#include "ir/target.h"

namespace lockstep {

enum class Message : uint8_t {
  kSample,
  kSampleC,
  kSampleB,
  kSampleL,
  kSampleBC,
  kSampleLC,
  kSampleBCMlod,
  kSampleMlod,
  kSampleCMlod,
  kSampleD,
  kSampleDC,
  kGather4,
  kGather4C,
  kGather4L,
  kGather4B,
  kLd,
  kLdL,
  kLdMs,
  kQueryLod,  // f32x2
  kSize,      // i32 x 1 to 4, of a texture or an image
  kLevels,    // i32
  kSamples,   // i32, of a texture or an image
};

// clang-format off
enum class Slot : uint8_t {
  kU, kV, kR, kAi, kLod, kBias, kRef, kMlod, kSampleIndex,
  kDuDx, kDvDx, kDrDx, kDuDy, kDvDy, kDrDy,
  kOffsetU, kOffsetV, kOffsetR, kTextureIndex, kSamplerIndex,
};
// clang-format on
constexpr bool is_coordinate(Slot slot) {
  return slot == Slot::kU || slot == Slot::kV || slot == Slot::kR || slot == Slot::kAi;
}
inline constexpr std::array kGradientSlots = {Slot::kDuDx, Slot::kDvDx, Slot::kDrDx,
                                              Slot::kDuDy, Slot::kDvDy, Slot::kDrDy};
inline constexpr size_t kSlotCount = static_cast<size_t>(Slot::kSamplerIndex) + 1;
inline constexpr std::array kTrailingSlots = {Slot::kOffsetU, Slot::kOffsetV, Slot::kOffsetR, Slot::kTextureIndex,
                                              Slot::kSamplerIndex};

struct MessageInfo {
  Message message;
  std::string_view name;
  std::span<const Slot> payload;
  bool integer_payload;
  bool implicit_lod;  // Depends on the coordinates in the other lanes of the quad.
  bool is_gather;
  Message family;  // Messages of one family ask for the same thing in different layouts.

  // It asks about the texture's shape, and reads no texel.
  bool asks_shape() const {
    return message == Message::kSize || message == Message::kLevels || message == Message::kSamples;
  }
  bool is_query() const { return asks_shape() || message == Message::kQueryLod; }
};

std::span<const MessageInfo> all_messages();
const MessageInfo& info(Message message);
// The source that holds `slot` in the message's plain layout.
std::optional<size_t> find_slot(Message message, Slot slot);
// Whether `target` takes this message with the layer packed into its lod or bias (kPackedLayer).
bool may_pack_layer(const Instr& tex, const Target& target);
// Whether `target` takes this message with mlod in the ai slot (kMlodInAi).
bool may_move_mlod(const Instr& tex, const Target& target);

}  // namespace lockstep
