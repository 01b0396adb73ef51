// Greedy: each edit is tried on each instruction, last first, and kept if the case gets smaller and stays interesting.
// A twin gets the same edit at the instruction of the same name, so that the two stay alike.
#include "fuzz/reduce/reduce.h"

#include <algorithm>
#include <unordered_set>

#include "fuzz/generator/mutate.h"
#include "fuzz/reduce/reduce_edits.h"
#include "fuzz/reduce/reduce_program.h"
#include "ir/access.h"
#include "ir/interp/machine/run.h"
#include "ir/spirv/import.h"
#include "ir/validate/validate.h"
#include "passes/registry.h"
#include "support/clock.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

// Removes what no effect depends on, cycles of phis included.
void sweep(Function& function) {
  const std::vector<Instr*> all = function.instructions();
  std::vector<bool> live(function.id_bound());
  std::vector<const Instr*> work(all.begin(), all.end());
  std::erase_if(work, [](const Instr* instr) { return !instr->info().has(kEffect); });
  while (!work.empty()) {
    const Instr* instr = work.back();
    work.pop_back();
    if (live[instr->id()]) continue;
    live[instr->id()] = true;
    for (const Operand& source : instr->srcs()) work.push_back(source.def);
  }
  for (Instr* instr : all) {
    if (!live[instr->id()]) function.erase(instr);
  }
}

// What the two shaders of a case call an instruction. Those without a name go by what they act on.
std::string key_of(const Instr& instr) {
  if (!instr.name.empty()) return instr.name;
  if (instr.op == Op::kStore)
    return cat("store ", instr.variable->space(), ' ', resolve_access(instr).value_or(Access{}).offset);
  return cat(instr.info().name, ' ',
             instr.variable != nullptr ? instr.variable->name
             : instr.num_srcs() != 0   ? instr.src(0).def->name
                                       : "");
}

using Size = std::pair<size_t, size_t>;  // Instructions, and then the detail in them.

void add_size(const Shader& shader, Size& size) {
  for (const Instr* instr : all_instructions(shader)) {
    ++size.first;
    size.second += (instr->flags != 0) + (instr->clamp != Clamp::kNone) + (instr->precision != Precision::kNone);
    size.second += instr->op == Op::kLoad ? 0 : instr->is(OpClass::kJump) && instr->target() != instr->parent() ? 4 : 2;
    for (const Operand& source : instr->srcs()) {
      size.second += source.has_modifier() + (!source.def->is_const() ? 2 : source.constant_bits() != Bits{});
    }
  }
}

Size size_of(const Case& input) {
  Size size;
  add_size(input.shader, size);
  if (input.twin) add_size(*input.twin, size);
  return size;
}

Result<Shader> import_program(const Case& input) {
  return module_of(input).and_then(
      [](const spirv::Words& words) { return spirv::import_module(words, {.is_validated = true}); });
}

// Two bits for each of a few runs: it finished, and it wrote nothing undefined. A program may have a workgroup of one.
uint32_t definedness(const Case& input) {
  const Result<Shader> imported = input.program ? import_program(input) : fail("");
  if (input.program && !imported) return 0;
  uint32_t bits = 0;
  for (const Fill fill : {Fill::kSmall, Fill::kTypical, Fill::kSpecial}) {
    const RunResult result =
        run(imported ? *imported : input.shader, {.active = imported ? 0x1U : 0xffU, .fill = fill, .seed = input.seed},
            {.target = input.target, .fuel = 20000});
    const bool finished = result.ending == Ending::kFinished;
    bits = (bits << 2) | (finished ? 2 : 0) |
           (finished && std::ranges::none_of(result.writes, &NamedValue::undefined) ? 1 : 0);
  }
  return bits;
}

bool suits_vulkan(const Case& input) {
  return module_of(input)
      .and_then([](const spirv::Words& words) { return spirv::validate_module(words, "", spirv::Rules::kVulkan); })
      .has_value();
}

// Each flag in turn goes if it can.
void reduce_flags(Case& best, const Interesting& interesting, const std::function<bool()>& is_over) {
  for (size_t i = best.flags.size(); i-- > 0 && !is_over();) {
    Case fewer = best.clone();
    fewer.flags.erase(fewer.flags.begin() + static_cast<ptrdiff_t>(i));
    if (interesting(fewer)) best = std::move(fewer);
  }
}

