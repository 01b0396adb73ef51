#include "app/nir/step.h"

#include <algorithm>
#include <array>

#include "ir/assumptions.h"
#include "ir/attributes.h"
#include "support/clock.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

// A step that would be skipped is still tried, briefly: many change nothing that the reader sees.
constexpr double kGlanceSeconds = 1;

// Passes of NIR's own that change the interface, or build in what only the driver knows. Each is a start of a name.
constexpr auto kInterfacePasses = std::to_array<std::string_view>({"nir_lower_explicit_io",
                                                                   "nir_split_per_member_structs",
                                                                   "nir_lower_clip",
                                                                   "nir_lower_mediump",
                                                                   "nir_opt_16bit_tex_image",
                                                                   "nir_lower_memory_model",
                                                                   "nir_lower_input_attachments",
                                                                   "nir_lower_non_uniform_access",
                                                                   "nir_lower_tex",
                                                                   "nir_lower_image",
                                                                   "nir_lower_samplers",
                                                                   "nir_lower_robust_access",
                                                                   "nir_lower_gs_intrinsics",
                                                                   "nir_lower_shader_calls",
                                                                   "nir_lower_task_",
                                                                   "nir_lower_multiview",
                                                                   "nir_lower_view_index",
                                                                   "nir_lower_wpos",
                                                                   "nir_lower_fragcoord_wtrans",
                                                                   "nir_lower_fragcolor",
                                                                   "nir_lower_point",
                                                                   "nir_lower_pntc",
                                                                   "nir_lower_poly_line_smooth",
                                                                   "nir_lower_single_sampled",
                                                                   "nir_lower_patch_vertices",
                                                                   "nir_lower_alpha",
                                                                   "nir_lower_blend",
                                                                   "nir_lower_clamp_color",
                                                                   "nir_lower_flatshade",
                                                                   "nir_lower_two_sided_color",
                                                                   "nir_lower_uniforms_to_ubo",
                                                                   "nir_lower_atomics_to_ssbo",
                                                                   "nir_lower_discard",
                                                                   "nir_lower_terminate_to_demote",
                                                                   "nir_lower_is_helper_invocation",
                                                                   "nir_lower_interpolation",
                                                                   "nir_lower_viewport_transform",
                                                                   "nir_lower_stack",
                                                                   "nir_zero_initialize_shared_memory",
                                                                   "nir_inline_uniforms",
                                                                   "nir_link_",
                                                                   "nir_opt_varyings",
                                                                   "nir_compact_varyings",
                                                                   "nir_remove_unused_varyings",
                                                                   "nir_remove_unused_io_vars",
                                                                   "nir_opt_frag_coord_to_pixel_coord",
                                                                   "nir_opt_large_constants",
                                                                   "nir_opt_preamble",
                                                                   "nir_opt_ray_quer",
                                                                   "nir_opt_remove_respills",
                                                                   "nir_opt_stack_loads",
                                                                   "nir_opt_trim_stack_values",
                                                                   "nir_opt_sort_and_pack_stack",
                                                                   "nir_split_stack_components"});

// A driver's own lowerings apply its layouts, its state and its calling convention.
bool changes_interface(std::string_view pass) {
  if (!pass.starts_with("nir_")) return pass.contains("lower") || pass.contains("apply") || pass.contains("link");
  return std::ranges::any_of(kInterfacePasses, [&](std::string_view start) { return pass.starts_with(start); });
}

// The first of `all` that `others` lacks, or nothing.
std::string first_missing(const std::set<std::string>& all, const std::set<std::string>& others) {
  const auto found = std::ranges::find_if(all, [&](const std::string& each) { return !others.contains(each); });
  return found != all.end() ? *found : "";
}

bool reads_subgroup_size(const Shader& shader) {
  return std::ranges::any_of(shader.entry().instructions(), [](const Instr* each) {
    return each->op == Op::kSubgroupSize || (each->op == Op::kLoad && each->variable->builtin == "NumSubgroups");
  });
}

