#include "ir/spirv/import/choices.h"

#include <algorithm>

#include "ir/spirv/import/context.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

// The constants that one component of a value may be. False if it may be anything.
bool add_constants(const Instr& value, int component, std::set<std::pair<const Instr*, int>>& seen,
                   std::set<uint32_t>& found) {
  if (value.op == Op::kUndef || !seen.emplace(&value, component).second) return true;
  if (value.is_const()) {
    found.insert(static_cast<uint32_t>(value.bits[component]));
    return true;
  }
  if (value.op == Op::kVec)
    return add_constants(*value.src(component).def, value.src(component).swizzle[0], seen, found);
  if (!value.is_phi() && value.op != Op::kMov && value.op != Op::kBcsel) return false;
  return std::ranges::all_of(value.srcs().subspan(value.op == Op::kBcsel ? 1 : 0), [&](const Operand& source) {
    return add_constants(*source.def, source.swizzle[component], seen, found);
  });
}

}  // namespace

Operand Choices::encode(Context& c, Id type, const Value& handle) {
  Leaves parts = {c.b.i32(0)};
  const auto way_of = [&](const Pointer& pointer) {
    if (pointer.object != 0 || pointer.element.def != nullptr)
      refuse("a choice between pointers to ray queries, or into cooperative matrices");
    Way way{pointer.root,
            pointer.member,
            {},
            pointer.pointee,
            pointer.is_by_bytes(),
            pointer.qualifiers,
            pointer.non_uniform_index,
            pointer.relaxed};
    const DataType* level = pointer.variable != nullptr ? &pointer.variable->type : nullptr;
    for (const Operand& index : pointer.indices) {
      const bool is_field = level != nullptr && level->shape == DataType::Shape::kStruct;
      const bool is_fixed = is_field || (index.def->is_const() && pointer.indices.size() >= kMaxComponents);
      way.indices.push_back(is_fixed ? index.constant_bits()[0] : kVaries);
      if (!is_fixed) parts.push_back(index);
      level = level == nullptr || level->parts.empty() ? nullptr : &level->parts[is_field ? way.indices.back() : 0];
    }
    if (way.is_by_bytes) parts.push_back(c.to_i32(pointer.address, true));
    return way;
  };
  const Shape shape{type, way_of(handle.pointer), way_of(handle.sampler)};
  if (parts.size() > kMaxComponents) refuse("a choice between pointers that more than three indices lead to");
  if (!std::ranges::contains(shapes_, shape)) shapes_.push_back(shape);
  parts[0] = c.b.i32(1 + (std::ranges::find(shapes_, shape) - shapes_.begin()));
  parts.resize(kMaxComponents, c.b.i32(0));
  const Precision precision = std::exchange(c.b.precision, Precision::kHigh);
  const Operand encoded = c.compose(parts);
  c.b.precision = precision;
  return encoded;
}

Value Choices::decode(Context& c, Id id, uint32_t number, Operand encoded) const {
  int next = 1;
  const auto pointer_of = [&](const Way& way) {
    if (way.root == 0) return Pointer();
    Pointer pointer = c.value(way.root).pointer;
    if (way.member != Module::kWhole) pointer.variable = c.interface.global(way.root, way.member);
    for (const uint64_t index : way.indices)
      pointer.indices.push_back(index == kVaries ? encoded.component(next++) : c.b.i32(index));
    if (way.is_by_bytes) pointer.address = c.b.op(Op::kI2i, {encoded.component(next++)}, kI64);
    pointer.member = way.member;
    pointer.pointee = way.pointee;
    pointer.qualifiers = way.qualifiers;
    pointer.non_uniform_index = way.non_uniform_index;
    pointer.relaxed = way.relaxed;
    return pointer;
  };
  Value value{.pointer = pointer_of(shapes_[number - 1].pointer), .sampler = pointer_of(shapes_[number - 1].sampler)};
  value.pointer.non_uniform = c.module.has(id, Decoration::NonUniform);
  value.pointer.non_uniform_index |= value.pointer.non_uniform;
  return value;
}

std::optional<uint32_t> Choices::only_one(const Context& c, Id id) const {
  const auto known = reaching_.find({c.call, id});
  if (known == reaching_.end() || known->second.size() != 1 || known->second.contains(0)) return std::nullopt;
  // Its offset would be worked out at the first use, which need not come before the others.
  const uint32_t number = *known->second.begin();
  return shapes_[number - 1].pointer.is_by_bytes ? std::nullopt : std::optional(number);
}

void Choices::split(Context& c, const Inst& inst, const Undecided& what, const std::function<void()>& translate) {
  const Id id = what.id;
  const Value original = c.value(id);
  const Id type = what.is_held ? original.pointer.pointee : c.module.def(id).type;
  const Operand encoded = what.is_held ? load(c, original.pointer)[0] : original.leaves[0];
  const auto known = reaching_.find({c.call, id});
  Pointer result{inst.result, nullptr, {}, inst.type};
  if (inst.type != 0 && c.module.def(inst.type).code != Code::OpTypeVoid) {
    result.variable = c.interface.local(inst.type, 0);
    result.variable->attributes.push_back({std::string(kTemporaryAttribute)});
  }
  Instr* choice = c.b.make_switch(encoded.component(0));
  switches_.emplace_back(Use(c.call, id), choice);
  for (uint32_t number = 1; number <= shapes_.size(); ++number) {
    const Id root = shapes_[number - 1].pointer.root;
    if (shapes_[number - 1].type != type || !c.is_declared(root) ||
        (known != reaching_.end() && !known->second.contains(number)))
      continue;
    Region* arm = c.b.function().add_region(choice);
    arm->cases = {number};
    c.b.move_to(*arm);
    c.exchange(id, decode(c, id, number, encoded));
    translate();
    if (result.variable != nullptr) store(c, result, c.leaves(inst.result));
    c.b.break_to(choice);
  }
  c.exchange(id, original);
  // To use a null pointer is undefined behaviour. Something must still lead to the end of the switch.
  c.b.move_to(*c.b.function().add_region(choice));
  if (choice->regions().size() > 1) {
    c.b.emit({.op = Op::kUnreachable});
  } else {
    c.require(c.b.boolean(false));
    c.b.break_to(choice);
  }
  c.b.move_to(*choice->region());
  if (result.variable != nullptr) c.exchange(inst.result, {.leaves = load(c, result)});
}

bool Choices::learn() {
  const std::vector<std::pair<Use, const Instr*>> switches = std::exchange(switches_, {});
  if (switches.empty()) return false;
  if (std::exchange(settled_shapes_, shapes_.size()) != shapes_.size()) {
    reaching_.clear();
    return true;
  }
  std::map<Use, std::set<uint32_t>> reaching;
  std::set<Use> unknown;
  for (const auto& [use, choice] : switches) {
    std::set<std::pair<const Instr*, int>> seen;
    if (!add_constants(*choice->src(0).def, choice->src(0).swizzle[0], seen, reaching[use])) unknown.insert(use);
  }
  bool has_learnt = false;
  for (auto& [use, numbers] : reaching) {
    if (unknown.contains(use) || (reaching_.contains(use) && reaching_[use] == numbers)) continue;
    reaching_[use] = std::move(numbers);
    has_learnt = true;
  }
  return has_learnt;
}

}  // namespace lockstep::spirv
