// Writes random, valid code at a cursor. The generator starts it in an empty shader, and the mutator in any other.
//
// It keeps the values that dominate the cursor, each with an owner. Anyone may use a public value. One that an idiom
// owns is used by that idiom alone, so that "all its uses are saturates" can hold, except for a near miss now and then.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "fuzz/generator/mix.h"
#include "ir/builder.h"

namespace lockstep::fuzz {

using Owner = uint32_t;
inline constexpr Owner kPublic = 0;
// Public too. It was made from uniform values, though divergent control flow may have spoilt that.
inline constexpr Owner kLooksUniform = 1;

using MakeValue = std::function<Operand(Type)>;

// The name of instructions that bound a loop or an index. The mutator leaves them alone.
inline constexpr std::string_view kGuardName = "guard";

// What flows through a construct.
struct Flow {
  std::vector<Type> phis;
  Owner owner = kPublic;
  MakeValue feed;                    // Gives a phi its value, just before each jump.
  std::function<void()> inside;      // Called in each region, among its statements.
  std::optional<Operand> condition;  // Of an if or a switch, instead of a random one.
};

class Writer {
 public:
  // Writes before `before`, which is no phi, or at the end of the region.
  Writer(Shader& shader, const Mix& mix, Random& random, Region& region, Instr* before = nullptr);

  Shader& shader;
  const Mix& mix;
  Random& random;
  Builder b;
  int budget;  // Statements left.

  bool chance(uint32_t percent) { return random.chance(percent); }
  // Draws nothing in a mix that never has it.
  bool sometimes(uint32_t percent) { return percent != 0 && chance(percent); }
  bool near_miss() { return chance(mix.near_misses); }
  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random.below(choices.size())];
  }
  // Otherwise each lane has its own elements of a buffer instead.
  bool has_plain_inputs() const { return !mix.portable && shader.stage <= Stage::kFragment; }
  bool has_plain_outputs() const {
    return has_plain_inputs() || shader.stage == Stage::kTessEvaluation || shader.stage == Stage::kGeometry;
  }
  bool has_plain_shared() const { return shader.stage == Stage::kCompute && !mix.overlays_shared; }
  bool in_entry() const { return &b.function() == &shader.entry(); }

  // values.cc: a type that a signature's letter allows, and operands of a given type.
  Type scalar_type(char letter = 't');
  Type type(char letter = 't');
  Instr* constant(Type type);
  // `exact`; or as a near miss, that constant with another value in one component.
  Instr* nearly(Instr* exact);
  // That constant, with one component at a boundary or next to what it was.
  Instr* nudged(const Operand& constant);
  Operand value(Type type);
  Operand uniform(Type type);
  Operand condition();
  // A value of `owner` that has this kind and width, or none.
  std::optional<Operand> find(Type type, Owner owner);
  Operand swizzled(Operand operand, int components);
  MakeValue any_value() {
    return [this](Type wanted) { return value(wanted); };
  }
  Instr* add(Instr* value, Owner owner = kPublic);
  Instr* latest() const { return scope_.empty() ? nullptr : scope_.back().value; }
  Owner new_owner() { return ++last_owner_; }
  // Adds `value`, and mostly also makes it observable at once.
  void publish(Instr* value);
  // Makes most public values of this region that nothing uses observable, other than those in `spared`.
  void observe_unused(std::span<const Operand> spared = {});

  // arithmetic.cc. None of these adds its result to the scope.
  Instr* alu(Type type, const MakeValue& source);
  // Null if `op` cannot give that type.
  Instr* alu(Op op, Type type, const MakeValue& source);
  Operand expression(Type type, int depth, const MakeValue& leaf);
  // Random modifiers, and random flags, clamp and precision, where they are allowed.
  Instr* decorate(Instr* instr);
  Precision variable_precision(Type type);

  // memory.cc
  Instr* load_input(Type type, bool is_uniform);
  // Its integers are unsigned.
  Instr* load_builtin(std::string_view name, Type type, const Operands& indices = {});
  void observe(Operand operand);
  Variable* declare(Variable variable);
  // In-bounds indices down to a scalar or vector. Lanes that write get elements of their own.
  std::vector<Operand> path(const Variable& variable, Type& reached);
  Operand index_below(uint32_t bound);
  Instr* lane_index();

  // control.cc
  void statements(int count);
  void construct(Op op, const Flow& flow);
  bool may_nest() const { return frames_.size() < 4; }
  void jump_away();

 private:
  struct Entry {
    Instr* value;
    Owner owner;
    bool operator==(const Entry&) const = default;
  };
  struct Frame {
    Instr* construct;
    const Flow* flow;
    Instr* next_count = nullptr;                   // A loop's first header phi takes this at each continue.
    std::optional<std::vector<Entry>> exit_scope;  // What dominates every break so far.
  };

  void jump(Op op, size_t frame);
  void fill_region(Region& region, bool may_leave);
  void fill_loop(Instr* loop, const Operand& bound, const std::vector<Operand>& initial);
  void leave_if(const Operand& condition, const std::function<void()>& leave);
  Operand trip_count();
  Instr* make_switch(const Flow& flow);

  std::vector<Entry> scope_;
  std::vector<Frame> frames_;
  Instr* before_;
  Owner last_owner_ = kLooksUniform;
  int depth_ = 0;  // Of idioms within idioms.
};

inline Instr* guard(Instr* instr) {
  instr->name = kGuardName;
  return instr;
}

}  // namespace lockstep::fuzz
