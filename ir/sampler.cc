#include "ir/sampler.h"

#include <algorithm>

#include "ir/variable.h"

namespace lockstep {
namespace {

using enum Slot;

template <Slot... kSlots>
constexpr std::array<Slot, sizeof...(kSlots)> kPayload = {kSlots...};

// clang-format off
constexpr std::array kMessages = std::to_array<MessageInfo>({
    // The three switches: integer payload, implicit lod, gather.
    {Message::kSample, "sample", kPayload<kU, kV, kR, kAi, kMlod>, false, true, false, Message::kSample},
    {Message::kSampleC, "sample_c", kPayload<kRef, kU, kV, kR, kAi, kMlod>, false, true, false, Message::kSampleC},
    {Message::kSampleB, "sample_b", kPayload<kBias, kU, kV, kR, kAi, kMlod>, false, true, false, Message::kSampleB},
    {Message::kSampleL, "sample_l", kPayload<kLod, kU, kV, kR, kAi>, false, false, false, Message::kSampleL},
    {Message::kSampleBC, "sample_b_c", kPayload<kRef, kBias, kU, kV, kR, kAi>, false, true, false, Message::kSampleBC},
    {Message::kSampleLC, "sample_l_c", kPayload<kRef, kLod, kU, kV, kR, kAi>, false, false, false, Message::kSampleLC},
    {Message::kSampleBCMlod, "sample_b_c_mlod", kPayload<kRef, kBias, kU, kV, kR, kAi, kMlod>, false, true, false, Message::kSampleBC},
    {Message::kSampleMlod, "sample_mlod", kPayload<kMlod, kU, kV, kR, kAi>, false, true, false, Message::kSample},
    {Message::kSampleCMlod, "sample_c_mlod", kPayload<kMlod, kRef, kU, kV, kR, kAi>, false, true, false, Message::kSampleC},
    {Message::kSampleD, "sample_d", kPayload<kU, kV, kR, kAi, kDuDx, kDvDx, kDrDx, kDuDy, kDvDy, kDrDy, kMlod>, false, false, false, Message::kSampleD},
    {Message::kSampleDC, "sample_d_c", kPayload<kRef, kU, kV, kR, kAi, kDuDx, kDvDx, kDrDx, kDuDy, kDvDy, kDrDy, kMlod>, false, false, false, Message::kSampleDC},
    {Message::kGather4, "gather4", kPayload<kU, kV, kR, kAi>, false, false, true, Message::kGather4},
    {Message::kGather4C, "gather4_c", kPayload<kRef, kU, kV, kR, kAi>, false, false, true, Message::kGather4C},
    {Message::kGather4L, "gather4_l", kPayload<kLod, kU, kV, kR, kAi>, false, false, true, Message::kGather4L},
    {Message::kGather4B, "gather4_b", kPayload<kBias, kU, kV, kR, kAi>, false, true, true, Message::kGather4B},
    {Message::kLd, "ld", kPayload<kU, kV, kLod, kR>, true, false, false, Message::kLd},
    {Message::kLdL, "ld_l", kPayload<kU, kV, kR, kLod>, true, false, false, Message::kLd},
    {Message::kLdMs, "ld_ms", kPayload<kSampleIndex, kU, kV, kR>, true, false, false, Message::kLdMs},
    {Message::kQueryLod, "query_lod", kPayload<kU, kV, kR>, false, true, false, Message::kQueryLod},
    {Message::kSize, "size", kPayload<kLod>, true, false, false, Message::kSize},
    {Message::kLevels, "levels", {}, true, false, false, Message::kLevels},
    {Message::kSamples, "samples", {}, true, false, false, Message::kSamples},
});
// clang-format on

bool has_f16_operand(const Instr& tex) {
  return std::ranges::any_of(tex.srcs(), [](const Operand& source) { return source.type() == kF16; });
}

}  // namespace

std::span<const MessageInfo> all_messages() { return kMessages; }

const MessageInfo& info(Message message) { return kMessages[static_cast<size_t>(message)]; }

std::optional<size_t> find_slot(Message message, Slot slot) {
  const std::span<const Slot> payload = info(message).payload;
  if (const auto at = std::ranges::find(payload, slot); at != payload.end()) return at - payload.begin();
  const auto* const at = std::ranges::find(kTrailingSlots, slot);
  if (at == kTrailingSlots.end()) return std::nullopt;
  return payload.size() + (at - kTrailingSlots.begin());
}

bool may_pack_layer(const Instr& tex, const Target& target) {
  const MessageInfo& message = info(tex.message);
  const bool has_level = !message.integer_payload && (find_slot(tex.message, kLod) || find_slot(tex.message, kBias));
  return has_level && (message.is_gather ? target.pack_gathers : target.pack_samples) &&
         tex.variable->dimension == Dimension::kCube && !has_f16_operand(tex);
}

bool may_move_mlod(const Instr& tex, const Target& target) {
  return target.mlod_in_ai && (tex.message == Message::kSampleB || tex.message == Message::kSampleBCMlod) &&
         !has_f16_operand(tex);
}

}  // namespace lockstep
