#include "ir/io/io.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "ir/attributes.h"
#include "ir/io/forms.h"
#include "ir/nir/import.h"
#include "ir/nir/syntax.h"
#include "ir/semantics/specialise.h"
#include "ir/source/compile.h"
#include "ir/spirv/export.h"
#include "ir/spirv/import.h"
#include "ir/text/text.h"
#include "support/files.h"
#include "support/strings.h"
#include "support/unicode.h"

namespace lockstep {
namespace {

// A pipe has no telling name, so there the content decides.
Result<Form> guess_form(std::string_view bytes, const std::string& path, const LoadOptions& options) {
  if (spirv::from_bytes(bytes, path)) return Form::kBinary;
  if (bytes.starts_with(nir::kFirstWords)) return Form::kNir;
  if (options.stage) return Form::kGlsl;
  if (path.starts_with("/dev/") || path.starts_with("/proc/")) return Form::kText;
  return fail(cat(
      path,
      ": unknown kind of file; use .ssa, .spv, .spvasm, .nir, .glsl, .hlsl, or a stage such as .vert, .frag or .comp"));
}

// A device or a FIFO gets text, unless its name asks for more.
Form form_to_save(const std::string& path) {
  std::error_code ignored;
  const bool is_stream =
      path.starts_with("/dev/") || path.starts_with("/proc/") || std::filesystem::is_fifo(path, ignored);
  return is_stream && form_of(path) == Form::kUnknown ? Form::kText : form_of(path);
}

struct File {
  Form form;
  std::string content;
};

Result<File> read_shader_file(const std::string& path, const LoadOptions& options) {
  const Result<std::string> bytes = options.bytes.contains(path) ? options.bytes.at(path) : read_file(path);
  if (!bytes) return std::unexpected(bytes.error());
  const Result<Form> form = form_of(path) != Form::kUnknown ? form_of(path) : guess_form(*bytes, path, options);
  if (!form) return std::unexpected(form.error());
  if (*form != Form::kBinary && spirv::from_bytes(*bytes, path))
    return fail(cat(path, ": is SPIR-V, which its name does not say; name it .spv"));
  return File{*form, *form == Form::kBinary ? *bytes : decode_text(*bytes)};
}

Result<source::Source> as_source(const File& file, const std::string& path, const LoadOptions& options) {
  const std::optional<Stage> stage = options.stage ? options.stage : stage_of(path);
  if (!stage) {
    return fail(cat(path, ": its stage is not known; give --stage, or name it .vert, .frag, .comp or the like"));
  }
  // Models are named .mesh and .geom too.
  if (std::string_view(file.content).substr(0, file.content.find_last_not_of('\0') + 1).contains('\0'))
    return fail(cat(path, ": is not text, so it is no shader's source"));
  return source::Source{path, file.content, *stage, file.form == Form::kHlsl, options.entry};
}

// Together with any other print that the options hold, so that the two have one layout.
Result<Shader> read_nir(const File& file, const std::string& path, const LoadOptions& options) {
  std::map<std::string, std::string> texts = {{path, file.content}};
  for (const auto& [other, bytes] : options.bytes) {
    if (form_of(other) == Form::kNir) texts.emplace(other, decode_text(bytes));
  }
  std::vector<nir::Print> prints;
  for (const auto& [name, text] : texts) {
    Result<nir::Print> print = nir::parse_print(text, name);
    if (!print) return std::unexpected(print.error());
    prints.push_back(std::move(*print));
  }
  return nir::import_prints(prints).transform([&](std::vector<nir::Imported> all) {
    return std::move(all[std::distance(texts.begin(), texts.find(path))].shader);
  });
}

Result<spirv::Words> to_spirv(const File& file, const std::string& path, const LoadOptions& options) {
  if (file.form == Form::kBinary) return spirv::from_bytes(file.content, path);
  if (file.form == Form::kAssembly) return spirv::assemble(file.content, path);
  if (options.compiled.contains(path)) return options.compiled.at(path);
  if (is_source(file.form))
    return as_source(file, path, options).and_then([&](const auto& own) {
      return source::compile(own, options.source);
    });
  return (file.form == Form::kNir ? read_nir(file, path, options) : parse_shader(file.content, path))
      .and_then([](const Shader& shader) { return spirv::export_module(shader); });
}

// An .ssa file states its stage. Scripts give it one of the first three all the same, so only the others must agree.
Result<Shader> parse_text(const File& file, const std::string& path, const LoadOptions& options) {
  Result<Shader> shader = parse_shader(file.content, path);
  if (shader && options.stage > Stage::kFragment && options.stage != shader->stage)
    return fail(cat(path, ": its stage is not the one that --stage gives"));
  return shader;
}

// Fills options.compiled. A file that is wrong is left for load_shader() to report.
void compile_together(const std::array<std::string, 2>& paths, LoadOptions& options) {
  std::vector<File> files;
  for (const std::string& path : paths) {
    // A pipe can be read only once.
    if (!options.bytes.contains(path)) {
      if (Result<std::string> bytes = read_file(path)) options.bytes[path] = std::move(*bytes);
    }
    if (Result<File> file = read_shader_file(path, options)) files.push_back(std::move(*file));
  }
  if (files.size() < 2 || paths[0] == paths[1]) return;
  const size_t own = is_source(files[0].form) ? 0 : 1;
  const size_t other = 1 - own;
  if (!is_source(files[own].form)) return;
  const Result<source::Source> source = as_source(files[own], paths[own], options);
  if (!source) return;
  if (!is_source(files[other].form)) {
    const Result<spirv::Words> module = to_spirv(files[other], paths[other], options);
    if (module && spirv::validate_module(*module, paths[other]))
      options.compiled.insert_or_assign(paths[own], source::compile(*source, options.source, *module));
  } else if (const Result<source::Source> second = as_source(files[other], paths[other], options)) {
    std::array<Result<spirv::Words>, 2> modules = source::compile_alike(*source, *second, options.source);
    for (size_t i = 0; i < modules.size(); ++i) options.compiled.insert_or_assign(paths[i], std::move(modules[i]));
  }
}

}  // namespace

bool is_shader_path(std::string_view path) { return form_of(path) != Form::kUnknown; }

Result<spirv::Words> load_spirv(const std::string& path, const LoadOptions& options) {
  return read_shader_file(path, options).and_then([&](const File& file) { return to_spirv(file, path, options); });
}

Result<Shader> load_shader(const std::string& path, const LoadOptions& options) {
  const Result<File> file = read_shader_file(path, options);
  if (!file) return std::unexpected(file.error());
  if (file->form == Form::kNir) return read_nir(*file, path, options);
  if (file->form == Form::kText) return parse_text(*file, path, options);
  return to_spirv(*file, path, options).and_then([&](const spirv::Words& words) {
    spirv::ImportOptions how{path, options.entry, options.stage};
    how.specialisation = options.specialisation;
    how.is_for_export = options.is_for_export;
    if (file->form == Form::kAssembly) how.lines = spirv::instruction_lines(file->content);
    return spirv::import_module(words, how);
  });
}

Result<Shader> load_specialised(const std::string& path, const std::string& partner, LoadOptions& options,
                                std::vector<Assumptions::Pin>& pins) {
  compile_together({path, partner}, options);
  Result<Shader> shader = load_shader(path, options);
  if (!shader || form_of(path) == Form::kText || form_of(partner) == Form::kText) return shader;
  options.specialisation = specialise(*shader, pins);
  return options.specialisation.empty() ? std::move(shader) : load_shader(path, options);
}

void match_copies(const std::string& path, Shader& before, const Shader& after, LoadOptions& options) {
  if (!has_attribute(before.attributes, kUnrolledAttribute) || has_attribute(after.attributes, kUnrolledAttribute))
    return;
  const auto loops = [](const Shader& shader) {
    return std::ranges::count(shader.entry().instructions(), Op::kLoop, &Instr::op);
  };
  LoadOptions in_loops = options;
  in_loops.is_for_export = true;
  Result<Shader> other = load_shader(path, in_loops);
  if (!other || loops(*other) > loops(after)) return;
  before = std::move(*other);
  options = std::move(in_loops);
}

Result<> require_savable(const std::string& path) {
  const Form form = form_to_save(path);
  if (form == Form::kText || form == Form::kBinary || form == Form::kAssembly) return {};
  return fail(cat(path, ": cannot write this kind of file; use .ssa, .spv or .spvasm"));
}

Result<> save_shader(const Shader& shader, const std::string& path) {
  if (Result<> known = require_savable(path); !known) return known;
  const Form form = form_to_save(path);
  if (form == Form::kText) return write_file_atomically(path, print_shader(shader));
  const Result<spirv::Words> words = spirv::export_module(shader);
  if (!words) return std::unexpected(words.error());
  if (form == Form::kBinary) return write_file_atomically(path, spirv::to_bytes(*words));
  return spirv::disassemble(*words).and_then(
      [&](const std::string& text) { return write_file_atomically(path, text); });
}

}  // namespace lockstep
