#include "smt/loops/affine.h"

#include <algorithm>
#include <bit>

namespace lockstep::smt {
namespace {

constexpr size_t kMaxSources = 24;

struct Source {
  bool is_of_after;
  size_t slot;
  Column moves;
};

// The `scale` for which `wanted` is `scale * moves` in every sample, modulo two to the power of `width`.
std::optional<uint64_t> find_scale(const Column& wanted, const Column& moves, int width) {
  const auto pivot = std::ranges::min_element(moves, {}, [](uint64_t move) { return std::countr_zero(move); });
  if (pivot == moves.end() || *pivot == 0) return std::nullopt;
  const int zeros = std::countr_zero(*pivot);
  const uint64_t odd = *pivot >> zeros;
  uint64_t inverse = odd;  // Newton's iteration doubles the bits that are right.
  for (int step = 0; step < 5; ++step) inverse *= 2 - (odd * inverse);
  // Its high bits are open, and a small negative number is the likelier.
  uint64_t scale = ((wanted[pivot - moves.begin()] >> zeros) * inverse) & low_bits(width - zeros);
  if ((scale & sign_bit(width - zeros)) != 0) scale |= ~low_bits(width - zeros);
  const auto agrees = [&](uint64_t a, uint64_t b) { return ((a - (scale * b)) & low_bits(width)) == 0; };
  return scale != 0 && std::ranges::equal(wanted, moves, agrees) ? std::optional(scale) : std::nullopt;
}

}  // namespace

std::optional<Link> infer_affine(const LoopSummary& before, const Trace& before_trace, const LoopSummary& after,
                                 const Trace& after_trace, size_t after_slot) {
  const Type type = after.slots[after_slot].type;
  if (!type.is_int() || before_trace.live.size() != after_trace.live.size()) return std::nullopt;
  const auto moves_of = [&](const Trace& trace, size_t slot) {
    Column moves;
    for (size_t i = 0; i < before_trace.live.size(); ++i) {
      moves.push_back((trace.slots[slot][i] - trace.firsts[slot][i]) & low_bits(type.bits));
    }
    return moves;
  };
  std::vector<Source> sources;
  for (const bool is_of_after : {false, true}) {
    const std::vector<LoopSlot>& slots = (is_of_after ? after : before).slots;
    for (size_t i = 0; i < (is_of_after ? after_slot : slots.size()) && sources.size() < kMaxSources; ++i) {
      if (slots[i].type == type && slots[i].symbol != kNoTerm)
        sources.push_back({is_of_after, i, moves_of(is_of_after ? after_trace : before_trace, i)});
    }
  }
  const auto with = [&](const Column& wanted, std::optional<Relation::Addend> addend) -> std::optional<Link> {
    for (const Source& source : sources) {
      const std::optional<uint64_t> scale =
          source.is_of_after ? std::nullopt : find_scale(wanted, source.moves, type.bits);
      if (scale)
        return Link{
            before.key, after.key, source.slot, after_slot, {Relation::Kind::kAffine, 0, false, *scale, addend}};
    }
    return std::nullopt;
  };
  const Column wanted = moves_of(after_trace, after_slot);
  if (const std::optional<Link> link = with(wanted, std::nullopt)) return link;
  for (const Source& source : sources) {
    for (const uint64_t sign : {uint64_t{1}, ~uint64_t{0}}) {
      Column rest = wanted;
      for (size_t i = 0; i < rest.size(); ++i) rest[i] = (rest[i] - (sign * source.moves[i])) & low_bits(type.bits);
      if (const std::optional<Link> link = with(rest, {{source.is_of_after, source.slot, sign}})) return link;
    }
  }
  return std::nullopt;
}

}  // namespace lockstep::smt
