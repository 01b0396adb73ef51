// Variables and their parts, with indices that stay in bounds.
#include <algorithm>
#include <bit>

#include "fuzz/programs/glsl/writer.h"
#include "support/strings.h"

namespace lockstep::fuzz::glsl {
namespace {

bool contains(const Data& whole, const Data& part) {
  return whole == part || std::ranges::any_of(whole.parts, [&](const Data& inner) { return contains(inner, part); });
}

// A multiple of one counter, or its sum with another, moved to where it fits.
std::optional<std::string> affine_index(Writer& w, uint32_t length) {
  const Variable* first = w.counter();
  if (first == nullptr || first->data.value.type != kI32) return std::nullopt;
  const Value type = first->data.value;
  const int factor = w.one_of({1, 1, 1, 1, 1, -1, 2, 3});
  const Range own = *first->range;
  Range range = factor > 0 ? Range{factor * own.low, factor * own.high} : Range{-own.high, -own.low};
  std::string text = factor > 1 ? cat('(', integer_literal(type, factor), " * ", first->name, ')') : first->name;
  const Variable* second = w.counter();
  if (factor > 0 && second != nullptr && second != first && second->data == first->data && w.chance(40)) {
    range = {range.low + second->range->low, range.high + second->range->high};
    text = cat('(', text, " + ", second->name, ')');
  }
  const int64_t slack = length - 1 - (range.high - range.low);
  if (slack < 0) return std::nullopt;
  const bool fits_as_it_is = range.low >= 0 && range.high < length;
  const int64_t offset =
      fits_as_it_is && w.chance(55) ? 0 : w.random.below(std::min<int64_t>(slack, 3) + 1) - range.low;
  if (factor < 0) return cat('(', integer_literal(type, offset), " - ", text, ')');
  return offset == 0 ? text : cat('(', text, offset < 0 ? " - " : " + ", integer_literal(type, std::abs(offset)), ')');
}

}  // namespace

const Variable* Writer::counter() {
  const Variable* found = nullptr;
  for (const Variable& variable : scope) {
    if (variable.range && (found == nullptr || chance(65))) found = &variable;
  }
  return found;
}

std::string Writer::index_below(uint32_t length) {
  for (int attempt = 0; attempt < 3 && chance(90); ++attempt) {
    if (std::optional<std::string> affine = affine_index(*this, length)) return std::move(*affine);
  }
  if (chance(65)) return cat(random.below(length));
  if (std::has_single_bit(length)) return cat('(', operand(kInt), " & ", length - 1, ')');
  return chance(50) ? cat('(', operand(kUint), " % ", length, "u)")
                    : cat("clamp(", operand(kInt), ", 0, ", length - 1, ')');
}

std::optional<Place> Writer::find(bool to_write, const std::function<bool(const Data&)>& is_wanted,
                                  const std::function<bool(const Data&)>& leads_on) {
  std::vector<size_t> fitting;
  for (size_t i = 0; i < scope.size(); ++i) {
    if ((to_write && !scope[i].is_writable) || !leads_on(scope[i].data)) continue;
    // Loops are there to go through arrays.
    fitting.insert(fitting.end(), loops > 0 && scope[i].data.shape == Data::Shape::kArray ? 3 : 1, i);
  }
  if (fitting.empty()) return std::nullopt;
  const Variable& variable = scope[random.pick(fitting)];
  Place place{variable.name, variable.data};
  while (!is_wanted(place.data)) {
    size_t part = 0;
    do {
      part = random.below(place.data.parts.size());
    } while (!leads_on(place.data.parts[part]));
    place.text +=
        place.data.shape == Data::Shape::kStruct ? cat(".m", part) : cat('[', index_below(place.data.length), ']');
    place.data = Data(place.data.parts[part]);
  }
  return place;
}

std::optional<Place> Writer::find(const Data& data, bool to_write) {
  return find(to_write, [&](const Data& at) { return at == data; }, [&](const Data& at) { return contains(at, data); });
}

std::optional<Place> Writer::find_holding(Value scalar, bool to_write) {
  return find(to_write, &Data::is_value, [&](const Data& at) { return at.holds(scalar); });
}

}  // namespace lockstep::fuzz::glsl
