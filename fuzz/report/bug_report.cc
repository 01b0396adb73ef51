#include "fuzz/report/bug_report.h"

#include <algorithm>

#include "fuzz/driver/features.h"
#include "fuzz/report/amber.h"
#include "ir/interp/machine/run.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

constexpr size_t kMaxRows = 24;

// Nothing within it can close it.
std::string fenced(std::string_view language, std::string_view text) {
  std::string fence = "```";
  while (text.contains(fence)) fence += '`';
  return cat(fence, language, '\n', text.substr(0, text.find_last_not_of('\n') + 1), '\n', fence, "\n\n");
}

std::string code(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return letter == '`' || letter == '|' || (letter >= 0 && letter < ' '); }, '?');
  return cat('`', text, '`');
}

std::string table(std::string_view heads, std::span<const Observation> rows, bool has_two_values) {
  std::string text = cat("| Place | Lane | ", heads, " |\n|---|---|---|", has_two_values ? "---|\n" : "\n");
  for (const Observation& row : rows.first(std::min(rows.size(), kMaxRows))) {
    const auto cell = [&](const Scalar& value) {
      return cat(' ', value.type.is_void() ? row.note : to_string(value), " |");
    };
    append(text, "| ", code(row.name), " | ", row.lane == kAllLanes ? "" : cat(row.lane), " |", cell(row.before),
           has_two_values ? cell(row.after) : "", '\n');
  }
  return cat(text, rows.size() > kMaxRows ? cat("\n... and ", rows.size() - kMaxRows, " more.\n\n") : "\n");
}

std::string features_in(std::span<const uint32_t> module) {
  std::string text;
  const assembly::Listing listing = assembly::Listing::of(module).value();
  for (const device::Feature& feature : device::features_of(listing))
    append(text, "- ", code(feature.name),
           feature.name == "maintenance8" ? ", if an operand of a signed remainder is negative\n" : "\n");
  return text.empty() ? "None: the module needs only what every device has.\n\n" : text + '\n';
}

}  // namespace

void BugReport::show(const device::Job& job, const device::Expectation& expected,
                     std::span<const device::Disagreement> wrong) {
  run = job.draws() ? cat("A frame of ", device::kFrameSide, " by ", device::kFrameSide,
                          " pixels, whose lanes are numbered by quads.")
                    : cat("One workgroup",
                          job.fills_subgroups ? cat(", in full subgroups of ", job.subgroup_size, " lanes.") : ".");
  for (const device::Cell& cell : expected.reads) {
    if (cell.value.bits != 0) inputs.push_back({cell.name, kAllLanes, {cell.type, cell.value.bits}});
  }
  for (const auto& [cell, actual] : wrong)
    differences.push_back({cell.name, cell.lane, {cell.type, cell.value.bits}, {cell.type, actual}});
  const std::array<NamedModule, 2> modules = {{{"before", before}, {"after", after}}};
  amber = amber_script(job, std::span(modules).first(after.empty() ? 1 : 2), expected, wrong);
}

void BugReport::show(const Counterexample& explained) {
  if (explained.kind == Counterexample::Kind::kInterface) return;
  run = cat("Subgroups of ", explained.inputs.subgroup_size, ", with ",
            explained.inputs.whole_workgroup ? "all lanes" : "the lanes " + lanes_to_string(explained.inputs.active),
            " active.");
  inputs = explained.given;
  differences = explained.differences;
}

std::string BugReport::markdown() const {
  const std::string target = cat("--target-env ", vulkan_environment(before));
  std::string commands =
      needs_its_ids
          ? "# It depends on the ids, which the assembler would change: take before.spv as it is attached.\n"
          : cat("spirv-as --target-env spv1.", (before[1] >> 8) & 0xff, ' ', kBeforeAssembly, " -o before.spv\n");
  append(commands, "spirv-val ", target, " before.spv\n");
  if (!command.empty())
    append(commands,
           replace_all(replace_all(replace_all(command, "{in}", "before.spv"), "{out}", "after.spv"), "{name}",
                       "shader.spv"),
           '\n');
  if (!after.empty()) append(commands, is_after_invalid ? cat("spirv-val ", target) : "spirv-dis", " after.spv\n");
  if (!amber.empty()) append(commands, "amber -d ", kAmberScript, '\n');

  std::string text =
      cat("# ", title, "\n\n", fenced("", symptom), "## Version\n\n", fenced("", version.empty() ? "unknown" : version),
          "## To reproduce\n\n", fenced("sh", commands));
  if (!amber.empty() && !after.empty())
    text +=
        "The script runs both modules on a Vulkan driver. Its expectations hold for `before` and fail for `after`.\n\n";
  if (!run.empty()) {
    append(text, "## Input\n\n", run,
           inputs.empty() ? " All inputs are 0.\n\n"
                          : " Inputs that are not listed are 0.\n\n" + table("Value", inputs, false));
    if (!differences.empty())
      append(text, "## Results\n\n",
             table(command.empty() ? "Expected | Actual" : "Before | After", differences, true));
  }
  append(text, "## Features that it rests on\n\n", features_in(before));
  if (source && source->stage)
    append(text, "## Source\n\nAs glslang compiles it with `", target, "`:\n\n", fenced("glsl", source->text));
  append(text, command.empty() ? "## Module\n\n" : "## Before\n\n",
         fenced("", spirv::disassemble(before).value_or("")));
  if (!after.empty())
    append(text, "## After\n\n", fenced("", spirv::disassemble(after).value_or("It cannot be disassembled.")));
  text.pop_back();
  return text;
}

}  // namespace lockstep::fuzz
