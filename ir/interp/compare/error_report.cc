#include "ir/interp/compare/error_report.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <set>

#include "ir/access.h"
#include "ir/assumptions.h"
#include "ir/interp/machine/fill.h"
#include "ir/interp/machine/machine.h"
#include "ir/sampler.h"
#include "ir/text/text.h"
#include "support/strings.h"

namespace lockstep {
namespace interp {
namespace {

constexpr size_t kShownInputs = 8;

Result<> check_ranges(const Shader& shader, const Assumptions& assumptions) {
  std::vector<std::string_view> names;
  for (const auto& variable : shader.variables()) names.push_back(variable->name);
  for (const Assumptions::Range& range : assumptions.ranges) {
    if (!(range.low <= range.high)) return fail(cat("the range of '", range.path, "' is empty"));
    const auto named = [&](const auto& variable) {
      const bool is_input = !variable->is_writable() || variable->storage == Storage::kBuffer;
      return is_input && has_matching_path(range.path, *variable);
    };
    if (std::ranges::none_of(shader.variables(), named))
      return fail(cat("'", range.path, "' names no input of the shader", suggestion(range.path, names)));
  }
  return {};
}

// One invocation is enough, unless values cross between lanes.
int lanes_needed(const Shader& shader) {
  for (const auto& function : shader.functions()) {
    for (const Instr* instr : function->instructions()) {
      if (instr->info().has(kConvergent) && instr->op != Op::kCall) return kMinLanes;
    }
  }
  return 1;
}

std::vector<const Instr*> texel_reads(const Shader& shader) {
  std::vector<const Instr*> reads;
  for (const auto& function : shader.functions()) {
    for (const Instr* instr : function->instructions()) {
      if (instr->op == Op::kTexture && !info(instr->message).is_query()) reads.push_back(instr);
    }
  }
  return reads;
}

class Sampler {
 public:
  Sampler(const Shader& before, const Shader& after, const ErrorReportOptions& options)
      : options_(options),
        interface_(before, &after),
        world_(interface_, options.run.assumptions),
        before_(before, world_, options.run.target),
        after_(after, world_, options.run.target) {
    inputs_.subgroup_size = kMinLanes;
    inputs_.active = to_mask(first_lanes(std::max(lanes_needed(before), lanes_needed(after))));
    inputs_.fill = Fill::kTypical;
    world_.show(options.pictures);
    note_unranged_textures(before);
  }

  ErrorReport run() {
    for (; report_.samples < options_.samples; ++report_.samples) sample();
    for (auto& [name, output] : outputs_) report_.outputs.push_back(std::move(output));
    report_.unranged.assign(unranged_.begin(), unranged_.end());
    return report_;
  }

 private:
  void sample() {
    inputs_.seed = inputs_.texel_seed = mix(options_.seed, report_.samples);
    world_.reset(inputs_, true);
    for (Machine* machine : {&before_, &after_}) {
      const NarrowingMap& narrowing = machine == &before_ ? options_.run.narrowing : options_.after_narrowing;
      RunSettings settings{.fuel = options_.run.fuel};
      if (!narrowing.empty()) {
        settings.taken = kTakesNarrowing;
        settings.narrowing = &narrowing;
      }
      if (machine->run(settings).stop.ending == Ending::kFinished) continue;
      ++report_.skipped;
      return;
    }
    note_unranged();
    after_.collect_writes(writes_);
    const size_t after_count = writes_.size();
    before_.collect_writes(writes_);
    bool changed = after_count != writes_.size() || before_.outcome().discarded != after_.outcome().discarded;
    for (const Machine::Written& written : writes_) {
      const auto other = after_.written_at(written.place);
      changed |= !other;
      if (other && !written.value.undefined) record(written, {other->type, other->value.bits});
    }
    report_.changed_effects += changed ? 1 : 0;
  }

  const Leaf& leaf_at(Place place, Type type) {
    place.lane = kAllLanes;
    const auto [entry, added] = leaves_.try_emplace(place);
    if (added)
      entry->second =
          interface_.leaf_at(place).value_or(Leaf{.type = type, .general_path = interface_.space(place.space).name});
    return entry->second;
  }

  void note_unranged() {
    for (const auto& [place, value] : world_.reads()) {
      if (!seen_.insert(place).second || world_.range_at(place)) continue;
      const Space& space = interface_.space(place.space);
      const std::string& path = leaf_at(place, value.type).general_path;
      if (space.storage != Storage::kSpec) unranged_.insert(path.substr(0, path.find_first_of(".[")));
    }
  }

  void note_unranged_textures(const Shader& shader) {
    for (const Instr* tex : texel_reads(shader)) {
      const auto names_it = [&](const Assumptions::Range& range) {
        return select_part(range.path, *tex->variable).has_value();
      };
      if (world_.picture_of(*tex->variable) == nullptr &&
          std::ranges::none_of(options_.run.assumptions.ranges, names_it))
        unranged_.insert(tex->variable->name);
    }
  }