StepResult skipped(std::string why) { return {{.reason = std::move(why)}, true}; }

}  // namespace

Result<StepChecker> StepChecker::read(const Step& step, const std::string& before_file, const std::string& after_file) {
  StepChecker checker(step);
  for (const auto& [text, file] : {std::pair(step.before, &before_file), std::pair(step.after, &after_file)}) {
    Result<Print> print = parse_print(text->lines, *file, text->first_line);
    if (print) checker.prints_.push_back(std::move(*print));
    if (!print && (checker.pair_ || checker.pair_.error().unsupported)) checker.pair_ = std::unexpected(print.error());
  }
  if (checker.pair_) checker.pair_ = import_prints(checker.prints_);
  if (!checker.pair_ && !checker.pair_.error().unsupported) return std::unexpected(checker.pair_.error());
  return checker;
}

std::string StepChecker::new_form() const {
  const std::string form = first_missing(uses_after().forms, uses_before().forms);
  if (!form.empty()) return cat("only AFTER has ", form, ", which the text does not relate to what BEFORE has");
  if (before()->stage != after()->stage || before()->workgroup_size != after()->workgroup_size)
    return "the stage or the size of the workgroup changes";
  return "";
}

std::string StepChecker::why_it_may_be_skipped() const {
  if (changes_interface(step_->pass)) return "this pass changes the interface, or builds in what only the driver knows";
  if (step_->may_start_anew) return "this may be the first print of another compilation of the same shader";
  if (pair_ && !first_missing(uses_before().named_blocks, uses_after().named_blocks).empty() &&
      (!first_missing(uses_after().cells, uses_before().cells).empty() ||
       uses_after().named_blocks.size() >= uses_before().named_blocks.size()))
    return "an input or output whose locations the text loses is replaced";
  if (pair_ && step_->has_neighbour && uses_before().cells != uses_after().cells)
    return "other inputs or outputs are used after it, as when stages are linked";
  const auto modes = [&](size_t side) { return prints_[side].number("float_controls_execution_mode"); };
  if (pair_ && modes(0) != modes(1) && (modes(0) & ~modes(1)) == 0)
    return "the driver settles a float mode that was open";
  return "";
}

// Why a counterexample may be none.
std::string StepChecker::doubt(const smt::CheckOptions& options) const {
  if (step_->may_be_linked) return "linking with another stage, which prints nothing, may have made this change";
  for (const Uses* uses : {&uses_before(), &uses_after()}) {
    if (!uses->doubts.empty()) return *uses->doubts.begin();
  }
  for (const auto& [request, count] : uses_after().texture_requests) {
    const auto old = uses_before().texture_requests.find(request);
    if (old == uses_before().texture_requests.end() || old->second < count)
      return "a texel may be asked for in another way";
  }
  if (uses_after().constant_loads < uses_before().constant_loads)
    return "the constant data that the text leaves out may have been folded";
  if (const std::string lost = first_missing(uses_before().driver_values, uses_after().driver_values); !lost.empty())
    return cat("the driver may know what ", lost, " gives");
  // Mesa folds a division by zero to 0, but its lowerings to other instructions do not mean to keep that.
  const Leeway leeway{uses_before().has_no_wrap, uses_before().divides && step_->pass.contains("lower")};
  if (!leeway.on_wrap && !leeway.on_zero_divisor) return "";
  const Result<smt::CheckResult> again = import_prints(prints_, leeway).and_then([&](const auto& pair) {
    return smt::check(pair[0].shader, pair[1].shader, options);
  });
  if (again && again->verdict == smt::Verdict::kRefuted) return "";
  return leeway.on_zero_divisor ? "perhaps only where BEFORE divides by zero"
                                : "perhaps only where an operation wraps that is marked not to";
}

