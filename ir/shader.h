// A shader, and the functions that own its instructions.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/instr.h"
#include "ir/variable.h"
#include "support/limits.h"

namespace lockstep {

// Takes scalars and vectors, and returns at most one. Calls are never recursive.
class Function {
 public:
  std::string name;
  Type return_type;
  Precision return_precision = Precision::kNone;
  bool is_builtin = false;  // Its result's precision follows from its arguments'.
  // A builtin may be only declared. It is then an unknown pure function of its name and arguments.
  bool has_body() const { return body().first() != nullptr; }

  Function();
  ~Function();
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;

  Region& body() const { return *body_; }
  std::span<Instr* const> params() const { return params_; }
  Instr* add_param(Type type, Precision precision = Precision::kNone);
  // Constants and undefs are shared within the function, and must not be changed.
  Instr* constant(Type type, const Bits& bits);
  Instr* undef(Type type);

  // A new instruction, not yet in a region. `target` is for breaks, continues and phis.
  Instr* create(const InstrData& data, Instr* target = nullptr);
  Region* add_region(Instr* construct);
  // Removes `instr` with all that it holds. What still used any of it reads undef, and phis lose the sources that
  // came by its jumps. The phis after an erased construct go too.
  void erase(Instr* instr);

  // For tables indexed by Instr::id().
  uint32_t id_bound() const;
  // Every instruction in a region, in the order of the text, where only phis use later values.
  std::vector<Instr*> instructions() const;

 private:
  struct Pool;

  void release(Instr* instr);

  std::unique_ptr<Pool> pool_;
  Region* body_;
  std::vector<Instr*> params_;
};

// The instructions of `region` and of the regions within it, in the order of the text.
void collect_instructions(const Region& region, std::vector<Instr*>& out);

// clang-format off
enum class Stage : uint8_t {
  kCompute, kVertex, kFragment, kTessControl, kTessEvaluation, kGeometry, kTask, kMesh,
  kRayGeneration, kIntersection, kAnyHit, kClosestHit, kMiss, kCallable,
};
// clang-format on

constexpr bool has_workgroup(Stage stage) {
  return stage == Stage::kCompute || stage == Stage::kTask || stage == Stage::kMesh;
}
// Its invocations come in groups of `workgroup_size` that can wait for each other: a workgroup, or a patch.
constexpr bool runs_in_groups(Stage stage) { return has_workgroup(stage) || stage == Stage::kTessControl; }
constexpr bool is_ray_tracing(Stage stage) { return stage >= Stage::kRayGeneration; }

struct ShaderInfo {
  std::string source_name;  // The file that Instr::location refers to.
  Stage stage = Stage::kCompute;
  std::array<uint32_t, 3> workgroup_size = {kMaxLanes, 1, 1};

  // What a SPIR-V module may leave open, and the IR otherwise defines. No counterexample may rest on these.
  bool open_denormals = false;        // Arithmetic without kFlush may flush all the same.
  bool open_reconvergence = false;    // Lanes are only known to reconverge where all of them entered the construct.
  bool open_reduction_order = false;  // Even an exact float reduction may combine its lanes in any order.

  std::vector<Attribute> attributes;

  // It means what a SPIR-V module means to Vulkan, where that differs from the IR's own meaning; see docs/ir.md.
  bool vulkan_rules = false;
  std::string vulkan_violation;  // Of an imported module that is not valid for Vulkan: why not.
};

class Shader : public ShaderInfo {
 public:
  // Starts with an empty entry point named "main".
  Shader();

  Function& entry() const { return *functions_.front(); }
  // The entry point is first.
  std::span<const std::unique_ptr<Function>> functions() const { return functions_; }
  Function& add_function(std::string name);
  Function* find_function(std::string_view name) const;
  // Nothing may call it.
  void remove_function(const Function* function);

  std::span<const std::unique_ptr<Variable>> variables() const { return variables_; }
  // Keeps the layout that its type has; see lay_out().
  Variable* add_variable(Variable variable);
  // Nothing may use it. Later variables get new ids.
  void remove_variable(const Variable* variable);

  size_t instruction_count() const;
  // A deep copy without the erased instructions, so its instruction ids differ.
  Shader clone() const;

 private:
  std::vector<std::unique_ptr<Function>> functions_;
  std::vector<std::unique_ptr<Variable>> variables_;
};

}  // namespace lockstep
