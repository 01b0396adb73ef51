// Greedy: each edit is tried on each instruction, last first, and kept if the case gets smaller and stays interesting.
// A twin gets the same edit at the instruction of the same name, so that the two stay alike.
#include "fuzz/reduce.h"

#include <algorithm>
#include <unordered_set>

#include "fuzz/generator/mutate.h"
#include "fuzz/generator/writer.h"
#include "fuzz/process.h"
#include "ir/access.h"
#include "ir/interp/run.h"
#include "ir/support/text.h"
#include "ir/validate/validate.h"
#include "passes/registry.h"

namespace lockstep::fuzz {
namespace {

struct Site {
  Shader& shader;
  Instr& instr;
  size_t variant;  // Which source, region or constant.

  Function& function() const { return instr.region()->function(); }
};

// Returns false if there is no such variant.
using Edit = bool (*)(const Site&);

Instr* small_constant(Function& function, Type type, int value) {
  const Builder b(function.body());
  return type.is_float() ? b.real(type, value) : b.integer(type, value);
}

void replace(Instr* value, Operand by) {
  if (!value->uses().empty()) value->replace_uses(by);
}

// Erases it with all that it holds. What used any of that reads a constant.
void remove(Function& function, Instr& instr, int constant) {
  std::vector<Instr*> gone = instr.is(OpClass::kConstruct) ? instr.exit_phis() : std::vector{&instr};
  for (const Region* region : instr.regions()) collect_instructions(*region, gone);
  for (Instr* value : gone) {
    if (!value->uses().empty()) replace(value, small_constant(function, value->type, constant));
  }
  function.erase(&instr);
}

bool to_constant(const Site& site) {
  if (site.instr.is(OpClass::kJump) || site.variant >= (site.instr.uses().empty() ? 1 : 2)) return false;
  remove(site.function(), site.instr, 1 - static_cast<int>(site.variant));
  return true;
}

bool to_source(const Site& site) {
  if (site.instr.uses().empty() || site.variant >= site.instr.num_srcs()) return false;
  Operand source = site.instr.src(site.variant);
  if (source.def == &site.instr || source.type().scalar() != site.instr.type.scalar()) return true;
  source.abs = source.neg = source.invert = false;
  replace(&site.instr,
          source.components == site.instr.type.components ? source : source.splat(0, site.instr.type.components));
  site.function().erase(&site.instr);
  return true;
}

// Calls `write` with a writer just before the instruction. It is used only to declare variables.
template <typename Write>
void with_writer(const Site& site, const Write& write) {
  Random random(0);
  const Mix mix;
  Instr* cursor = site.instr.is_phi() ? site.instr.target() : &site.instr;
  Writer w(site.shader, mix, random, *cursor->region(), cursor);
  write(w);
}

// A load of a new variable: per lane or uniform, highp or mediump.
bool to_input(const Site& site) {
  if (site.instr.uses().empty() || site.variant >= 3) return false;
  with_writer(site, [&](Writer& w) {
    DataType type = DataType::of(site.instr.type);
    type.name = "a";
    const bool uniform = site.variant == 1;
    Variable* variable = w.declare({.name = uniform ? "u" : "in",
                                    .storage = uniform ? Storage::kUniform : Storage::kInput,
                                    .type = uniform ? DataType::structure({type}) : DataType::of(site.instr.type),
                                    .precision = site.variant == 2 ? Precision::kMedium : Precision::kNone});
    Instr* load = w.b.load(variable, uniform ? std::vector<Operand>{w.b.i32(0)} : std::vector<Operand>());
    load->name = site.instr.name;
    replace(&site.instr, load);
  });
  site.function().erase(&site.instr);
  return true;
}

// Stores one of its sources instead of whatever it does.
bool to_output(const Site& site) {
  if (site.instr.is_phi() || site.instr.is(OpClass::kJump) || site.variant >= site.instr.num_srcs()) return false;
  Instr* source = site.instr.src(site.variant).def;
  if (source->region() == nullptr) return true;
  with_writer(site, [&](Writer& w) {
    w.b.store(w.declare({.name = "out", .storage = Storage::kOutput, .type = DataType::of(source->type)}), {}, source);
  });
  for (const Use use : std::vector(site.instr.uses().begin(), site.instr.uses().end())) {
    if (use.user->op == Op::kStore && use.user->region() != nullptr) site.function().erase(use.user);
  }
  remove(site.function(), site.instr, 1);
  return true;
}

// Another value of the same type, from shortly before.
bool to_earlier(const Site& site) {
  if (site.instr.uses().empty() || site.variant >= 3) return false;
  size_t skip = site.variant;
  for (Instr* at = &site.instr; (at = at->prev() != nullptr ? at->prev() : at->parent()) != nullptr;) {
    if (at->type != site.instr.type || skip-- != 0) continue;
    replace(&site.instr, at);
    site.function().erase(&site.instr);
    return true;
  }
  return false;
}

// Puts the instructions of one region in the place of their construct.
bool unwrap(const Site& site) {
  Instr& construct = site.instr;
  if (site.variant >= construct.regions().size()) return false;
  Function& function = site.function();
  Region& region = *construct.regions()[site.variant];
  if (construct.op == Op::kLoop) {
    for (Instr* phi : construct.header_phis()) {
      replace(phi, phi->incoming(&construct));
      function.erase(phi);
    }
  }
  for (Instr* phi : construct.exit_phis()) {
    const bool falls_out = region.last()->op == Op::kBreak && region.last()->target() == &construct;
    if (phi->num_srcs() != 0) replace(phi, falls_out ? phi->incoming(region.last()) : phi->src(0));
  }
  for (Instr* jump : std::vector(construct.jumps().begin(), construct.jumps().end())) {
    Instr* holder = jump;
    while (holder != nullptr && holder->region() != &region) holder = holder->parent();
    if (holder != nullptr && holder != jump) remove(function, *holder, 1);
  }
  while (region.first() != region.last()) construct.region()->insert(&construct, region.first());
  remove(function, construct, 1);
  return true;
}

// A loop or switch becomes a block, which keeps its body apart from the rest.
bool to_block(const Site& site) {
  if (site.variant != 0 || (site.instr.op != Op::kLoop && site.instr.op != Op::kSwitch)) return false;
  Instr* before = site.instr.prev();
  Instr* end = site.instr.next();
  while (end->is_phi()) end = end->next();
  Region& region = *site.instr.region();
  unwrap(site);
  Instr* first = before != nullptr ? before->next() : region.first();
  Builder b(region, first);
  Instr* block = b.make_block();
  while (block->next() != end) block->regions()[0]->insert(nullptr, block->next());
  Builder(*block->regions()[0]).break_to(block);
  return true;
}

// Leaves its construct in the ordinary way.
bool straighten(const Site& site) {
  Instr* parent = site.instr.parent();
  if (site.variant != 0 || !site.instr.is(OpClass::kJump) || parent == nullptr || site.instr.target() == parent)
    return false;
  Builder b(*site.instr.region());
  b.function().erase(&site.instr);
  Instr* jump = b.break_to(parent);
  for (Instr* phi : jump->fed_phis()) phi->add_incoming(jump, small_constant(b.function(), phi->type, 0));
  return true;
}

bool simplify_source(const Site& site) {
  const size_t index = site.variant / 3;
  if (index >= site.instr.num_srcs()) return false;
  Operand source = site.instr.src(index);
  source.abs = source.neg = source.invert = false;
  const int constant = static_cast<int>(site.variant % 3);
  site.instr.set_src(index, constant == 2 ? source : small_constant(site.function(), source.type(), constant));
  return true;
}

bool drop_option(const Site& site) {
  if (site.variant == 0) site.instr.flags &= kPackedLayer | kMlodInAi | kResidency;
  if (site.variant == 1) site.instr.clamp = Clamp::kNone;
  if (site.variant == 2) site.instr.precision = Precision::kNone;
  return site.variant < 3;
}

constexpr auto kCoarseEdits = std::to_array<Edit>({to_constant, unwrap});
constexpr auto kAllEdits = std::to_array<Edit>({to_constant, unwrap, straighten, to_source, to_input, to_output,
                                                to_earlier, to_block, simplify_source, drop_option});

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

// Two bits for each of a few runs: it finished, and it wrote nothing undefined.
uint32_t definedness(const Case& input) {
  uint32_t bits = 0;
  for (const Fill fill : {Fill::kSmall, Fill::kTypical, Fill::kSpecial}) {
    const RunResult result =
        run(input.shader, {.fill = fill, .seed = input.seed}, {.target = input.target, .fuel = 20000});
    const bool finished = result.ending == Ending::kFinished;
    bits = (bits << 2) | (finished ? 2 : 0) |
           (finished && std::ranges::none_of(result.writes, &NamedValue::undefined) ? 1 : 0);
  }
  return bits;
}

class Reducer {
 public:
  Reducer(const Case& input, const Interesting& interesting, std::function<bool()> is_over)
      : best_(input.clone()), interesting_(interesting), is_over_(std::move(is_over)), defined_(definedness(input)) {}

  Case run() {
    simplify_header();
    drop_effects();
    while (try_everywhere(kCoarseEdits, true)) {
    }
    while (try_everywhere(kAllEdits, true) || try_everywhere(kCoarseEdits, false)) {
    }
    simplify_header();
    return std::move(best_);
  }

 private:
  bool accept(Case candidate) {
    if (is_over_() || find_violation(candidate.shader) || (candidate.twin && find_violation(*candidate.twin)))
      return false;
    if (!tried_.insert(hash_text(print_case(candidate))).second) return false;
    if ((definedness(candidate) & defined_) != defined_ || !interesting_(candidate)) return false;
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
    if (!edit({candidate.shader, *all[position], variant})) return std::nullopt;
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
  std::unordered_set<uint64_t> tried_;
};

}  // namespace

Case reduce(const Case& input, const Interesting& interesting, double seconds, const std::function<bool()>& cancelled) {
  const double deadline = now() + seconds;
  return Reducer(input, interesting, [&] { return now() > deadline || (cancelled && cancelled()); }).run();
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
