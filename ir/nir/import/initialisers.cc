// The values with which variables start.

#include <algorithm>
#include <charconv>
#include <cmath>

#include "ir/nir/cursor.h"
#include "ir/nir/import/context.h"
#include "support/limits.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

class Initialiser {
 public:
  Initialiser(Context& c, const Declaration& declaration)
      : c_(c),
        is_null_(declaration.initialiser == "null"),
        text_(declaration.initialiser, c.print.file, declaration.line) {}

  void fill(const Pointer& pointer) {
    const GlslType& type = pointer.type();
    if (++parts_ > kMaxInstructions) c_.refuse("an initialiser that is too large");
    if (!type.lengths.empty() || type.components > 1) {
      for (uint32_t i = 0; i < type.length(); ++i) fill(pointer.element(c_.b.i32(i)));
    } else if (type.base == GlslType::Base::kNumber) {
      store_through(c_, pointer, c_.b.integer(type.scalar, is_null_ ? 0 : next(type.scalar)), {});
    } else {
      // Values are given by position, and members are known only by name.
      if (!is_null_) c_.refuse("an initialiser of a struct");
      for (const Shape* field : shape_of(c_, pointer).in_order()) {
        Pointer member = pointer;
        member.path.push_back({field->type, field->name});
        fill(member);
      }
    }
  }

 private:
  uint64_t next(Type type) {
    while (text_.accept("{") || text_.accept("}") || text_.accept(",")) continue;
    const std::string_view word = text_.until(" ,}");
    if (word.empty()) c_.refuse("an initialiser that is not printed whole");
    if (type.is_bool()) return word == "true" ? 1 : 0;
    double number = 0;
    const bool is_number = type.is_int() ? leading_number(word).has_value()
                                         : std::from_chars(word.begin(), word.end(), number).ec == std::errc{};
    if (!is_number) text_.reject("expected a number");
    return type.is_int() ? leading_number(word).value_or(0) & low_bits(type.bits) : real(number, type);
  }

  // A pass that lowers the initialiser writes its constants in full, and they then tell what the decimals stood for.
  uint64_t real(double printed, Type type) {
    constexpr double kHalfOfLastPlace = 0.5000001e-6;
    c_.uses.assumptions.emplace("a float initialiser, which has six decimals, is the constant that prints alike");
    const uint64_t nearest = from_double(printed, type.bits);
    if (type.bits == 64) c_.uses.doubts.emplace("an initialiser has only six decimals");
    std::optional<uint64_t> found;
    for (const uint64_t bits : type.bits == 32 ? c_.reading.constants : std::span<const uint64_t>()) {
      const double value = to_double(bits, 32);
      const bool prints_alike =
          std::abs(value - printed) <= kHalfOfLastPlace && std::signbit(value) == std::signbit(printed);
      // Small integers look like denormals.
      if (!prints_alike || std::fpclassify(static_cast<float>(value)) == FP_SUBNORMAL) continue;
      if (found) c_.uses.doubts.emplace("an initialiser's six decimals fit several constants");
      if (!found || bits == nearest) found = bits;
    }
    return found.value_or(nearest);
  }

  Context& c_;
  bool is_null_;
  Cursor text_;
  size_t parts_ = 0;
};

}  // namespace

void initialise(Context& c, std::span<const Declaration> declarations) {
  for (const Declaration& each : declarations) {
    // A uniform's is only a default, and shared memory is zeroed as a whole.
    if (each.initialiser.empty() || each.mode == "uniform" || each.mode == "shared") continue;
    c.b.location = {each.line, 1};
    if (each.initialiser.starts_with('&')) c.refuse("a variable that starts as a pointer");
    Initialiser(c, each).fill({root_of(c, each)});
  }
}

}  // namespace lockstep::nir
