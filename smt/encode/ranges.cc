#include "smt/encode/ranges.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "ir/access.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

using Shape = DataType::Shape;

// What a path picks at each level of a variable's type, outermost first; nothing where it takes every element.
using Picks = std::vector<std::optional<uint32_t>>;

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

std::optional<Picks> follow(std::string_view path, const Variable& variable) {
  if (!eat_name(path, variable.name)) return std::nullopt;
  Picks picks;
  for (const DataType* type = &variable.type; !path.empty();) {
    if (type->shape == Shape::kValue) {
      const size_t component = path.size() == 2 && path[0] == '.' ? std::string_view("xyzw").find(path[1]) : SIZE_MAX;
      if (component >= type->value.components) return std::nullopt;
      picks.emplace_back(component);
      break;
    }
    if (type->shape != Shape::kStruct) {
      picks.push_back(eat_index(path));
      type = type->parts.data();
      continue;
    }
    const auto field =
        std::ranges::find_if(type->parts, [&](const DataType& part) { return eat_name(path, cat('.', part.name)); });
    if (field == type->parts.end()) return std::nullopt;
    picks.emplace_back(field - type->parts.begin());
    type = &*field;
  }
  return picks;
}

Term float_within(Terms& terms, const Assumptions::Range& range, Term value) {
  const int width = terms.width(value);
  const Term above = terms.apply(Prim::kFLe, 1, terms.real(width, range.low), value);
  return terms.both(above, terms.apply(Prim::kFLe, 1, value, terms.real(width, range.high)));
}

Term integer_within(Terms& terms, const Assumptions::Range& range, Term value, bool is_unsigned) {
  const int width = terms.width(value);
  const double end = std::ldexp(1.0, is_unsigned ? width : width - 1);
  const double start = is_unsigned ? 0 : -end;
  const double low = std::ceil(range.low);
  const double high = std::floor(range.high);
  if (low > high || low >= end || high < start) return kFalse;
  const auto number = [&](double x) {
    return terms.constant(width, x < 0 ? static_cast<int64_t>(x) : static_cast<uint64_t>(x));
  };
  if (width == 1) return low == high ? terms.equal(value, number(low)) : kTrue;
  const Prim less = is_unsigned ? Prim::kULt : Prim::kSLt;
  const Term under = low <= start ? kFalse : terms.apply(less, 1, value, number(low));
  return terms.negate(terms.any(under, high >= end ? kFalse : terms.apply(less, 1, number(high), value)));
}

}  // namespace

Term assumed_of(Terms& terms, std::span<const Assumptions::Range> ranges, const Instr& load,
                std::span<const Term> indices, int component, Term value) {
  Term assumed = kTrue;
  const Access access = *resolve_access(load);
  for (const Assumptions::Range& range : ranges) {
    const std::optional<Picks> picks = follow(range.path, *load.variable);
    if (!picks) continue;
    Term applies = kTrue;
    for (size_t i = 0; i < picks->size(); ++i) {
      if (!(*picks)[i]) continue;
      const Term index = i < indices.size() ? indices[i] : terms.constant(32, component);
      applies = terms.both(applies, terms.equal(index, terms.constant(32, *(*picks)[i])));
    }
    const Term within = load.type.is_float()
                            ? float_within(terms, range, value)
                            : integer_within(terms, range, value, access.is_unsigned || load.type.is_bool());
    assumed = terms.both(assumed, terms.ite(applies, within, kTrue));
  }
  return assumed;
}

bool names_part_of(const std::string& path, const Variable& variable) { return follow(path, variable).has_value(); }

bool pins(const Assumptions::Pin& pin, const Variable& variable) {
  return variable.storage == Storage::kSpec &&
         (pin.constant == variable.name || pin.constant == cat(variable.location));
}

}  // namespace lockstep::smt
