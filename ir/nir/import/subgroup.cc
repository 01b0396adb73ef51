// Operations across lanes: ballots, votes, shuffles, reductions and derivatives.

#include <algorithm>
#include <array>
#include <bit>

#include "ir/nir/cursor.h"
#include "ir/nir/import/context.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

// A mask has the driver's width, which holds every lane.
Type mask_type(Context& c, int bits, size_t components) {
  if (bits < 32 || components * bits > kMaxLanes || components == 3) c.refuse("a ballot of this width");
  c.uses.most_lanes = std::min(c.uses.most_lanes, bits * static_cast<int>(components));
  return kI32.with_bits(bits).with_components(static_cast<int>(components));
}

Value components_of(Operand vector) {
  Value all;
  for (int i = 0; i < vector.components; ++i) all.push_back(vector.component(i));
  return all;
}

// The first source, less the lanes that are not in `lanes`.
Value masked(Context& c, Op lanes) {
  Value words = c.value(0);
  const Operand mask = c.b.emit({.op = lanes, .type = mask_type(c, words[0].type().bits, words.size())});
  for (size_t i = 0; i < words.size(); ++i)
    words[i] = c.b.iand(c.as_int(words[i]), mask.component(static_cast<int>(i)));
  return words;
}

Operand fold(Context& c, Op op, const Value& values) {
  Operand result = values[0];
  for (const Operand& each : std::span(values).subspan(1)) result = c.op(op, {result, each});
  return result;
}

// The number of the lowest or highest lane in the mask, or -1.
Operand find_lane(Context& c, const Value& words, bool is_lowest) {
  Operand found = c.b.i32(~0U);
  for (size_t step = 0; step < words.size(); ++step) {
    const size_t i = is_lowest ? words.size() - 1 - step : step;
    const Operand own = c.op(is_lowest ? Op::kFindLsb : Op::kUfindMsb, {words[i]});
    found =
        step == 0 && i == 0 ? own : c.b.bcsel(c.op(Op::kI2b, {words[i]}), c.add(own, i * words[i].type().bits), found);
  }
  return found;
}

Operand extract_lane(Context& c) {
  const Value words = c.value(0);
  const uint32_t bits = words[0].type().bits;
  const Operand lane = c.index(1);
  Operand word = c.as_int(words[0]);
  for (uint32_t i = 1; i < words.size(); ++i)
    word = c.b.bcsel(c.op(Op::kUge, {lane, c.b.i32(i * bits)}), c.as_int(words[i]), word);
  return c.op(Op::kI2b, {c.b.iand(c.alu("ushr", static_cast<int>(bits), {word, lane}), c.b.integer(word.type(), 1))});
}

std::optional<Operand> of_ballot(Context& c, std::string_view name) {
  if (name == "ballot_bitfield_extract") return extract_lane(c);
  if (name == "inverse_ballot") return c.op(Op::kI2b, {fold(c, Op::kIor, masked(c, Op::kMaskEq))});
  if (name == "ballot_find_lsb" || name == "ballot_find_msb")
    return find_lane(c, masked(c, Op::kMaskAll), name.ends_with("lsb"));
  if (name == "mbcnt_amd") {
    mask_type(c, c.scalar(0).type().bits, 1);
    return c.b.emit({.op = Op::kMbcnt, .type = kI32}, {c.as_int(c.scalar(0)), c.index(1)});
  }
  constexpr std::pair<std::string_view, Op> kCounts[] = {{"ballot_bit_count_reduce", Op::kMaskAll},
                                                         {"ballot_bit_count_inclusive", Op::kMaskLe},
                                                         {"ballot_bit_count_exclusive", Op::kMaskLt}};
  for (const auto& [count, lanes] : kCounts) {
    if (name != count) continue;
    Value words = masked(c, lanes);
    for (Operand& word : words) word = c.b.bit_count(word);
    return fold(c, Op::kIadd, words);
  }
  return std::nullopt;
}