  void record(const Machine::Written& written, Scalar after) {
    const Leaf& leaf = leaf_at(written.place, written.type);
    OutputError& output = outputs_[leaf.general_path];
    output.name = leaf.general_path;
    ++output.samples;
    const Scalar before{written.type, written.value.bits};
    const double expected = to_number(before, leaf.is_unsigned);
    const double actual = to_number(after, leaf.is_unsigned);
    if (!std::isfinite(expected)) return;
    const auto keep = [&](ErrorSample& worst, double error) {
      if (error > worst.error) worst = {error, before, after, inputs_of(written.lane)};
    };
    if (!std::isfinite(actual)) {
      ++output.overflows;
      return keep(output.overflow, INFINITY);
    }
    keep(output.absolute, std::abs(actual - expected));
    if (expected != 0) keep(output.relative, std::abs((actual - expected) / expected));
  }

  std::vector<NamedValue> inputs_of(int lane) const {
    std::vector<NamedValue> values;
    for (const auto& [place, value] : world_.reads()) {
      if (place.lane == kAllLanes || place.lane == lane)
        values.push_back({interface_.address_of(place), interface_.name_of(place), place.lane, value});
    }
    return values;
  }

  const ErrorReportOptions& options_;
  Interface interface_;
  World world_;
  Machine before_;
  Machine after_;
  Inputs inputs_;
  ErrorReport report_;
  std::vector<Machine::Written> writes_;
  std::map<Place, Leaf> leaves_;
  std::set<Place> seen_;
  std::set<std::string> unranged_;
  std::map<std::string, OutputError> outputs_;
};

std::string three_digits(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number, std::chars_format::general, 3).ptr};
}

std::string describe_sample(const ErrorSample& sample) {
  const auto plain = [](const Scalar& scalar) { return print_scalar(scalar.type, scalar.bits); };
  std::vector<std::string> inputs;
  for (size_t i = 0; i < std::min(sample.inputs.size(), kShownInputs); ++i)
    inputs.push_back(cat(sample.inputs[i].name, '=', plain(sample.inputs[i].value)));
  if (sample.inputs.size() > kShownInputs) inputs.push_back(cat("and ", sample.inputs.size() - kShownInputs, " more"));
  return cat(plain(sample.before), " becomes ", plain(sample.after), inputs.empty() ? "" : " at ", join(inputs, " "),
             '\n');
}

std::string describe_output(const OutputError& output) {
  if (output.absolute.error == 0 && output.overflows == 0) return cat(output.name, ": no error seen\n");
  std::string text = cat(output.name, ":\n");
  for (const auto& [kind, sample] :
       {std::pair("absolute", &output.absolute), std::pair("relative", &output.relative)}) {
    if (sample->error > 0)
      text += cat("  largest ", kind, " error ", three_digits(sample->error), ": ", describe_sample(*sample));
  }
  if (output.overflows == 0) return text;
  return cat(text, "  overflows to Inf or NaN in ", output.overflows, " of ", output.samples,
             " values: ", describe_sample(output.overflow));
}

}  // namespace
}  // namespace interp

Result<> show_picture(const Shader& before, const std::string& name, Picture picture, ErrorReportOptions& options) {
  std::vector<std::string_view> names;
  const Variable* texture = nullptr;
  for (const auto& variable : before.variables()) {
    if (variable->storage == Storage::kTexture) names.push_back(variable->name);
    if (variable->name == name) texture = variable.get();
  }
  if (texture == nullptr) return fail(cat("'", name, "' names no texture of the shader", suggestion(name, names)));
  const auto compares = [&](const Instr* tex) {
    return tex->variable == texture && find_slot(tex->message, Slot::kRef);
  };
  const bool is_flat = texture->dimension == Dimension::k2D || texture->dimension == Dimension::kRect;
  if (texture->storage != Storage::kTexture || !is_flat || !element_of(*texture).value.is_float() ||
      std::ranges::any_of(interp::texel_reads(before), compares)) {
    return fail(cat("'", name, "' is not a sampled 2D texture of colours; give it a range with --assume instead"));
  }
  const auto has_range = [&](const Assumptions::Range& range) { return select_part(range.path, *texture).has_value(); };
  if (options.pictures.contains(texture->space()) || std::ranges::any_of(options.run.assumptions.ranges, has_range))
    return fail(cat("'", name, "' already has an image or a range"));
  options.pictures[texture->space()] = std::move(picture);
  return {};
}

Result<ErrorReport> measure_error(const Shader& before, const Shader& after, const ErrorReportOptions& options) {
  return interp::check_ranges(before, options.run.assumptions)
      .and_then([&] { return check_assumptions(before, options.run.assumptions); })
      .transform([&] { return interp::Sampler(before, after, options).run(); });
}

std::string to_string(const ErrorReport& report) {
  std::string text =
      cat("Errors sampled on ", report.samples, " inputs. They are not bounds: the worst case may be larger.\n");
  if (!report.unranged.empty())
    text += cat("Without a range, so floats from [0, 1] and integers from 0 to 7: ", join(report.unranged, ", "), '\n');
  if (report.skipped != 0) text += cat("Left out, because a shader did not finish: ", report.skipped, " samples\n");
  if (report.changed_effects != 0)
    text += cat("Only one shader discards or writes some place in ", report.changed_effects, " samples\n");
  for (const OutputError& output : report.outputs) text += interp::describe_output(output);
  return text;
}

}  // namespace lockstep
