#include "ir/attributes.h"

#include <algorithm>

namespace lockstep {

const std::string* find_attribute(std::span<const Attribute> attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  return found == attributes.end() ? nullptr : &found->value;
}

}  // namespace lockstep