void reduce_program(Case& best, const Interesting& interesting, const std::function<bool()>& is_over) {
  const uint32_t defined = definedness(best);
  std::unordered_set<uint64_t> tried;
  const AcceptsProgram accepts = [&](const Program& program) {
    if (!tried.insert(mix(hash_text(program.text), hash_text(program.extension()))).second) return false;
    Case candidate = best.clone();
    candidate.program = program;
    if ((definedness(candidate) & defined) != defined || !interesting(candidate)) return false;
    best = std::move(candidate);
    return true;
  };
  const Program start = *best.program;
  start.stage ? reduce_glsl(start, accepts, is_over) : reduce_assembly(start, accepts, is_over);
}

class Reducer {
 public:
  Reducer(const Case& input, const Interesting& interesting, std::function<bool()> is_over)
      : best_(input.clone()),
        interesting_(interesting),
        is_over_(std::move(is_over)),
        defined_(definedness(input)),
        is_for_vulkan_(input.mode && is_outside(*input.mode) && suits_vulkan(input)) {}

  Case run() {
    simplify_header();
    drop_effects();
    while (try_everywhere(coarse_edits(), true)) {
    }
    while (try_everywhere(all_edits(), true) || try_everywhere(coarse_edits(), false)) {
    }
    simplify_header();
    return std::move(best_);
  }

 private:
  bool accept(Case candidate) {
    if (is_over_() || find_violation(candidate.shader) || (candidate.twin && find_violation(*candidate.twin)))
      return false;
    if (takes_matrix_for_number(candidate.shader) && !takes_matrix_for_number(best_.shader)) return false;
    if (!tried_.insert(hash_text(print_case(candidate))).second) return false;
    if ((is_for_vulkan_ && !suits_vulkan(candidate)) || (definedness(candidate) & defined_) != defined_ ||
        !interesting_(candidate))
      return false;
    best_ = std::move(candidate);
    return true;
  }

  bool accept_with(const std::function<void(Case&)>& change) {
    Case candidate = best_.clone();
    change(candidate);
    return accept(std::move(candidate));
  }

  bool accept_steps(const std::vector<passes::Step>& steps) {
    std::vector<std::string> words;
    for (const passes::Step& step : steps) words.push_back(to_string(step));
    return !steps.empty() && accept_with([&](Case& candidate) { candidate.passes = join(words, ","); });
  }

