// Checks in the order in which later rules rely on earlier ones: the tree's shape, then links, then types and
// dominance.
#include "ir/validate/validate.h"

#include <algorithm>
#include <unordered_map>

#include "ir/analysis/cfg.h"
#include "ir/pipeline.h"
#include "ir/validate/typing.h"
#include "support/strings.h"

namespace lockstep {
namespace {

// For each function of the shader, the calls in it.
using CallGraph = std::unordered_map<const Function*, std::vector<const Instr*>>;

std::string describe(const Instr& value) {
  return value.name.empty() ? cat("the result of ", value.info().name) : cat('%', value.name);
}

class FunctionValidator {
 public:
  FunctionValidator(const Shader& shader, const Function& function, CallGraph& calls)
      : shader_(shader), function_(function), calls_(calls), facts_(function.id_bound()) {
    order_.reserve(facts_.size());
  }

  std::optional<Violation> run() {
    if (!check_signature() || !function_.has_body() || !check_region(function_.body(), 0)) return violation_;
    const Cfg cfg(function_);
    for (const Instr* instr : order_) {
      if (!check_links(*instr) || !check_sources(*instr) || !check_edges(*instr)) break;
      if (std::string fault = typing_fault(*instr, function_); !fault.empty()) reject(instr, std::move(fault));
      if (violation_ || !check_dominance(*instr, cfg)) break;
    }
    return violation_;
  }

 private:
  struct Facts {
    const Instr* instr = nullptr;     // What has this id here.
    const Instr* last_phi = nullptr;  // The latest phi that named it as an edge.
    bool is_open = false;             // A construct that the walk is inside.
    uint32_t breaks = 0;
    uint32_t continues = 0;
  };

  bool reject(const Instr* instr, std::string message) {
    violation_ = Violation{std::move(message), &function_, instr};
    return false;
  }

  bool is_here(const Instr* instr) const {
    return instr != nullptr && instr->id() < facts_.size() && facts_[instr->id()].instr == instr;
  }

  bool claim(const Instr& instr) {
    if (instr.id() < facts_.size() && facts_[instr.id()].instr == nullptr) facts_[instr.id()].instr = &instr;
    return is_here(&instr);
  }

  bool check_signature() {
    const Type result = function_.return_type;
    if (result != kVoid && !is_value_type(result)) return reject(nullptr, "its return type does not exist");
    for (const Instr* param : function_.params()) {
      if (!is_value_type(param->type) || !claim(*param)) return reject(param, "needs a scalar or vector type");
    }
    if (&function_ == &shader_.entry() && (!result.is_void() || !function_.params().empty() || function_.is_builtin)) {
      return reject(nullptr, "the entry point takes nothing, returns nothing and is no builtin");
    }
    return function_.has_body() || function_.is_builtin || reject(nullptr, "only a builtin may be without a body");
  }

  bool check_region(const Region& region, int depth) {
    if (depth > kMaxNesting) return reject(region.construct(), cat("constructs nest deeper than ", kMaxNesting));
    if (region.last() == nullptr || !region.last()->is(OpClass::kJump)) {
      return reject(region.last() != nullptr ? region.last() : region.construct(), "a region must end in a jump");
    }
    // The construct whose phis may stand here.
    const Instr* joined =
        region.construct() != nullptr && region.construct()->op == Op::kLoop ? region.construct() : nullptr;
    for (const Instr& instr : region) {
      if (instr.is(OpClass::kLeaf)) return reject(&instr, "may not stand in a region");
      if (!claim(instr)) return reject(&instr, "belongs to another function");
      order_.push_back(&instr);
      if (instr.is_phi() && (joined == nullptr || instr.target() != joined)) {
        return reject(&instr, "must stand directly after its construct, or at the start of its loop");
      }
      if (instr.is(OpClass::kJump) && !check_jump(instr)) return false;
      if (!check_regions(instr, depth)) return false;
      if (!instr.is_phi()) joined = instr.is(OpClass::kConstruct) ? &instr : nullptr;
    }
    return true;
  }

