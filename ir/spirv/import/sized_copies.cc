// Whole arrays whose lengths are specialised, copied in loops so that the copy holds for every length.
#include <algorithm>

#include "ir/spirv/import/context.h"

namespace lockstep::spirv {
namespace {

bool has_open_length(const Context& c, const Inst& type) {
  return type.code == Code::OpTypeArray && c.module.def(type[1]).code != Code::OpConstant;
}

void for_each_index(Context& c, Id length, const std::function<void(Operand)>& visit) {
  Builder& b = c.b;
  Variable* counter = c.shader.add_variable({.name = "index", .type = DataType::of(kI32)});
  lay_out(counter->type, counter->storage);
  b.store(counter, {}, b.i32(0));
  const Operand end = c.to_i32(c.leaf(length), false);
  Operand index;
  const auto goes_on = [&] {
    index = b.load(counter);
    return b.op(Op::kUlt, {index, end});
  };
  c.repeat_while(goes_on, [&] {
    visit(index);
    b.store(counter, {}, b.iadd(index, b.i32(1)));
  });
}

}  // namespace

bool is_copied_in_loops(const Context& c, Id type) {
  if (!c.copies_in_loops) return false;
  const Inst& inst = c.module.def(type);
  if (inst.code == Code::OpTypeStruct)
    return std::ranges::any_of(inst.args, [&](Id member) { return is_copied_in_loops(c, member); });
  return inst.code == Code::OpTypeArray && (has_open_length(c, inst) || is_copied_in_loops(c, inst[0]));
}

void copy(Context& c, const Pointer& target, const Pointer& source, const MemoryOperands& writing,
          const MemoryOperands& reading) {
  // By bytes, an access's alignment is reckoned from constant offsets.
  if (!is_copied_in_loops(c, source.pointee) || target.is_by_bytes() || source.is_by_bytes())
    return store(c, target, load(c, source, reading), writing);
  const auto copy_part = [&](Operand index) {
    Pointer to = target;
    Pointer from = source;
    step_into(c, to, index);
    step_into(c, from, index);
    copy(c, to, from, writing, reading);
  };
  const Inst& type = c.module.def(source.pointee);
  if (has_open_length(c, type)) return for_each_index(c, type[1], copy_part);
  for (uint32_t i = 0; i < c.types.part_count(source.pointee); ++i) copy_part(c.b.i32(i));
}

}  // namespace lockstep::spirv
