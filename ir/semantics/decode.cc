// A target's sampler front end: from a message's positional sources to the logical request.
//
// A layout flag counts only where the target has that layout; elsewhere the slots are read as they stand.
#include <algorithm>

#include "ir/semantics/evaluate.h"
#include "ir/semantics/formula.h"
#include "ir/variable.h"

namespace lockstep {
namespace {

using namespace formula;

constexpr uint64_t kLayerMask = 511;

class Decoder {
 public:
  Decoder(const Instr& tex, std::span<const Words> sources) : tex_(tex), zero_(sources[0][0].domain->constant(32, 0)) {
    const MessageInfo& message = info(tex.message);
    request_.family = message.family;
    request_.slots.fill(zero_);
    request_.is_float.fill(false);
    request_.residue = zero_;
    for (size_t i = 0; i < sources.size(); ++i) {
      const bool in_payload = i < message.payload.size();
      const Slot name = in_payload ? message.payload[i] : kTrailingSlots[i - message.payload.size()];
      slot(name) = tex.src(i).type().is_float() ? fconvert(sources[i][0], 32) : zext(sources[i][0], 32);
    }
    const bool integers = message.integer_payload;
    std::fill_n(request_.is_float.begin(), static_cast<size_t>(Slot::kOffsetU), !integers);
  }

  // With the workaround, sample_b is read from both slots, so they must agree.
  void read_mlod_from_ai(bool old_slot_kept) {
    request_.residue = old_slot_kept ? slot(Slot::kMlod) ^ slot(Slot::kAi) : slot(Slot::kMlod);
    slot(Slot::kMlod) = slot(Slot::kAi);
    slot(Slot::kAi) = zero_;
  }

  // A target that packs sees only nine bits of the layer and the rest of the lod, however the message arrives.
  void read_packed_layer() {
    Word& level = slot(find_slot(tex_.message, Slot::kLod) ? Slot::kLod : Slot::kBias);
    Word& layer = slot(Slot::kAi);
    if (tex_.has(kPackedLayer)) {
      request_.residue = request_.residue | layer;
      layer = level & kLayerMask;
    } else {
      const Word clamped = fmin(fmax(apply(Prim::kFRoundEven, layer), real(layer, 0)), real(layer, kLayerMask));
      layer = convert(Prim::kFToUnsigned, clamped, 32) & kLayerMask;
    }
    level = level & ~kLayerMask;
    request_.is_float[static_cast<size_t>(Slot::kAi)] = false;
  }

  // Only a cube array has its layer in ai.
  void ignore_unused_layer() {
    if (tex_.variable->dimension != Dimension::kCube || !tex_.variable->arrayed) slot(Slot::kAi) = zero_;
  }

  const Request& request() const { return request_; }

 private:
  Word& slot(Slot name) { return request_.slots[static_cast<size_t>(name)]; }

  const Instr& tex_;
  Word zero_;
  Request request_{};
};

}  // namespace

Request decode_message(const Instr& tex, const Target& target, std::span<const Words> sources) {
  const Strictly strictly(*sources[0][0].domain);
  Decoder decoder(tex, sources);
  if (tex.has(kMlodInAi) && may_move_mlod(tex, target)) {
    decoder.read_mlod_from_ai(target.keep_mlod_slot && tex.message == Message::kSampleB);
  }
  if (may_pack_layer(tex, target)) decoder.read_packed_layer();
  decoder.ignore_unused_layer();
  return decoder.request();
}

}  // namespace lockstep
