// Counted loops. A start, a step and a test are drawn freely, and kept if running them shows that the loop ends soon.
#include <algorithm>
#include <array>

#include "fuzz/programs/glsl/writer.h"
#include "support/strings.h"

namespace lockstep::fuzz::glsl {
namespace {

constexpr uint32_t kMaxTrips = 9;
constexpr uint32_t kMaxRepeats = 40;

enum class Test : uint8_t { kLess, kAtMost, kUnequal, kEqual, kAtLeast, kMore };
constexpr std::array kSigns = {" < ", " <= ", " != ", " == ", " >= ", " > "};
constexpr std::array kMirrored = {" > ", " >= ", " != ", " == ", " <= ", " < "};
constexpr std::array kNegated = {" >= ", " > ", " == ", " != ", " < ", " <= "};

enum class Step : uint8_t { kAdd, kMultiply, kShiftRight, kSubtractFrom };
enum class Form : uint8_t { kFor, kWhile, kDo, kBreakFirst, kBreakLast };

struct Count {
  Value type = kInt;
  uint64_t start = 0;
  Step step = Step::kAdd;
  int64_t amount = 1;
  Test test = Test::kLess;
  uint64_t bound = 0;
  std::string extra;  // Added to the bound at run time: from 0 to `spread`.
  uint32_t spread = 0;
  Form form = Form::kFor;

  uint32_t trips = 0;  // The most.
  Range range = {INT64_MAX, INT64_MIN};

  uint64_t next(uint64_t value) const {
    const auto by = static_cast<uint64_t>(amount);
    return step == Step::kAdd          ? value + by
           : step == Step::kMultiply   ? value * by
           : step == Step::kShiftRight ? number_in(type, value) >> by
                                       : by - value;
  }

  bool holds(uint64_t value, uint64_t limit) const {
    const int64_t a = number_in(type, value);
    const int64_t b = number_in(type, limit);
    return std::array{a<b, a <= b, a != b, a == b, a >= b, a> b}[static_cast<size_t>(test)];
  }

