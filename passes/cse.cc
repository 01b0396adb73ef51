// Reuses an earlier instruction that computes the same value.
//
// It walks the tree once with a hash table. An earlier instruction is available while its region is open. One that
// depends on more than its sources also carries a stamp, which must match: a load, of the last write that may have
// reached its memory; a convergent operation, of the last point where the set of active lanes may have changed.
// Dominance alone is not enough for those: a ballot inside an `if` sees other lanes than the same one before it.
#include <algorithm>
#include <unordered_map>
#include <vector>

#include "passes/pass.h"
#include "passes/rewrite.h"
#include "support/random.h"

namespace lockstep::passes {
namespace {

uint64_t hash_of(const Operand& operand) {
  uint64_t shape = (operand.abs ? 1 : 0) | (operand.neg ? 2 : 0) | (operand.invert ? 4 : 0);
  for (const uint8_t component : operand.swizzle) shape = (shape << 2) | component;
  return mix((uint64_t{operand.def->id()} << 16) | shape);
}

// tighten() changes these in an instruction that is a key of the table.
InstrData without_permissions(InstrData data) {
  data.flags &= ~kPermissionFlags;
  data.fast_math = 0;
  return data;
}

bool same_sources(const Instr& a, const Instr& b) {
  if (std::ranges::equal(a.srcs(), b.srcs())) return true;
  return a.info().has(kCommutative) && a.src(0) == b.src(1) && a.src(1) == b.src(0) &&
         std::ranges::equal(a.srcs().subspan(2), b.srcs().subspan(2));
}

struct Key {
  const Instr* instr;
  uint32_t stamp;

  bool operator==(const Key& other) const {
    return stamp == other.stamp && without_permissions(*instr) == without_permissions(*other.instr) &&
           same_sources(*instr, *other.instr);
  }
};

struct KeyHash {
  size_t operator()(const Key& key) const {
    const Instr& instr = *key.instr;
    const uint64_t variable = instr.variable != nullptr ? instr.variable->id : 0;
    uint64_t hash = mix((variable << 32) | instr.pattern, (uint64_t{key.stamp} << 8) | static_cast<uint8_t>(instr.op));
    for (size_t i = 0; i < instr.num_srcs(); ++i) {
      const bool either_order = i < 2 && instr.info().has(kCommutative);
      hash += hash_of(instr.src(i)) * (either_order ? 1 : (2 * i) + 1);
    }
    return hash;
  }
};

bool is_reusable(const Instr& instr) {
  if (instr.is_phi() || instr.info().has(kEffect)) return false;
  return instr.variable == nullptr || !instr.variable->is_volatile;
}

class Eliminator {
 public:
  Eliminator(const Shader& shader, const Function& function) : written_(shader.variables().size()) {
    available_.reserve(function.id_bound());
  }

  bool visit(const Region& region) {
    std::vector<Key> scope;
    bool progress = false;
    lanes_changed_ = ++clock_;
    for (Instr& instr : region) {
      if (instr.info().has(kEffect)) note_effect(instr);
      for (const Region* inner : instr.regions()) progress |= visit(*inner);
      if (!is_reusable(instr)) continue;
      const auto [entry, is_new] = available_.try_emplace({&instr, stamp_of(instr)}, &instr);
      if (is_new) {
        scope.push_back(entry->first);
      } else {
        tighten(*entry->second, instr.flags);
        replace(&instr, entry->second);
        progress = true;
      }
    }
    for (const Key& key : scope) available_.erase(key);
    lanes_changed_ = ++clock_;
    return progress;
  }

 private:
  // Buffers, images and shared memory may overlap, and outputs may share a location.
  uint32_t& last_write(const Variable& variable) {
    if (variable.storage == Storage::kLocal) return written_[variable.id];
    return variable.storage == Storage::kOutput ? output_written_ : memory_written_;
  }

  void note_effect(const Instr& instr) {
    if (instr.op == Op::kStore) {
      last_write(*instr.variable) = ++clock_;
    } else if (instr.op == Op::kLoop || (!instr.is(OpClass::kConstruct) && !instr.is(OpClass::kJump))) {
      // What a loop writes late, it reads early in the next iteration.
      all_written_ = lanes_changed_ = ++clock_;
    }
  }

  uint32_t stamp_of(const Instr& instr) {
    if (instr.info().has(kConvergent)) return lanes_changed_;
    if (instr.op != Op::kLoad || !instr.variable->is_writable()) return 0;
    return std::max(all_written_, last_write(*instr.variable));
  }

  std::unordered_map<Key, Instr*, KeyHash> available_;
  uint32_t clock_ = 0;
  uint32_t lanes_changed_ = 0;
  uint32_t all_written_ = 0;
  uint32_t memory_written_ = 0;
  uint32_t output_written_ = 0;
  std::vector<uint32_t> written_;
};

bool run(Shader& shader, const PassContext& /*context*/) {
  return for_each_function(shader,
                           [&](Function& function) { return Eliminator(shader, function).visit(function.body()); });
}

}  // namespace

Pass cse_pass() {
  return {.name = "cse", .summary = "Reuse equal values, where lanes and memory have not changed between", .run = run};
}

}  // namespace lockstep::passes