  bool check_regions(const Instr& instr, int depth) {
    const size_t count = instr.regions().size();
    const size_t wanted = instr.op == Op::kIf ? 2 : instr.is(OpClass::kConstruct) ? 1 : 0;
    if (instr.op == Op::kSwitch ? count < wanted : count != wanted)
      return reject(&instr, cat("has ", count, " regions"));
    facts_[instr.id()].is_open = true;
    for (const Region* inner : instr.regions()) {
      if (!check_region(*inner, depth + 1)) return false;
    }
    facts_[instr.id()].is_open = false;
    return true;
  }

  bool check_jump(const Instr& jump) {
    if (jump.next() != nullptr) return reject(jump.next(), cat("nothing may follow a ", jump.info().name));
    if (jump.op != Op::kBreak && jump.op != Op::kContinue) return true;
    const Instr* target = jump.target();
    if (!is_here(target) || !facts_[target->id()].is_open) return reject(&jump, "must go to a construct around it");
    if (jump.op == Op::kContinue && target->op != Op::kLoop) return reject(&jump, "must go to a loop");
    ++(jump.op == Op::kBreak ? facts_[target->id()].breaks : facts_[target->id()].continues);
    return true;
  }

  bool is_declared(const Variable* variable) const {
    return variable->id < shader_.variables().size() && shader_.variables()[variable->id].get() == variable;
  }

  bool check_stage(const Instr& instr) {
    if ((instr.is(OpClass::kLane) || instr.is(OpClass::kSubgroup)) && repacks_)
      return reject(&instr, "may not stand in a shader that calls others, after which its subgroup may be another");
    if (!instr.is(OpClass::kPipeline)) return true;
    const PipelineOp* entry = find_pipeline_op(instr.op);
    if (entry != nullptr ? !std::ranges::contains(entry->stages, shader_.stage)
                         : runs_shaders(instr) && !is_ray_tracing(shader_.stage))
      return reject(&instr, "does not belong in this stage");
    return entry == nullptr || !entry->ends_shader || &function_ == &shader_.entry() ||
           reject(&instr, "ends the shader, so it belongs in the entry point");
  }

  bool check_links(const Instr& instr) {
    const bool needs_variable = instr.is(OpClass::kMemory) || instr.op == Op::kTexture;
    if (needs_variable != (instr.variable != nullptr) && !instr.is(OpClass::kPipeline)) {
      return reject(&instr, needs_variable ? "needs a variable" : "takes no variable");
    }
    if (instr.sampler != nullptr && instr.op != Op::kTexture) return reject(&instr, "takes no sampler");
    for (const Variable* variable : {instr.variable, instr.sampler}) {
      if (variable != nullptr && !is_declared(variable)) return reject(&instr, "uses a variable of another shader");
    }
    const Facts& facts = facts_[instr.id()];
    if (instr.jumps().size() != facts.breaks + facts.continues)
      return reject(&instr, "has a jump that is in no region");
    if (!check_stage(instr)) return false;
    if (instr.op != Op::kCall && instr.op != Op::kForeign && instr.op != Op::kForeignAccess)
      return instr.callee == nullptr || reject(&instr, "takes no function");
    if (!calls_.contains(instr.callee)) return reject(&instr, "needs a function of this shader");
    if (instr.callee == &shader_.entry()) return reject(&instr, "the entry point may not be called");
    calls_[&function_].push_back(&instr);
    return true;
  }

  bool check_sources(const Instr& instr) {
    for (size_t i = 0; i < instr.num_srcs(); ++i) {
      const Operand& source = instr.src(i);
      const bool shared = source.def->is_const() || source.def->op == Op::kUndef;
      if (!(shared ? claim(*source.def) : is_here(source.def))) {
        return reject(&instr, cat("source ", i + 1, " was erased, or belongs to another function"));
      }
      if (!is_value_type(source.def->type) || !is_value_type(source.type())) {
        return reject(&instr, cat("source ", i + 1, " is not a value"));
      }
      for (int c = 0; c < kMaxComponents; ++c) {
        if (c < source.components ? source.swizzle[c] < source.def->type.components : source.swizzle[c] == c) continue;
        return reject(&instr, cat("source ", i + 1, " has a swizzle that does not fit ", to_string(source.def->type)));
      }
    }
    return true;
  }

