#include "app/cli/outputs.h"

#include <algorithm>
#include <array>
#include <string>

#include "ir/io/io.h"
#include "support/files.h"
#include "support/program.h"
#include "support/shell.h"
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

// A compiler or a test, a script that it is given, or the case within a finding.
bool is_read_through(const Argument& other, const std::string& path) {
  if (other.kind == "CMD") {
    std::string words = other.value;
    std::ranges::replace_if(words, [](char letter) { return std::string_view("|<>;&").contains(letter); }, ' ');
    return std::ranges::any_of(split_command(words).value_or(std::vector<std::string>()), [&](const std::string& word) {
      const std::string file = find_program(word).value_or(word);
      return is_regular_file(file) && would_replace(path, file);
    });
  }
  return !file_of(other).empty() && is_regular_file(file_of(other) + "/format") && is_regular_file(path) &&
         is_below(path, file_of(other));
}

bool is_header(std::string_view path) {
  return std::ranges::any_of(std::array{".h", ".hpp", ".inc", ".inl", ".glslh", ".hlsli", ".fxh"},
                             [&](const char* end) { return path.ends_with(end); });
}

Result<> check_output(const Argument& output, std::span<const Argument> arguments) {
  const std::string& path = output.value;
  for (const Argument& other : arguments) {
    if (&other != &output &&
        ((!file_of(other).empty() && would_replace(path, file_of(other))) || is_read_through(other, path)))
      return fail(cat(name_of(output), ": ", path, " is also given as ", name_of(other), ", and would be overwritten"));
  }
  // Shaders are also found in folders, and included by others. A report never has a reason to take the place of one.
  const bool is_source =
      is_header(real_path(path)) || (!output.option.contains("--output") && is_shader_path(real_path(path)));
  if (is_source && is_regular_file(path) && would_replace(path, path))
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
