#include "fuzz/case.h"

#include <algorithm>

#include "ir/spirv/export.h"
#include "ir/text/scalar.h"
#include "ir/text/text.h"
#include "support/shell.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

constexpr std::string_view kTwinLine = "\n; twin\n";

Result<> read_setting(Case& input, std::string_view key, std::string_view value) {
  if ((key == "case" || key == "program") && parse_scalar(kI64, value).value_or(0) > kCaseVersion)
    return fail(cat("this case has format version ", value, ", but this Lockstep reads up to ", kCaseVersion));
  if (key == "mode") return parse_mode(value).transform([&](Mode mode) { input.mode = mode; });
  if (key == "target") return parse_target(value).transform([&](const Target& target) { input.target = target; });
  if (key == "passes") input.passes = value;
  if (key == "flags" && !value.empty())
    return split_command(value).transform([&](auto flags) { input.flags = std::move(flags); });
  if (key != "seed") return {};
  const std::optional<uint64_t> seed = parse_scalar(kI64, value);
  if (!seed) return fail(cat("the seed is a number, not '", value, "'"));
  input.seed = *seed;
  return {};
}

// Reads the comments that stand before the shader.
Result<> read_header(Case& input, std::string_view text, std::string_view file_name) {
  bool is_program = false;
  for (int number = 1; !text.empty() && !input.program; ++number) {
    const size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
    const std::string_view line = trim(text.substr(0, end));
    text.remove_prefix(end);
    if (line.starts_with("lockstep")) break;
    const size_t colon = line.find(':');
    if (!line.starts_with(';') || colon == std::string_view::npos) continue;
    const std::string_view key = trim(line.substr(1, colon - 1));
    const std::string_view value = trim(line.substr(colon + 1));
    is_program |= key == "program";
    const Result<> read = is_program && key == "form"
                              ? Program::with_extension(value, std::string(text)).transform([&](Program program) {
                                  input.program = std::move(program);
                                })
                              : read_setting(input, key, value);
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
  return {mode,  passes,         target,
          seed,  shader.clone(), twin.transform([](const Shader& other) { return other.clone(); }),
          flags, program};
}

Result<Case> parse_case(std::string_view text, std::string_view file_name) {
  Case input;
  if (const Result<> header = read_header(input, text, file_name); !header) return std::unexpected(header.error());
  if (input.program) return input;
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
  std::string text = cat(input.program ? "; program: " : "; case: ", kCaseVersion, '\n');
  if (input.mode) text += cat("; mode: ", to_string(*input.mode), '\n');
  if (!input.passes.empty()) text += cat("; passes: ", input.passes, '\n');
  if (input.target != Target()) text += cat("; target: ", to_string(input.target), '\n');
  if (!input.flags.empty()) text += cat("; flags: ", quote_command(input.flags), '\n');
  text += cat("; seed: ", input.seed, '\n');
  if (input.program) return cat(text, "; form: ", input.program->extension(), '\n', input.program->text);
  text += print_shader(input.shader);
  return input.twin ? cat(text, kTwinLine, print_shader(*input.twin)) : text;
}

Result<spirv::Words> module_of(const Case& input) {
  if (!input.program) return spirv::export_module(input.shader, {.like_front_end = input.seed % 2 == 1});
  Result<spirv::Words> words = module_of(*input.program);
  const Result<> valid = words.and_then(
      [](const spirv::Words& module) { return spirv::validate_module(module, "the program", spirv::Rules::kVulkan); });
  return valid ? std::move(words) : unsupported(valid.error().message);
}

spirv::Words empty_module() {
  return parse_case("lockstep 1\nshader open_denormals open_reconvergence\nfn main() {}\n")
      .and_then([](const Case& empty) { return module_of(empty); })
      .value();
}

}  // namespace lockstep::fuzz
