#include "ir/nir/import/layouts.h"

#include <algorithm>

#include "support/strings.h"

namespace lockstep::nir {
namespace {

// Mesa's drivers have at most 32 descriptor sets.
constexpr uint32_t kFirstInventedSet = 32;

}  // namespace

std::vector<const Shape*> Shape::in_order() const {
  std::vector<const Shape*> ordered;
  for (const auto& [key, field] : fields) ordered.push_back(&field);
  std::ranges::stable_partition(ordered,
                                [](const Shape* each) { return !std::ranges::contains(each->type.lengths, 0U); });
  return ordered;
}

DataType Shape::data_type() const {
  DataType whole = DataType::of(type.scalar.with_components(type.components <= kMaxComponents ? type.components : 1));
  whole.is_unsigned = type.is_unsigned;
  if (type.components > kMaxComponents) whole = DataType::array(whole, type.components);
  if (type.base == GlslType::Base::kStruct) {
    whole = DataType::structure({});
    for (const Shape* field : in_order()) whole.parts.emplace_back(field->data_type()).name = field->name;
  }
  for (size_t i = type.lengths.size(); i-- > 0;) whole = DataType::array(whole, type.lengths[i]);
  return whole;
}

Shape& Layouts::root(const std::string& key, const GlslType& type) {
  return roots_.try_emplace(key, "", type).first->second;
}

Shape& Layouts::field(Shape& of, const std::string& name, const GlslType& type) {
  const auto [entry, added] = of.fields.try_emplace(cat(name, ' ', type.key()), name, type);
  has_grown_ |= added;
  return entry->second;
}

const VaryingCell& Layouts::cell(const VaryingSpace& space, uint32_t address, const VaryingCell& seen) {
  Cells& cells = varyings_[space];
  // A built-in is one variable, so its cells are all alike.
  const bool is_like_first = !space.builtin.empty() && !cells.empty();
  const auto [entry, added] = cells.try_emplace(address, is_like_first ? cells.begin()->second : seen);
  has_grown_ |= added;
  return entry->second;
}

uint32_t Layouts::invented_set(const std::string& key) {
  return sets_.try_emplace(key, kFirstInventedSet + sets_.size()).first->second;
}

}  // namespace lockstep::nir
