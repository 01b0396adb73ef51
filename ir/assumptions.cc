#include "ir/assumptions.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/strings.h"

namespace lockstep {
namespace {

using Shape = DataType::Shape;
using Whole = __int128_t;

Whole to_whole(double number) { return static_cast<Whole>(std::clamp(number, -0x1p65, 0x1p65)); }
Whole low_of(const Assumptions::Range& range) { return range.whole_low.value_or(to_whole(std::ceil(range.low))); }
Whole high_of(const Assumptions::Range& range) { return range.whole_high.value_or(to_whole(std::floor(range.high))); }

std::string text_of(double number, std::optional<Whole> whole) {
  if (!whole) return cat(number);
  return *whole < 0 ? cat('-', static_cast<uint64_t>(-*whole)) : cat(static_cast<uint64_t>(*whole));
}

bool eat_name(std::string_view& path, std::string_view name) {
  if (!path.starts_with(name) || (path.size() > name.size() && path[name.size()] != '.' && path[name.size()] != '['))
    return false;
  path.remove_prefix(name.size());
  return true;
}

std::optional<uint32_t> eat_index(std::string_view& path) {
  uint32_t index = 0;
  if (!path.starts_with('[')) return std::nullopt;
  const char* const end = std::from_chars(path.begin() + 1, path.end(), index).ptr;
  if (end == path.end() || *end != ']') return std::nullopt;
  path.remove_prefix(end + 1 - path.begin());
  return index;
}

}  // namespace

bool pins(const Assumptions::Pin& pin, const Variable& variable) {
  return variable.storage == Storage::kSpec &&
         (pin.constant == variable.name || pin.constant == cat(variable.location));
}

std::optional<uint64_t> bits_of(const Assumptions::Pin& pin, Type type) {
  if (type.is_float()) {
    const uint64_t bits = from_double(pin.value, type.bits);
    const double rounded = to_double(bits, type.bits);
    const bool fits = std::isinf(rounded) == std::isinf(pin.value) && (rounded == 0) == (pin.value == 0);
    return fits ? std::optional(bits) : std::nullopt;
  }
  if (!pin.whole && pin.value != std::floor(pin.value)) return std::nullopt;
  const Whole value = pin.whole.value_or(to_whole(pin.value));
  const Whole least = type.is_bool() ? 0 : -Whole{sign_bit(type.bits)};
  if (value < least || value > Whole{low_bits(type.bits)}) return std::nullopt;
  return static_cast<uint64_t>(value) & low_bits(type.bits);
}

WholeRange whole_range(const Assumptions::Range& range, Type type, bool is_unsigned) {
  const Whole least = is_unsigned || type.is_bool() ? 0 : -Whole{sign_bit(type.bits)};
  const Whole most = least + low_bits(type.bits);
  return {std::max(low_of(range), least), std::min(high_of(range), most), low_of(range) <= least,
          high_of(range) >= most};
}

bool is_within(const Assumptions::Range& range, Type type, bool is_unsigned, uint64_t bits) {
  if (type.is_float()) {
    const auto end = [&](double given) { return to_double(from_double(given, type.bits), type.bits); };
    return to_double(bits, type.bits) >= end(range.low) && to_double(bits, type.bits) <= end(range.high);
  }
  const Whole value = is_unsigned || type.is_bool() ? Whole{bits} : Whole{to_signed(bits, type.bits)};
  return value >= low_of(range) && value <= high_of(range);
}

Assumptions::Range intersect(Assumptions::Range range, const Assumptions::Range& other) {
  if (other.low > range.low || low_of(other) > low_of(range)) {
    range.low = other.low;
    range.whole_low = other.whole_low;
  }
  if (other.high < range.high || high_of(other) < high_of(range)) {
    range.high = other.high;
    range.whole_high = other.whole_high;
  }
  return range;
}

std::optional<Selection> select_part(std::string_view path, const Variable& variable) {
  if (!eat_name(path, variable.name)) return std::nullopt;
  std::vector<std::optional<uint32_t>> picks;
  const DataType* type = &variable.type;
  while (!path.empty()) {
    if (type->shape == Shape::kValue) {
      const size_t component = path.size() == 2 && path[0] == '.' ? std::string_view("xyzw").find(path[1]) : SIZE_MAX;
      if (component >= type->value.components) return std::nullopt;
      picks.emplace_back(component);
      break;
    }
    if (type->shape != Shape::kStruct) {
      picks.push_back(eat_index(path));
      if (type->length != 0 && picks.back().value_or(0) >= type->length) return std::nullopt;
      type = type->parts.data();
      continue;
    }
    const auto field =
        std::ranges::find_if(type->parts, [&](const DataType& part) { return eat_name(path, cat('.', part.name)); });
    if (field == type->parts.end()) return std::nullopt;
    picks.emplace_back(field - type->parts.begin());
    type = &*field;
  }
  return Selection{std::move(picks), type};
}

namespace {

bool can_be_assumed(const Variable& variable) {
  return variable.storage != Storage::kOutput && variable.storage != Storage::kLocal &&
         variable.storage != Storage::kShared && variable.storage != Storage::kSampler &&
         variable.storage != Storage::kGroupOutput && variable.storage != Storage::kMemory &&
         (variable.storage != Storage::kPayload || variable.is_incoming_payload());
}

// Whether every scalar of the type can lie in the range.
bool fits(const Assumptions::Range& range, const DataType& type) {
  if (type.shape != Shape::kValue)
    return std::ranges::all_of(type.parts, [&](const DataType& part) { return fits(range, part); });
  if (!type.value.is_float()) {
    const WholeRange whole = whole_range(range, type.value.scalar(), type.is_unsigned);
    return whole.low <= whole.high;
  }
  const auto overflows = [&](double end) {
    return std::isfinite(end) && std::isinf(to_double(from_double(end, type.value.bits), type.value.bits));
  };
  return range.low <= range.high && !(range.low > 0 && overflows(range.low)) &&
         !(range.high < 0 && overflows(range.high));
}

Result<> check_range(const Assumptions::Range& range, const Variable& variable,
                     std::span<const Assumptions::Range> all) {
  const std::optional<Selection> part = select_part(range.path, variable);
  if (!part) return {};
  if (!fits(range, *part->type)) return fail(cat("no value of '", range.path, "' lies in ", to_string(range)));
  for (const Assumptions::Range& other : all) {
    const std::optional<Selection> outer = select_part(other.path, variable);
    if (!outer || outer->picks.size() > part->picks.size()) continue;
    const auto meet = [](std::optional<uint32_t> a, std::optional<uint32_t> b) { return !a || !b || a == b; };
    const bool overlap = std::ranges::equal(outer->picks, std::span(part->picks).first(outer->picks.size()), meet);
    if (overlap && !fits(intersect(range, other), *part->type)) {
      return fail(cat("the range ", to_string(range), " on '", range.path, "' contradicts ", to_string(other), " on '",
                      other.path, '\''));
    }
  }
  return {};
}

Result<> check_pin(const Assumptions::Pin& pin, const Variable& constant, const Assumptions& assumptions) {
  const Type type = constant.type.value;
  const std::optional<uint64_t> bits = bits_of(pin, type);
  const std::string start = cat('\'', pin.constant, "' cannot be pinned to ", to_string(pin), ": ");
  if (!bits) return fail(cat(start, "that does not fit its type, ", to_string(type)));
  if (constant.pinned && bits != constant.default_value)
    return fail(start + "a size depends on it, and was fixed when the shader was read");
  for (const Assumptions::Pin& other : assumptions.pins) {
    if (pins(other, constant) && bits_of(other, type).value_or(*bits) != bits)
      return fail(cat(start, "it is also pinned to ", to_string(other)));
  }
  for (const Assumptions::Range& range : assumptions.ranges) {
    if (select_part(range.path, constant) && !is_within(range, type, constant.type.is_unsigned, *bits))
      return fail(cat(start, "it is assumed to be in ", to_string(range)));
  }
  return {};
}

}  // namespace

bool applies_to(const Assumptions::Range& range, const Shader& shader) {
  return std::ranges::any_of(shader.variables(), [&](const auto& variable) {
    return can_be_assumed(*variable) && select_part(range.path, *variable);
  });
}

bool applies_to(const Assumptions::Pin& pin, const Shader& shader) {
  return std::ranges::any_of(shader.variables(), [&](const auto& variable) { return pins(pin, *variable); });
}

Result<> check_assumptions(const Shader& shader, const Assumptions& assumptions) {
  std::vector<std::string_view> names;
  for (const auto& variable : shader.variables()) names.push_back(variable->name);
  for (const Assumptions::Range& range : assumptions.ranges) {
    if (!applies_to(range, shader))
      return fail(cat("the range on '", range.path, "' names no input of the shader", suggestion(range.path, names)));
    for (const auto& variable : shader.variables()) {
      if (Result<> fit = check_range(range, *variable, assumptions.ranges); !fit) return fit;
    }
  }
  for (const Assumptions::Pin& pin : assumptions.pins) {
    if (!applies_to(pin, shader))
      return fail(
          cat('\'', pin.constant, "' is no specialisation constant of the shader", suggestion(pin.constant, names)));
    for (const auto& variable : shader.variables()) {
      if (Result<> fit = pins(pin, *variable) ? check_pin(pin, *variable, assumptions) : Result<>(); !fit) return fit;
    }
  }
  return {};
}

Assumptions with_finite_ranges(const Shader& shader, Assumptions assumptions) {
  if (!assumptions.finite_inputs) return assumptions;
  for (const auto& variable : shader.variables()) {
    if (!can_be_assumed(*variable)) continue;
    const auto add = [&](this const auto& self, const DataType& type, const std::string& path) -> void {
      for (const DataType& part : type.parts)
        self(part, type.shape == Shape::kStruct ? cat(path, '.', part.name) : path);
      if (type.shape != Shape::kValue || !type.value.is_float()) return;
      const int bits = type.value.bits;
      const double largest = to_double(from_double(INFINITY, bits) - 1, bits);
      // Of two fields with one name, a path means the first.
      const std::optional<Selection> named = select_part(path, *variable);
      const DataType* meant = named ? named->type : nullptr;
      while (meant != nullptr && (meant->shape == Shape::kArray || meant->shape == Shape::kMatrix))
        meant = meant->parts.data();
      if (meant == &type) assumptions.ranges.push_back({path, -largest, largest});
    };
    add(variable->type, variable->name);
  }
  return assumptions;
}

std::string to_string(const Assumptions::Range& range) {
  return cat('[', text_of(range.low, range.whole_low), ", ", text_of(range.high, range.whole_high), ']');
}

std::string to_string(const Assumptions::Pin& pin) { return text_of(pin.value, pin.whole); }

}  // namespace lockstep