  void simplify_header() {
    std::vector<passes::Step> steps = passes::parse_steps(best_.passes).value_or(std::vector<passes::Step>());
    for (size_t i = steps.size(); i-- > 0;) {
      std::vector<passes::Step> fewer = steps;
      fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(i));
      std::vector<passes::Step> plainer = steps;
      plainer[i] = passes::Step(*steps[i].pass);
      steps = accept_steps(fewer) ? fewer : accept_steps(plainer) ? plainer : steps;
    }
    accept_with([](Case& candidate) { candidate.target = parse_target(candidate.target.name).value_or(Target()); });
    accept_with([](Case& candidate) { candidate.target = Target(); });
    // A report lists what each lane reads.
    for (const uint32_t lanes : {32, 8, 1}) {
      if (best_.mode && is_outside(*best_.mode) && lanes < best_.shader.workgroup_size[0])
        accept_with([&](Case& candidate) { candidate.shader.workgroup_size[0] = lanes; });
    }
    accept_with([](Case& candidate) {
      remove_unused_declarations(candidate.shader);
      if (candidate.twin) remove_unused_declarations(*candidate.twin);
    });
  }

  // Most of a shader serves stores that do not matter, so try half of them at once, then a quarter, and so on.
  void drop_effects() {
    for (size_t length = stores_of(best_.shader).size() / 2; length > 0; length /= 2) {
      for (size_t first = 0; first < stores_of(best_.shader).size() && !is_over_();) {
        const auto drop = [&](Shader& shader) {
          const std::vector<Instr*> stores = stores_of(shader);
          for (size_t i = first; i < std::min(first + length, stores.size()); ++i)
            stores[i]->region()->function().erase(stores[i]);
          tidy(shader, true, best_.twin.has_value());
        };
        const bool dropped = accept_with([&](Case& candidate) {
          drop(candidate.shader);
          if (candidate.twin) drop(*candidate.twin);
        });
        if (!dropped) first += length;
      }
    }
  }

  static std::vector<Instr*> stores_of(const Shader& shader) {
    std::vector<Instr*> all = all_instructions(shader);
    std::erase_if(
        all, [](const Instr* instr) { return instr->op != Op::kStore || instr->variable->storage == Storage::kLocal; });
    return all;
  }

  static void tidy(Shader& shader, bool sweeps, bool has_twin) {
    for (const auto& function : shader.functions()) {
      if (sweeps) sweep(*function);
    }
    if (!has_twin) remove_unused_declarations(shader);
  }

  // Nothing if the edit has no such variant there.
  std::optional<Case> edited(size_t position, Edit edit, size_t variant, bool sweeps) const {
    Case candidate = best_.clone();
    const std::vector<Instr*> all = all_instructions(candidate.shader);
    if (position >= all.size()) return std::nullopt;
    const std::string key = key_of(*all[position]);
    if (!edit({candidate.shader, *all[position], variant, is_for_vulkan_})) return std::nullopt;
    tidy(candidate.shader, sweeps, candidate.twin.has_value());
    if (!candidate.twin) return candidate;
    const std::vector<Instr*> others = all_instructions(*candidate.twin);
    const auto other = std::ranges::find(others, key, [](const Instr* instr) { return key_of(*instr); });
    if (other != others.end()) edit({*candidate.twin, **other, variant});
    tidy(*candidate.twin, sweeps, true);
    return candidate;
  }

  bool try_at(size_t position, std::span<const Edit> edits, bool sweeps) {
    const Size size = size_of(best_);
    for (const Edit edit : edits) {
      for (size_t variant = 0; !is_over_(); ++variant) {
        std::optional<Case> candidate = edited(position, edit, variant, sweeps);
        if (!candidate) break;
        if (size_of(*candidate) < size && accept(std::move(*candidate))) return true;
      }
    }
    return false;
  }

  bool try_everywhere(std::span<const Edit> edits, bool sweeps) {
    bool progress = false;
    for (size_t position = best_.shader.instruction_count(); position-- > 0 && !is_over_();) {
      progress |= try_at(position, edits, sweeps);
    }
    return progress;
  }

  Case best_;
  const Interesting& interesting_;
  std::function<bool()> is_over_;
  uint32_t defined_;
  bool is_for_vulkan_;  // Nobody would look at a report about a module that is not.
  std::unordered_set<uint64_t> tried_;
};

}  // namespace

Case reduce(const Case& input, const Interesting& interesting, double seconds, const std::function<bool()>& cancelled) {
  const double deadline = monotonic_seconds() + seconds;
  const std::function<bool()> is_over = [&] { return monotonic_seconds() > deadline || (cancelled && cancelled()); };
  Case best = input.clone();
  // A smaller shader may need fewer flags, and fewer flags may take a smaller shader.
  reduce_flags(best, interesting, is_over);
  for (size_t flags = SIZE_MAX; best.flags.size() < flags; reduce_flags(best, interesting, is_over)) {
    flags = best.flags.size();
    if (best.program) {
      reduce_program(best, interesting, is_over);
    } else {
      best = Reducer(best, interesting, is_over).run();
    }
  }
  return best;
}

size_t written_instructions(const Case& input) {
  if (!input.program) return written_instructions(input.shader);
  return import_program(input).transform([](const Shader& shader) { return written_instructions(shader); }).value_or(0);
}

size_t written_instructions(const Shader& shader) {
  return std::ranges::count_if(all_instructions(shader), [](const Instr* instr) {
    const bool closes = instr->op == (instr->parent() == nullptr         ? Op::kReturn
                                      : instr->parent()->op == Op::kLoop ? Op::kContinue
                                                                         : Op::kBreak);
    return !closes || instr->target() != instr->parent() || instr->num_srcs() != 0;
  });
}

}  // namespace lockstep::fuzz
