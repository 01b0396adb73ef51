#include "app/cli/outputs.h"

#include <algorithm>
#include <string>

#include "ir/io/io.h"
#include "support/files.h"
#include "support/strings.h"

namespace lockstep::cli {
namespace {

// Empty if it names no file.
std::string file_of(const Argument& argument) {
  if (argument.kind == "NAME=FILE") return argument.value.substr(argument.value.find('=') + 1);
  const bool is_file =
      argument.is_positional() || argument.kind == "FILE" || argument.kind == "PATH" || argument.kind == "OUT";
  return is_file ? argument.value : "";
}

std::string_view name_of(const Argument& argument) { return split(argument.option, ',')[0]; }

Result<> check_output(const Argument& output, std::span<const Argument> arguments) {
  const std::string& path = output.value;
  for (const Argument& other : arguments) {
    if (&other != &output && !file_of(other).empty() && would_replace(path, file_of(other)))
      return fail(cat(name_of(output), ": ", path, " is also given as ", name_of(other), ", and would be overwritten"));
  }
  // Shaders are also found in folders, and included by others. A report never has a reason to take the place of one.
  if (!output.option.contains("--output") && is_shader_path(real_path(path)) && is_regular_file(path) &&
      would_replace(path, path))
    return fail(cat(name_of(output), ": ", path, " is a shader, and would be overwritten"));
  const auto is_to_be_made = [&](const Argument& other) {
    return other.kind == "DIR" && !is_directory(real_path(path + "/..")) && is_below(path, other.value);
  };
  return std::ranges::any_of(arguments, is_to_be_made) ? Result<>() : require_writable(path);
}

}  // namespace

Result<> check_outputs(std::span<const Argument> arguments) {
  for (const Argument& each : arguments) {
    const bool is_stdout = each.value == "-" && each.option.contains("--output");
    if (Result<> fine = each.kind == "OUT" && !is_stdout ? check_output(each, arguments) : Result<>(); !fine)
      return fine;
  }
  return {};
}

}  // namespace lockstep::cli
