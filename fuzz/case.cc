#include "fuzz/case.h"

#include <algorithm>

#include "ir/spirv/export.h"
#include "ir/text/scalar.h"
#include "ir/text/text.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

constexpr std::string_view kTwinLine = "\n; twin\n";

Result<> read_setting(Case& input, std::string_view key, std::string_view value) {
  if (key == "case" && parse_scalar(kI64, value).value_or(0) > kCaseVersion)
    return fail(cat("this case has format version ", value, ", but this Lockstep reads up to ", kCaseVersion));
  if (key == "mode") return parse_mode(value).transform([&](Mode mode) { input.mode = mode; });
  if (key == "target") return parse_target(value).transform([&](const Target& target) { input.target = target; });
  if (key == "passes") input.passes = value;
  if (key != "seed") return {};
  const std::optional<uint64_t> seed = parse_scalar(kI64, value);
  if (!seed) return fail(cat("the seed is a number, not '", value, "'"));
  input.seed = *seed;
  return {};
}

// Reads the comments that stand before the shader.
Result<> read_header(Case& input, std::string_view text, std::string_view file_name) {
  for (int number = 1; !text.empty(); ++number) {
    const size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
    const std::string_view line = trim(text.substr(0, end));
    text.remove_prefix(end);
    if (line.starts_with("lockstep")) break;
    const size_t colon = line.find(':');
    if (!line.starts_with(';') || colon == std::string_view::npos) continue;
    const Result<> read = read_setting(input, trim(line.substr(1, colon - 1)), trim(line.substr(colon + 1)));
    if (!read) return fail(cat(file_name, ':', number, ": ", read.error().message));
  }
  return {};
}

}  // namespace

Result<Mode> parse_mode(std::string_view name) {
  const auto* found = std::ranges::find(kModeNames, name);
  if (found == kModeNames.end()) return fail(cat("unknown fuzzing mode '", name, "'", suggestion(name, kModeNames)));
  return static_cast<Mode>(found - kModeNames.begin());
}

Case Case::clone() const {
  return {mode, passes,         target,
          seed, shader.clone(), twin.transform([](const Shader& other) { return other.clone(); })};
}

Result<Case> parse_case(std::string_view text, std::string_view file_name) {
  Case input;
  if (const Result<> header = read_header(input, text, file_name); !header) return std::unexpected(header.error());
  const size_t end = text.find(kTwinLine);
  Result<Shader> shader = parse_shader(text.substr(0, end), file_name);
  if (!shader) return std::unexpected(shader.error());
  input.shader = std::move(*shader);
  if (end != std::string_view::npos) {
    Result<Shader> twin = parse_shader(text.substr(end + kTwinLine.size()), cat(file_name, " (twin)"));
    if (!twin) return std::unexpected(twin.error());
    input.twin = std::move(*twin);
  }
  return input;
}

std::string print_case(const Case& input) {
  std::string text = cat("; case: ", kCaseVersion, '\n');
  if (input.mode) text += cat("; mode: ", to_string(*input.mode), '\n');
  if (!input.passes.empty()) text += cat("; passes: ", input.passes, '\n');
  if (input.target != Target()) text += cat("; target: ", to_string(input.target), '\n');
  text += cat("; seed: ", input.seed, '\n', print_shader(input.shader));
  return input.twin ? cat(text, kTwinLine, print_shader(*input.twin)) : text;
}

Result<spirv::Words> module_of(const Case& input) {
  return spirv::export_module(input.shader, {.like_front_end = input.seed % 2 == 1});
}

}  // namespace lockstep::fuzz