  // Runs it for each bound that it may have.
  bool ends() {
    const bool tests_last = form == Form::kDo || form == Form::kBreakLast;
    for (uint64_t limit = bound; limit != bound + spread + 1; ++limit) {
      uint32_t done = 0;
      for (uint64_t value = start; (tests_last && done == 0) || holds(value, limit); value = next(value)) {
        if (++done > kMaxTrips) return false;
        range = {std::min(range.low, number_in(type, value)), std::max(range.high, number_in(type, value))};
      }
      trips = std::max(trips, done);
    }
    if (trips == 0) range = {0, 0};
    return true;
  }
};

// Each part departs from the usual loop by itself, so that one oddity is often the only one.
Count draw_count(Writer& w) {
  const auto is_odd = [&] { return w.chance(w.style.odd_loops); };
  Count count;
  if (is_odd()) count.type = w.chance(70) ? kUint : w.random.pick(w.style.scalars);
  if (!count.type.type.is_int() || count.type == Value{kI64, true}) count.type = kInt;
  if (is_odd()) count.amount = w.one_of({-1, -1, -1, 2, 2, -2, 3, -3, 4});
  if (is_odd() && w.chance(w.style.extremes))
    count.amount = number_in({count.type.type}, w.integer_bits(count.type.type.bits));
  if (is_odd() && w.chance(20)) {
    count.step = w.one_of({Step::kMultiply, Step::kShiftRight, Step::kSubtractFrom});
    count.amount = 1 + w.random.below(3);
  }
  const uint32_t trips = is_odd() ? w.random.below(8) : 2 + w.random.below(5);
  count.start = is_odd() ? w.integer_bits(count.type.type.bits) : 0;
  if (count.amount < 0 && w.chance(70)) count.start -= trips * static_cast<uint64_t>(count.amount);
  count.bound = count.start;
  for (uint32_t i = 0; i < trips; ++i) count.bound = count.next(count.bound);
  count.test = is_odd()           ? static_cast<Test>(w.random.below(kSigns.size()))
               : count.amount < 0 ? Test::kMore
                                  : Test::kLess;
  if (is_odd()) count.bound += w.one_of({-1, 1});
  if (is_odd() && w.chance(50)) count.form = static_cast<Form>(w.random.below(5));
  const Variable* outer = w.counter();
  if (outer != nullptr && outer->data.value == count.type && outer->range->low >= 0 && outer->range->high < 8 &&
      w.chance(25)) {
    count.extra = outer->name;
    count.spread = static_cast<uint32_t>(outer->range->high);
  } else if (w.chance(w.style.inputs / 2)) {
    count.spread = 3;
    count.extra = w.convert(cat('(', w.input(kInt, !w.chance(w.style.divergent)), " & 3)"), kInt, count.type);
  }
  count.bound -= count.amount > 0 ? std::min(count.spread, trips) : 0;
  return count;
}

Count choose_count(Writer& w) {
  while (true) {
    Count count = draw_count(w);
    if (count.ends() && (count.trips > 0 || w.chance(30))) return count;
  }
}

std::string step_of(Writer& w, const Count& count, const std::string& name) {
  const std::string amount = integer_literal(count.type, count.amount);
  if (count.step == Step::kMultiply) return cat(name, " *= ", amount);
  if (count.step == Step::kShiftRight) return cat(name, " >>= ", count.amount);
  if (count.step == Step::kSubtractFrom) return cat(name, " = (", amount, " - ", name, ')');
  if (w.chance(w.style.odd_loops / 3)) return cat(name, " = (", amount, " + ", name, ')');
  if (count.amount == 1 || count.amount == -1) return cat(name, count.amount > 0 ? "++" : "--");
  const bool subtracts = (count.amount < 0) != w.chance(w.style.odd_loops / 3);
  return subtracts ? cat(name, " -= ", integer_literal(count.type, 0 - static_cast<uint64_t>(count.amount)))
                   : cat(name, " += ", amount);
}

std::string test_of(Writer& w, const Count& count, const std::string& name, bool is_negated) {
  std::string bound = integer_literal(count.type, count.bound);
  if (!count.extra.empty()) bound = count.bound == 0 ? count.extra : cat('(', bound, " + ", count.extra, ')');
  const auto test = static_cast<size_t>(count.test);
  if (is_negated) return cat('(', name, kNegated[test], bound, ')');
  return w.chance(w.style.odd_loops / 3) ? cat('(', bound, kMirrored[test], name, ')')
                                         : cat('(', name, kSigns[test], bound, ')');
}

void write_counted(Writer& w, const Count& count, std::string_view control, const std::function<void()>& body) {
  const Variable counter{w.new_name(Data::of(count.type)), Data::of(count.type), false, count.range};
  const std::string& name = counter.name;
  std::string start = cat(spell(count.type), ' ', name, " = ", integer_literal(count.type, count.start), ';');
  // The counter then outlives the loop.
  const bool is_outside = count.form != Form::kFor || w.chance(w.style.odd_loops / 2);
  if (is_outside) w.line(std::exchange(start, ";"));
  const size_t index = w.scope.size();
  w.scope.push_back(counter);
  const uint32_t repeats = std::exchange(w.repeats, w.repeats * std::max(count.trips, 1U));

  std::string step = step_of(w, count, name);
  const auto leave = [&] { w.block(cat("if (", test_of(w, count, name, true), ')'), [&] { w.line("break;"); }); };
  const auto inside = [&](bool may_jump) {
    const int loops = std::exchange(w.loops, may_jump ? w.loops + 1 : 0);
    body();
    w.loops = loops;
  };
  if (count.form == Form::kDo) {
    w.block(
        cat(control, "do"), [&] { inside(true); },
        cat("} while ((", step, ", ", test_of(w, count, name, false), "));"));
  } else if (count.form == Form::kWhile || count.form == Form::kBreakLast) {
    // A `continue` would pass the step by.
    w.block(cat(control, "while (", count.form == Form::kWhile ? test_of(w, count, name, false) : "true", ')'), [&] {
      inside(false);
      w.line(step + ';');
      if (count.form == Form::kBreakLast) leave();
    });
  } else {
    // What stands beside the step goes into the continue block. It comes first, while indices are still in bounds.
    while (w.chance(w.style.odd_loops / 3)) {
      if (const std::string more = assignment(w); !more.empty()) step = cat(more, ", ", step);
    }
    const bool breaks = count.form == Form::kBreakFirst;
    w.block(cat(control, "for (", start, ' ', breaks ? "" : test_of(w, count, name, false), "; ", step, ')'), [&] {
      if (breaks) leave();
      inside(true);
    });
  }
  w.repeats = repeats;
  w.scope[index].range.reset();
  if (!is_outside) w.scope.resize(index);
}

std::string_view choose_control(Writer& w) {
  return w.chance(45) ? "[[unroll]] " : w.chance(15) ? "[[dont_unroll]] " : "";
}

bool has_room(const Writer& w, const Count& count) { return w.repeats * count.trips <= kMaxRepeats; }

}  // namespace

void write_loop(Writer& w) {
  const Count count = choose_count(w);
  if (!has_room(w, count)) return write_assignment(w);
  write_counted(w, count, choose_control(w), [&] {
    // Real loops often open with their guards.
    while (w.style.has(write_jump) && w.chance(w.style.is_tangled ? 50 : 12)) write_jump(w);
    w.statements(1 + static_cast<int>(w.random.below(3)));
  });
}

// Neighbours that count alike, or nearly so, and work on the same variables.
void write_loops(Writer& w) {
  Count count = choose_count(w);
  for (uint32_t left = 2 + w.random.below(2); left > 0; --left) {
    if (!has_room(w, count)) return write_assignment(w);
    write_counted(w, count, choose_control(w), [&] {
      if (w.chance(25)) return w.statements(1);
      for (uint32_t lines = 1 + w.random.below(2); lines > 0; --lines) write_assignment(w);
    });
    if (w.chance(15)) count = choose_count(w);
  }
}

void write_array(Writer& w) {
  const Data data = w.array_type();
  if (w.chance(50) && data.parts[0].is_value()) {
    w.declare(data, w.expression(data));
    return;
  }
  const Variable array = w.declare(data, "");
  w.scope.pop_back();
  Count count{.bound = data.length};
  count.ends();
  write_counted(w, count, "", [&] {
    const std::string at = w.scope.back().name;
    const Value leaf = data.parts[0].value;
    const std::string value = data.parts[0].is_value() && leaf.type.is_int()
                                  ? w.convert(cat("(si[(", at, " & 7)] + ", at, ')'), kInt, leaf)
                                  : w.expression(data.parts[0]);
    w.line(cat(array.name, '[', at, "] = ", value, ';'));
  });
  w.scope.push_back(array);
}

}  // namespace lockstep::fuzz::glsl