  bool check_edges(const Instr& phi) {
    if (!phi.is_phi()) return true;
    const bool header = phi.is_header_phi();
    const Facts& target = facts_[phi.target()->id()];
    const size_t edges = header ? target.continues + 1 : target.breaks;
    if (phi.num_srcs() != edges) return reject(&phi, cat("has ", phi.num_srcs(), " sources for ", edges, " edges"));
    for (size_t i = 0; i < edges; ++i) {
      const Instr* edge = phi.edge(i);
      const bool arrives =
          is_here(edge) && ((header && edge == phi.target()) ||
                            (edge->op == (header ? Op::kContinue : Op::kBreak) && edge->target() == phi.target()));
      if (!arrives || std::exchange(facts_[edge->id()].last_phi, &phi) == &phi) {
        return reject(&phi, cat("source ", i + 1, " has no edge of its own"));
      }
    }
    return true;
  }

  bool check_dominance(const Instr& instr, const Cfg& cfg) {
    for (size_t i = 0; i < instr.num_srcs(); ++i) {
      const Instr* def = instr.src(i).def;
      if (cfg.dominates(def, instr.is_phi() ? instr.edge(i) : &instr)) continue;
      return reject(&instr, cat(describe(*def), " does not dominate its use as source ", i + 1));
    }
    return true;
  }

  const Shader& shader_;
  const Function& function_;
  CallGraph& calls_;
  bool repacks_ = runs_shaders(shader_);
  std::vector<Facts> facts_;
  std::vector<const Instr*> order_;
  std::optional<Violation> violation_;
};

// The longest chain of calls from each function. kOnPath marks one whose walk has not ended.
using Heights = std::unordered_map<const Function*, int>;
constexpr int kOnPath = -1;

std::optional<Violation> check_calls(const Function* function, const CallGraph& calls, Heights& heights, int depth) {
  heights[function] = kOnPath;
  int height = 0;
  for (const Instr* call : calls.at(function)) {
    if (depth < kMaxNesting && !heights.contains(call->callee)) {
      if (auto violation = check_calls(call->callee, calls, heights, depth + 1)) return violation;
    }
    if (heights[call->callee] == kOnPath)
      return Violation{cat("'", call->callee->name, "' is recursive"), function, call};
    height = std::max(height, heights[call->callee] + 1);
    if (depth + height > kMaxNesting) return Violation{cat("calls nest deeper than ", kMaxNesting), function, call};
  }
  heights[function] = height;
  return std::nullopt;
}

}  // namespace

std::optional<Violation> find_violation(const Shader& shader) {
  if (std::ranges::count(shader.workgroup_size, 0U) != 0) return Violation{"the workgroup may not be empty"};
  for (const auto& variable : shader.variables()) {
    if (std::string fault = variable_fault(*variable); !fault.empty()) {
      return Violation{.message = std::move(fault), .variable = variable.get()};
    }
  }
  CallGraph calls;
  for (const auto& function : shader.functions()) calls[function.get()];
  for (const auto& function : shader.functions()) {
    if (auto violation = FunctionValidator(shader, *function, calls).run()) return violation;
  }
  Heights heights;
  for (const auto& function : shader.functions()) {
    if (heights.contains(function.get())) continue;
    if (auto violation = check_calls(function.get(), calls, heights, 0)) return violation;
  }
  return std::nullopt;
}

Result<> validate(const Shader& shader) {
  const std::optional<Violation> violation = find_violation(shader);
  if (!violation) return {};
  std::string text = shader.source_name.empty() ? "<shader>" : shader.source_name;
  const Instr* instr = violation->instr;
  if (instr != nullptr && instr->location.line != 0)
    text += cat(':', instr->location.line, ':', instr->location.column);
  text += ": ";
  if (instr != nullptr) text += cat(instr->info().name, instr->name.empty() ? "" : " %", instr->name, " in ");
  if (violation->function != nullptr) text += cat(violation->function->name, ": ");
  if (violation->variable != nullptr) text += cat('@', violation->variable->name, ": ");
  return fail(text + violation->message);
}

}  // namespace lockstep
