// Small steps that several passes share.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/shader.h"

namespace lockstep::passes {

// Float controls under which an instruction has exactly one result.
inline constexpr uint16_t kStrict = kExact | kPreserve;
// The flags that say what a compiler may do, and not what the value is.
inline constexpr uint16_t kPermissionFlags = kStrict | kOpenNan;

// Lets `instr` stand in for an instruction with `flags`: it keeps only the permissions that both give.
inline void tighten(Instr& instr, uint16_t flags) {
  instr.flags |= flags & kStrict;
  if ((flags & kStrict) != 0) instr.fast_math = 0;
  if ((flags & kOpenNan) == 0) instr.flags &= ~kOpenNan;
}

// Makes `instr` a move of `source`. It keeps its clamp and its precision.
inline void turn_into_move(Instr& instr, Operand source) {
  instr.op = Op::kMov;
  instr.flags &= kUnsigned;
  instr.fast_math = 0;
  instr.set_srcs({source});
}

// Makes the users of `instr` read `replacement`, and erases it.
inline void replace(Instr* instr, Operand replacement) {
  instr->replace_uses(replacement);
  instr->region()->function().erase(instr);
}

inline bool is_zero(const Operand& operand) { return operand.def->is_const() && operand.constant_bits() == Bits{}; }

// A value for each instruction of one function, also for those made later.
template <typename T>
class InstrMap {
 public:
  explicit InstrMap(const Function& function) : entries_(function.id_bound()) {}

  // The reference lasts until an instruction newer than any so far is looked up.
  T& operator[](const Instr* instr) {
    if (instr->id() >= entries_.size()) entries_.resize(instr->id() + 1);
    return entries_[instr->id()].value;
  }

 private:
  struct Entry {
    T value{};
  };
  std::vector<Entry> entries_;
};

// Instructions that wait for a visit, first in, first out. Each waits only once at a time.
class Worklist {
 public:
  explicit Worklist(const Function& function) : waiting_(function) {}

  void push(Instr* instr) {
    if (waiting_[instr]) return;
    waiting_[instr] = true;
    queue_.push_back(instr);
  }
  // Null once none waits.
  Instr* pop() {
    if (next_ == queue_.size()) return nullptr;
    waiting_[queue_[next_]] = false;
    return queue_[next_++];
  }

 private:
  InstrMap<bool> waiting_;
  std::vector<Instr*> queue_;
  size_t next_ = 0;
};

}  // namespace lockstep::passes
