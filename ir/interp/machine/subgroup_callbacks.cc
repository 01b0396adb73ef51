// Makes the calls of callbacks.h. SPV_NV_cooperative_matrix2 lets them come in any order and more than once, so only a
// callback that leaves nothing behind is run.
#include <algorithm>
#include <set>

#include "ir/interp/machine/subgroup.h"
#include "support/strings.h"

namespace lockstep::interp {
namespace {

bool is_step(const Instr& instr) { return instr.op == Op::kForeign && instr.callee->name.starts_with("Callback"); }

// It may write locals that nothing else uses.
bool leaves_nothing_behind(const Shader& shader, const Instr& loop) {
  std::vector<Instr*> inside;
  collect_instructions(*loop.regions()[0], inside);
  std::set<const Variable*> written;
  for (const Instr* instr : inside) {
    if (instr->op == Op::kStore && instr->variable->storage == Storage::kLocal) {
      written.insert(instr->variable);
    } else if (instr->info().has(kEffect) && !is_step(*instr) && !instr->is(OpClass::kConstruct) &&
               !instr->is(OpClass::kJump)) {
      return false;
    }
  }
  const auto uses_one = [&](const Instr* instr) { return written.contains(instr->variable); };
  ptrdiff_t uses = 0;
  for (const auto& function : shader.functions()) uses += std::ranges::count_if(function->instructions(), uses_one);
  return loop.header_phis().empty() && uses == std::ranges::count_if(inside, uses_one);
}

// The instruction that `loop` calls back for, if its operands are there before the loop.
const Instr* caller_of(const Instr& loop) {
  std::set<const Instr*> between;
  const Instr* caller = loop.next();
  for (; caller->is(OpClass::kAlu) || caller->op == Op::kVec; caller = caller->next()) between.insert(caller);
  const bool is_ready =
      std::ranges::none_of(caller->srcs(), [&](const Operand& source) { return between.contains(source.def); });
  return is_ready && caller->callee != nullptr && caller->callee->name.contains('^') ? caller : nullptr;
}

// The scalar of `type` that holds the byte at `offset`; none for padding.
std::optional<std::pair<uint64_t, Type>> scalar_at(const DataType& type, uint64_t offset) {
  if (type.shape == DataType::Shape::kValue) {
    const uint64_t bytes = type.value.scalar_bytes();
    if (offset >= bytes * type.value.components) return std::nullopt;
    return std::pair(offset / bytes * bytes, type.value.scalar());
  }
  for (const DataType& part : type.shape == DataType::Shape::kMatrix ? std::span<const DataType>() : type.parts) {
    const bool is_array = type.shape == DataType::Shape::kArray;
    const uint64_t start = is_array ? offset / type.stride * type.stride : part.offset;
    if (start > offset || (is_array && type.length != 0 && offset / type.stride >= type.length)) continue;
    if (const auto found = scalar_at(part, offset - start)) return std::pair(start + found->first, found->second);
  }
  return std::nullopt;
}

}  // namespace

bool Subgroup::run_callback(const Instr& step) {
  if (!is_step(step)) return false;
  const std::string& name = step.callee->name;
  const Instr* loop = step.parent();
  if (name.starts_with(kCallbackAgain) && !callbacks_ && loop != nullptr && loop->op == Op::kLoop &&
      leaves_nothing_behind(shader_, *loop)) {
    if (const Instr* caller = caller_of(*loop)) plan_callbacks(*caller);
  }
  if (!callbacks_ || stopped() || !take_callback_step(step)) stop(Ending::kUnsupported, "this callback cannot be run");
  return true;
}

bool Subgroup::take_callback_step(const Instr& step) {
  const bool asks = step.callee->name.starts_with(kCallbackAgain);
  const bool returns = step.callee->name.starts_with(kCallbackResult);
  if (returns ? step.num_srcs() != 1 : step.type.components != 1) return false;
  const Word value = returns ? read(step.src(0))[0] : domain_.copy(domain_.constant(step.type.bits, 0));
  for (const int lane : Each(domain_.active)) {
    std::deque<Callbacks::Call>& calls = callbacks_->by_lane[lane];
    if (calls.empty() && asks) continue;
    if (calls.empty()) return false;
    std::deque<Callbacks::Argument>& arguments = calls.front().arguments;
    LaneValue& result = callbacks_->results[calls.front().result];
    if (asks) {
      domain_.bits(value)[lane] = 1;
      if (callbacks_->accumulates) arguments.push_front({arguments.front().bits, result});
    } else if (returns) {
      result = domain_.get(value, lane);
      calls.pop_front();
    } else {
      if (arguments.empty() || arguments.front().bits != value.width) return false;
      domain_.set(value, lane, arguments.front().value);
      arguments.pop_front();
    }
  }
  if (!returns) define(step, {}, {value});
  return true;
}

// Nothing writes that buffer. It is read at its own types, so that a counterexample can name what it holds.
bool Subgroup::load_for_decoder(const Instr& load, const Access& access) {
  if (!callbacks_ || !callbacks_->window || load.variable->storage != Storage::kMemory) return false;
  const Callbacks::Window& window = *callbacks_->window;
  const auto is_within = [&](int lane) { return offsets_[lane] - Callbacks::Window::kAddress < kDescriptorStride; };
  Lanes within = 0;
  for (const int lane : Each(domain_.active)) within |= is_within(lane) ? only(lane) : 0;
  if (within == 0) return false;
  if (within != domain_.active || undecided_indices_ != 0) stop(Ending::kUnsupported, "this decoder cannot be run");

  const uint32_t space = world_.interface().space_of(shader_, *window.buffer);
  const auto byte_at = [&](uint64_t offset) -> uint64_t {
    const auto scalar = scalar_at(element_of(*window.buffer), offset);
    if (window.descriptor + offset >= window.end)
      stop(Ending::kUndefinedBehaviour, cat("a decoded block does not fit in an array of ", window.buffer->name));
    if (!scalar) stop(Ending::kUnsupported, cat("a decoder reads the padding of ", window.buffer->name));
    if (stopped()) return 0;
    const uint64_t bits = world_.read({space, kAllLanes, window.descriptor + scalar->first}, scalar->second);
    return (bits >> (8 * (offset - scalar->first))) & 0xff;
  };
  Words result;
  for (int c = 0; c < access.type.components; ++c) {
    result[c] = domain_.copy(domain_.constant(access.type.bits, 0));
    for (const int lane : Each(within)) {
      const uint64_t start = offsets_[lane] - Callbacks::Window::kAddress + (c * access.component_stride);
      for (int i = 0; i < access.type.scalar_bytes(); ++i)
        domain_.bits(result[c])[lane] |= byte_at(start + i) << (8 * i);
    }
  }
  define(load, load.srcs(), result);
  return true;
}

}  // namespace lockstep::interp