std::optional<Operand> of_lanes(Context& c, std::string_view name) {
  const auto lane = [&] { return c.b.emit({.op = Op::kLaneId, .type = kI32}); };
  const auto reduce = [&](Op op, Operand value, uint8_t cluster) {
    return c.b.emit({.op = Op::kReduce, .type = value.type(), .reduction = op, .cluster = cluster}, {value});
  };
  if (name == "elect") return c.b.emit({.op = Op::kElect, .type = kBool});
  if (name == "first_invocation") return c.op(Op::kReadFirst, {lane()});
  if (name == "last_invocation") return reduce(Op::kUmax, lane(), 0);
  if (name == "quad_vote_any" || name == "quad_vote_all")
    return reduce(name.ends_with("any") ? Op::kIor : Op::kIand, c.as_bool(c.scalar(0)), 4);
  if (name == "vote_any" || name == "vote_all")
    return c.op(name == "vote_any" ? Op::kVoteAny : Op::kVoteAll, {c.as_bool(c.scalar(0))});
  if (name != "vote_ieq" && name != "vote_feq") return std::nullopt;
  Value votes = c.value(0);
  for (Operand& vote : votes) {
    vote = name == "vote_feq"
               ? c.b.emit({.op = Op::kVoteFeq, .type = kBool, .flags = kExact | kPreserve}, {c.as_float(vote)})
               : c.op(Op::kVoteIeq, {vote.type().is_bool() ? vote : c.as_int(vote)});
  }
  return fold(c, Op::kIand, votes);
}

// "1032" for a quad, and "((id & 31) | 0) ^ 1" for the other.
uint32_t swizzle_pattern(const Context& c, bool is_of_quad) {
  Cursor text(c.text("swizzle_mask"), c.print.file, c.at->line);
  uint32_t pattern = 0;
  for (int i = 0; i < (is_of_quad ? 4 : 3); ++i) {
    text.until("0123456789");
    pattern |= is_of_quad ? (leading_number(text.take(1)).value_or(0) % 4) << (2 * i) : (text.number() % 32) << (5 * i);
  }
  return pattern;
}

// Those that NIR and the IR name alike, and that work on each component by itself.
void translate_each(Context& c, Op op) {
  const OpInfo& entry = info(op);
  InstrData data{.op = op};
  if (entry.has(kFoldOp)) {
    const std::optional<Op> reduction = find_op(c.text("reduction_op"));
    if (!reduction) c.refuse(cat("a reduction by ", c.text("reduction_op")));
    data.reduction = *reduction;
  }
  const bool is_float = entry.op_class == OpClass::kDerivative || info(data.reduction).has(kArithmetic);
  if (is_float) {
    const InstrData controls = float_controls(c, c.at->bits);
    data.flags = controls.flags;
    data.fast_math = controls.fast_math;
  }
  if (c.number("cluster_size") < kMaxLanes) data.cluster = c.number("cluster_size");
  if (c.has("swizzle_mask")) data.pattern = swizzle_pattern(c, op == Op::kQuadSwizzle);
  if (c.number("fetch_inactive") != 0) data.flags |= kFetchInactive;
  const Value value = c.value(0);
  if (std::cmp_not_equal(value.size(), c.at->components))
    c.reject(cat(c.at->name, " must keep its number of components"));
  c.define_each([&](int i) {
    Operands sources = {is_float ? c.as_float(value[i]) : c.as(value[i], c.result_type())};
    if (entry.source_letters().size() > 1) sources.push_back(c.index(1));
    data.type = sources[0].type();
    return c.b.emit(data, sources);
  });
}

}  // namespace

std::optional<Value> lane_mask(Context& c, std::string_view name, int bits, int components) {
  const std::optional<Op> op =
      name.starts_with("load_subgroup_") && name.ends_with("_mask") ? find_op(name.substr(5)) : std::nullopt;
  if (!op) return std::nullopt;
  return components_of(c.b.emit({.op = *op, .type = mask_type(c, bits, components)}));
}

bool translate_subgroup(Context& c) {
  const std::string_view name = c.at->name == "as_uniform" ? "read_first_invocation" : std::string_view(c.at->name);
  if (std::optional<Value> mask = lane_mask(c, name, c.at->bits, c.at->components)) {
    c.define(std::move(*mask));
  } else if (name == "ballot" || name == "ballot_relaxed") {
    c.define(components_of(c.b.ballot(c.as_bool(c.scalar(0)), mask_type(c, c.at->bits, c.at->components))));
  } else if (const std::optional<Operand> one = of_ballot(c, name).or_else([&] { return of_lanes(c, name); })) {
    c.define(one->type().is_bool() ? c.as(*one, c.result_type()) : c.resize(*one, c.at->bits));
  } else if (name == "write_invocation_amd") {
    const Operand is_mine = c.b.ieq(c.b.emit({.op = Op::kLaneId, .type = kI32}), c.index(2));
    c.define_each([&](int i) { return c.alu("bcsel", c.at->bits, {is_mine, c.component(1, i), c.component(0, i)}); });
  } else if (const std::optional<Op> op = find_op(name);
             op && (info(*op).op_class == OpClass::kSubgroup || info(*op).op_class == OpClass::kDerivative)) {
    translate_each(c, *op);
  } else {
    return false;
  }
  return true;
}

}  // namespace lockstep::nir
