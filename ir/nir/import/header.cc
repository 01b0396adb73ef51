// What a print's header says of the whole shader.

#include "ir/attributes.h"
#include "ir/nir/import/context.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

// In 24.3's float_controls_execution_mode, each has a bit for 16, 32 and 64 bits.
enum class Control : uint8_t { kSignedZero, kInf, kNan, kKeepDenormals, kFlushDenormals, kToEven, kTowardZero };

bool has_control(const Print& print, Control control, int bits) {
  const uint64_t mask = print.counts_parameters ? print.number("float_controls_execution_mode") : 0;
  return bits >= 16 && ((mask >> ((3 * static_cast<int>(control)) + (bits / 32))) & 1) != 0;
}

void read_float_modes(Context& c) {
  for (const int bits : {16, 32, 64}) {
    const auto add_if = [&](bool holds, std::string_view mode) {
      if (holds) c.shader.attributes.push_back({cat(mode, bits)});
    };
    const auto has = [&](Control control) { return has_control(c.print, control, bits); };
    add_if(has(Control::kSignedZero) && has(Control::kInf) && has(Control::kNan), kPreserveAttribute);
    add_if(has(Control::kKeepDenormals), kDenormalsAttribute);
    add_if(has(Control::kToEven), kRoundingAttribute);
    add_if(has(Control::kTowardZero), kTowardZeroAttribute);
  }
  if (c.print.counts_parameters) {
    c.uses.assumptions.emplace("each instruction keeps Inf, NaN and signed zero as the header's float controls say");
  } else if (c.print.number("float_controls_execution_mode") != 0) {
    c.uses.assumptions.emplace("no mode for denormals or rounding holds: each version encodes those in its own way");
    c.uses.doubts.emplace("its modes for denormals and rounding cannot be read");
  }
}

void read_workgroup(Context& c) {
  if (c.shader.stage == Stage::kTessControl)
    c.shader.workgroup_size = {std::max(1U, static_cast<uint32_t>(c.print.number("tcs_vertices_out"))), 1, 1};
  const auto size = c.print.header.find("workgroup_size");
  if (!has_workgroup(c.shader.stage)) return;
  if (size == c.print.header.end()) c.reject("the header has no workgroup_size");
  if (size->second.contains("variable")) c.refuse("a workgroup of variable size");
  const std::vector<std::string_view> axes = split(size->second, ',');
  for (size_t i = 0; i < c.shader.workgroup_size.size(); ++i)
    c.shader.workgroup_size[i] = i < axes.size() ? leading_number(trim(axes[i])).value_or(0) : 0;
  if (c.print.number("derivative_group") != 0) c.uses.doubts.emplace("a driver may renumber invocations to form quads");
}

void read_limits(Context& c) {
  const auto add = [&](std::string_view key, std::string_view mode) {
    if (c.print.number(key) != 0) c.shader.attributes.push_back({cat(mode, '.', c.print.number(key))});
  };
  if (c.shader.stage == Stage::kTessControl) add("tcs_vertices_out", "OutputVertices");
  add("invocations", "Invocations");
  add("vertices_out", "OutputVertices");
  add("max_vertices_out", "OutputVertices");
  add("max_primitives_out", "OutputPrimitivesEXT");
  if (const auto shape = c.print.header.find("output_primitive");
      shape != c.print.header.end() && shape->second == "POINTS")
    c.shader.attributes.push_back({"OutputPoints"});
  constexpr std::pair<std::string_view, std::string_view> kModes[] = {
      {"early_fragment_tests", "EarlyFragmentTests"},
      {"post_depth_coverage", "PostDepthCoverage"},
      {"pixel_center_integer", "PixelCenterInteger"},
      {"pixel_interlock_ordered", "PixelInterlockOrderedEXT"},
      {"pixel_interlock_unordered", "PixelInterlockUnorderedEXT"},
      {"sample_interlock_ordered", "SampleInterlockOrderedEXT"},
      {"sample_interlock_unordered", "SampleInterlockUnorderedEXT"}};
  for (const auto& [key, mode] : kModes) {
    if (c.print.header.contains(key)) c.shader.attributes.push_back({std::string(mode)});
  }
}

}  // namespace

void read_header(Context& c) {
  c.shader.source_name = c.print.file;
  c.shader.stage = c.print.stage;
  // NIR keeps Vulkan's accuracy and its ranges of built-ins. Where it defines more, the opcodes' formulas say so.
  c.shader.vulkan_rules = true;
  c.shader.open_denormals = true;
  c.shader.open_reduction_order = true;
  read_float_modes(c);
  read_workgroup(c);
  read_limits(c);
}

InstrData float_controls(Context& c, int bits) {
  // In 24.3 `!` also means to mind NaN and Inf, and is on every comparison from SPIR-V for that reason.
  const auto keeps = [&](Control control, std::string_view flag) {
    return has_control(c.print, control, bits) || c.has(flag) || (c.has("!") && control != Control::kSignedZero);
  };
  const uint8_t ignored = (keeps(Control::kNan, "preserve:nan") ? 0 : kAllowNoNan) |
                          (keeps(Control::kInf, "preserve:inf") ? 0 : kAllowNoInf) |
                          (keeps(Control::kSignedZero, "preserve:sz") ? 0 : kAllowNoSignedZero);
  InstrData controls;
  if (ignored != (kAllowNoNan | kAllowNoInf | kAllowNoSignedZero))
    controls = {.flags = kPreserve, .fast_math = ignored};
  if (has_control(c.print, Control::kFlushDenormals, bits)) controls.flags |= kFlush;
  if (c.has("!") || c.has("exact") || c.has("no-contract") || c.has("no-reassoc") || c.has("no-transform"))
    controls.flags |= kExact;
  // The text names only the first of these three that is set.
  if (c.has("no-contract")) controls.fast_math |= kAllowReassociate | kAllowReciprocal | kAllowTransform;
  if (c.has("no-reassoc")) controls.fast_math |= kAllowContract | kAllowReciprocal | kAllowTransform;
  if (c.has("no-transform")) controls.fast_math |= kAllowContract | kAllowReciprocal | kAllowReassociate;
  return controls;
}

}  // namespace lockstep::nir
