#include "ir/io/io.h"

#include <algorithm>

#include "ir/spirv/export.h"
#include "ir/spirv/glsl.h"
#include "ir/spirv/import.h"
#include "ir/text/text.h"
#include "support/files.h"
#include "support/strings.h"
#include "support/unicode.h"

namespace lockstep {
namespace {

enum class Form : uint8_t { kUnknown, kText, kBinary, kAssembly, kGlsl };

// In lower case, with its dot.
std::string extension_of(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  if (dot == std::string_view::npos || path[dot] == '/') return "";
  std::string extension(path.substr(dot));
  for (char& letter : extension) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return extension;
}

// From "x.frag" or "x.frag.glsl".
std::optional<Stage> stage_of(std::string_view path) {
  const std::string extension = extension_of(path);
  if (extension == ".glsl") return stage_of(path.substr(0, path.size() - extension.size()));
  if (extension == ".vert") return Stage::kVertex;
  if (extension == ".frag") return Stage::kFragment;
  if (extension == ".comp") return Stage::kCompute;
  return std::nullopt;
}

Form form_of(std::string_view path) {
  const std::string extension = extension_of(path);
  if (extension == ".ssa") return Form::kText;
  if (extension == ".spv") return Form::kBinary;
  if (extension == ".spvasm") return Form::kAssembly;
  return extension == ".glsl" || stage_of(path) ? Form::kGlsl : Form::kUnknown;
}

Result<spirv::Words> compile(std::string_view text, const std::string& path, const LoadOptions& options) {
  const std::optional<Stage> stage = options.stage ? options.stage : stage_of(path);
  if (!stage) return fail(cat(path, ": its stage is not known; give --stage, or name it .vert, .frag or .comp"));
  return spirv::compile_glsl(text, *stage, path);
}

// A pipe has no telling name, so there the content decides.
Result<Form> guess_form(std::string_view bytes, const std::string& path, const LoadOptions& options) {
  constexpr std::string_view kOtherStages[] = {".geom", ".tesc",  ".tese",  ".mesh",  ".task", ".rgen",
                                               ".rint", ".rahit", ".rchit", ".rmiss", ".rcall"};
  if (spirv::from_bytes(bytes, path)) return Form::kBinary;
  if (options.stage) return Form::kGlsl;
  if (std::ranges::contains(kOtherStages, extension_of(path)))
    return unsupported(cat("the stage of ", extension_of(path), " files"));
  if (path.starts_with("/dev/") || path.starts_with("/proc/")) return Form::kText;
  return fail(cat(path, ": unknown kind of file; use .ssa, .spv, .spvasm, .vert, .frag, .comp or .glsl"));
}

struct Source {
  Form form;
  std::string content;
};

Result<Source> read_source(const std::string& path, const LoadOptions& options) {
  const Result<std::string> bytes = read_file(path);
  if (!bytes) return std::unexpected(bytes.error());
  const Result<Form> form = form_of(path) != Form::kUnknown ? form_of(path) : guess_form(*bytes, path, options);
  if (!form) return std::unexpected(form.error());
  if (*form != Form::kBinary && spirv::from_bytes(*bytes, path))
    return fail(cat(path, ": is SPIR-V, which its name does not say; name it .spv"));
  return Source{*form, *form == Form::kBinary ? *bytes : decode_text(*bytes)};
}

Result<spirv::Words> to_spirv(const Source& source, const std::string& path, const LoadOptions& options) {
  if (source.form == Form::kBinary) return spirv::from_bytes(source.content, path);
  if (source.form == Form::kAssembly) return spirv::assemble(source.content, path);
  if (source.form == Form::kGlsl) return compile(source.content, path, options);
  return parse_shader(source.content, path).and_then([](const Shader& shader) { return spirv::export_module(shader); });
}

}  // namespace

bool is_shader_path(std::string_view path) { return form_of(path) != Form::kUnknown; }

Result<spirv::Words> load_spirv(const std::string& path, const LoadOptions& options) {
  return read_source(path, options).and_then([&](const Source& source) { return to_spirv(source, path, options); });
}

Result<Shader> load_shader(const std::string& path, const LoadOptions& options) {
  const Result<Source> source = read_source(path, options);
  if (!source) return std::unexpected(source.error());
  if (source->form == Form::kText) return parse_shader(source->content, path);
  return to_spirv(*source, path, options).and_then([&](const spirv::Words& words) {
    spirv::ImportOptions how{path, options.entry, options.stage};
    how.specialisation = options.specialisation;
    if (source->form == Form::kAssembly) how.lines = spirv::instruction_lines(source->content);
    return spirv::import_module(words, how);
  });
}

Result<Shader> load_specialised(const std::string& path, const std::string& partner, LoadOptions& options,
                                std::vector<Assumptions::Pin>& pins) {
  Result<Shader> shader = load_shader(path, options);
  if (!shader || form_of(path) == Form::kText || form_of(partner) == Form::kText) return shader;
  options.specialisation = specialise(*shader, pins);
  return options.specialisation.empty() ? std::move(shader) : load_shader(path, options);
}

Result<> save_shader(const Shader& shader, const std::string& path) {
  const Form form = path.starts_with("/dev/") && form_of(path) == Form::kUnknown ? Form::kText : form_of(path);
  if (form == Form::kText) return write_file_atomically(path, print_shader(shader));
  if (form != Form::kBinary && form != Form::kAssembly) {
    return fail(cat(path, ": cannot write this kind of file; use .ssa, .spv or .spvasm"));
  }
  const Result<spirv::Words> words = spirv::export_module(shader);
  if (!words) return std::unexpected(words.error());
  if (form == Form::kBinary) return write_file_atomically(path, spirv::to_bytes(*words));
  return spirv::disassemble(*words).and_then(
      [&](const std::string& text) { return write_file_atomically(path, text); });
}

}  // namespace lockstep
