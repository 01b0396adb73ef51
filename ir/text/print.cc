// Writes the declarations of a shader. Whatever the parser would infer is left out, except result types.
#include <algorithm>

#include "ir/text/print_body.h"
#include "ir/text/syntax.h"
#include "ir/text/text.h"
#include "support/strings.h"

namespace lockstep {
namespace {

using namespace text;
using Shape = DataType::Shape;

void append_attributes(std::string& out, std::span<const Attribute> attributes) {
  for (const auto& [name, value] : attributes)
    append(out, " #", word_or_quoted(name), value.empty() ? "" : cat('=', text::quoted(value)));
}

// `usual` is the same type in the default layout.
void append_type(std::string& out, const DataType& type, const DataType& usual) {
  if (type.shape == Shape::kStruct) {
    const bool moved = !std::ranges::equal(type.parts, usual.parts, {}, &DataType::offset, &DataType::offset);
    out += '{';
    for (size_t i = 0; i < type.parts.size(); ++i) {
      const DataType& field = type.parts[i];
      append(out, i == 0 ? " " : ", ", word_or_quoted(field.name), ": ");
      append_type(out, field, usual.parts[i]);
      if (moved) append(out, " offset=", field.offset);
      append_option(out, field.precision);
      append_attributes(out, field.attributes);
    }
    out += " }";
    return;
  }
  if (type.shape == Shape::kValue) {
    std::string word = to_string(type.value);
    if (type.is_unsigned && type.value.is_int()) word[0] = 'u';
    out += word;
    if (type.value.is_void()) return;
  } else {
    if (type.shape == Shape::kMatrix) {
      out += "matrix[";
    } else {
      out += type.stride == kDescriptorStride                                ? "descriptors["
             : usual.stride == kVertexStride && type.stride == kVertexStride ? "vertices["
                                                                             : "[";
    }
    append_type(out, type.parts[0], usual.parts[0]);
    if (type.length != 0) append(out, ", ", type.length);
    out += ']';
  }
  if (type.stride != usual.stride) append(out, " stride=", type.stride);
}

void append_variable(std::string& out, const Variable& variable, const Globals& globals) {
  append(out, kStorageWords[static_cast<size_t>(variable.storage)], " @", globals[variable]);
  if (variable.type.shape != Shape::kValue || !variable.type.value.is_void()) {
    DataType usual = variable.type;
    lay_out(usual, variable.storage);
    append_type(out += ": ", variable.type, usual);
  }
  if (!variable.builtin.empty()) append(out, " builtin=", word_or_quoted(variable.builtin));
  for (const auto& [word, member] : kVariableNumbers) {
    const bool identifies = member == &Variable::location ? has_location(variable)
                                                          : member != &Variable::component && has_binding(variable);
    if (identifies || variable.*member != 0) append(out, ' ', word, '=', variable.*member);
  }
  if (variable.storage == Storage::kSpec)
    append(out, " default=", print_scalar(variable.type.value, variable.default_value));
  if (variable.storage == Storage::kTexture || variable.storage == Storage::kImage)
    append(out, " dim=", kDimensionWords[static_cast<size_t>(variable.dimension)]);
  for (const auto& [word, member] : kVariableSwitches) {
    if (variable.*member) append_option(out, word);
  }
  append_option(out, variable.precision);
  out += globals.true_name(variable);
  append_attributes(out, variable.attributes);
  out += '\n';
}

void append_info(std::string& out, const ShaderInfo& shader, const PrintOptions& options) {
  std::string line;
  if (shader.stage != Stage::kCompute) append_option(line, kStageWords[static_cast<size_t>(shader.stage)]);
  if (const auto& size = shader.workgroup_size; size != ShaderInfo().workgroup_size)
    append(line, " workgroup=(", size[0], ", ", size[1], ", ", size[2], ')');
  for (const auto& [word, member] : kShaderSwitches) {
    if (shader.*member) append_option(line, word);
  }
  if (options.locations) append(line, " source=", text::quoted(shader.source_name));
  append_attributes(line, shader.attributes);
  if (!line.empty()) append(out, "shader", line, '\n');
}

}  // namespace

std::string print_shader(const Shader& shader, const PrintOptions& options) {
  constexpr size_t kBytesPerLine = 40;
  const Globals globals(shader);
  std::string out;
  out.reserve(kBytesPerLine * (shader.entry().id_bound() + shader.variables().size()));
  append(out, "lockstep ", kTextVersion, '\n');
  append_info(out, shader, options);
  for (const auto& variable : shader.variables()) append_variable(out, *variable, globals);
  for (const auto& function : shader.functions()) {
    out += function.get() == &shader.entry() && function->name != "main" ? "\nentry " : "\n";
    append_function(out, *function, globals, options);
  }
  return out;
}

}  // namespace lockstep