// A driver tells these passes its subgroup size, which the text of 24.3 does not have.
std::vector<int> StepChecker::sizes_of_drivers(const smt::CheckOptions& options) const {
  const bool is_told = step_->pass.contains("subgroup") || step_->pass.contains("uniform_atomics") ||
                       step_->pass.contains("_tid_") ||
                       (reads_subgroup_size(*before()) && !reads_subgroup_size(*after()));
  const auto lanes = [&](std::string_view name) {
    return static_cast<int>(leading_number(*find_attribute(before()->attributes, name)).value_or(0));
  };
  const int most = std::min(lanes(kMostLanesAttribute), options.target.max_subgroup_size);
  if (!is_told || options.subgroup_size != 0 || lanes(kLeastLanesAttribute) >= most) return {};
  return most < kMaxLanes ? std::vector{most} : std::vector{64, 32, 16, 8};
}

Result<StepResult> StepChecker::check(smt::CheckOptions options) const {
  const std::string skip = why_it_may_be_skipped();
  if (!pair_)
    return skip.empty() ? StepResult{{.verdict = smt::Verdict::kUnsupported, .reason = pair_.error().message}}
                        : skipped(skip);
  if (std::string form = new_form(); !form.empty()) return skipped(std::move(form));
  if (const Result<> fit = check_assumptions(*before(), options.assumptions); !fit) return std::unexpected(fit.error());

  const double start = monotonic_seconds() - options.seconds_spent;
  const auto left = [&] {
    options.seconds_spent = monotonic_seconds() - start;
    return options;
  };
  if (!skip.empty())
    options.timeout_seconds = std::min(options.timeout_seconds, options.seconds_spent + kGlanceSeconds);
  const std::vector<int> sizes = sizes_of_drivers(options);
  smt::CheckOptions first = options;
  if (!sizes.empty()) first.timeout_seconds /= 2;
  Result<smt::CheckResult> result = smt::check(*before(), *after(), first);
  if (result && result->verdict == smt::Verdict::kProved) return StepResult{std::move(*result)};
  if (!skip.empty()) return skipped(skip);
  if (!result) return std::unexpected(result.error());

  std::string why_not;
  for (const int size : sizes) {
    smt::CheckOptions sized = left();
    sized.subgroup_size = size;
    smt::CheckResult at_size = smt::check(*before(), *after(), sized).value_or(smt::CheckResult());
    if (at_size.verdict == smt::Verdict::kRefuted) {
      if (result->verdict != smt::Verdict::kRefuted && sizes.size() == 1) result = std::move(at_size);
    } else if (at_size.verdict != smt::Verdict::kProved) {
      why_not = cat("the driver's subgroup size may be ", size, ", for which it was not decided");
    } else {
      at_size.assumptions.push_back(cat("the driver's subgroup size, which the text leaves out, is ", size));
      return StepResult{std::move(at_size)};
    }
  }
  if (result->verdict != smt::Verdict::kRefuted) return StepResult{std::move(*result)};
  if (why_not.empty()) why_not = doubt(left());
  if (why_not.empty()) return StepResult{std::move(*result)};
  smt::Where where{.subject = result->reason, .evidence = "the two prints differ as they stand"};
  if (result->counterexample && result->counterexample->parting) {
    where.before = {"the value", result->counterexample->parting->before};
    where.after = {"the value", result->counterexample->parting->after};
  }
  return StepResult{
      {.reason = "the prints differ, but " + why_not, .assumptions = result->assumptions, .where = where}};
}

Result<smt::CheckResult> check_prints(std::string before, const std::string& before_file, std::string after,
                                      const std::string& after_file, const smt::CheckOptions& options) {
  const Step step{.before = std::make_shared<Text>(std::move(before)),
                  .after = std::make_shared<Text>(std::move(after))};
  return StepChecker::read(step, before_file, after_file)
      .and_then([&](const StepChecker& checker) { return checker.check(options); })
      .and_then([](StepResult checked) -> Result<smt::CheckResult> {
        if (checked.is_skipped) return unsupported(checked.result.reason);
        return std::move(checked.result);
      });
}

}  // namespace lockstep::nir
