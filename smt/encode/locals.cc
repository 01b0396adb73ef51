#include "smt/encode/locals.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "ir/sizes.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

using Shape = DataType::Shape;

// One index of an access.
struct Level {
  uint32_t source;
  Shape shape;
  uint32_t length;
  std::optional<uint32_t> constant;  // If it is one, within the bound.
  std::vector<uint32_t> route;
};

// The last is always the choice of a component, which an access to a whole value takes to be 0.
std::vector<Level> levels_of(const Instr& access, uint32_t sized_length, const Locals::Constants& constants) {
  const std::vector<SizedIndex> sized = sized_length != 0 ? sized_indices(access) : std::vector<SizedIndex>();
  std::vector<Level> levels;
  std::vector<uint32_t> route = {access.variable->id};
  const DataType* type = &access.variable->type;
  for (uint32_t source = 0; true; ++source) {
    auto length = static_cast<uint32_t>(type->shape == Shape::kStruct ? type->parts.size() : type->length);
    if (type->shape == Shape::kValue) length = type->value.components;
    if (std::ranges::contains(sized, source, &SizedIndex::source)) length = sized_length;
    std::optional<uint32_t> constant = 0;
    if (source < index_count(access)) {
      const uint64_t index = constants(source).value_or(length);
      constant = index < length ? std::optional<uint32_t>(index) : std::nullopt;
    }
    levels.push_back({source, type->shape, length, constant, route});
    if (type->shape == Shape::kValue) return levels;
    route.push_back(type->shape == Shape::kStruct ? *constant : 0);
    type = &type->parts[route.back()];
  }
}

}  // namespace

Locals::Locals(const Shader& shader, std::string prefix, uint32_t sized_length)
    : prefix_(std::move(prefix)), sized_length_(sized_length) {
  for (const auto& function : shader.functions()) {
    for (const Instr* instr : function->instructions()) {
      if (!instr->is(OpClass::kMemory) || instr->variable->storage != Storage::kLocal) continue;
      const std::vector<Level> levels = levels_of(*instr, sized_length_, [&](uint32_t source) {
        const Operand& index = instr->src(source);
        return index.def->is_const() ? std::optional(index.constant_bits()[0]) : std::nullopt;
      });
      if (instr->op != Op::kStore) read_.insert(levels.back().route);
      for (const Level& level : levels) {
        if (!level.constant) indexed_.insert(level.route);
      }
    }
  }
}

bool Locals::split_further() { return std::exchange(indexed_, seen_indexed_) != seen_indexed_; }

Locals::Part Locals::locate(const Instr& access, const Constants& constants) {
  const std::vector<Level> levels = levels_of(access, sized_length_, constants);
  Part part{cat(prefix_, access.variable->id), *resolve_access(access)};
  part.access.offset = 0;
  part.access.steps = {};
  part.access.component_stride = 1;
  uint64_t stride = 1;
  for (const Level& level : levels | std::views::reverse) {
    if (!level.constant) seen_indexed_.insert(level.route);
    if (level.shape != Shape::kValue && !indexed_.contains(level.route)) {
      part.name += cat('.', level.source, '=', level.constant.value_or(0));
      part.is_certain &= level.constant.has_value();
      continue;
    }
    if (level.constant) {
      part.access.offset += *level.constant * stride;
    } else {
      part.access.steps.push_back({level.source, stride, level.length});
    }
    stride *= level.length;
  }
  part.is_read = read_.contains(levels.back().route);
  return part;
}

}  // namespace lockstep::smt
