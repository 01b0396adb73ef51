// The interface of each stage. Inputs come from one buffer. Results go to outputs where the stage has plain ones, and
// otherwise to a row of a buffer for each lane, which the macro ID names.
#include <algorithm>
#include <array>

#include "fuzz/programs/glsl/generate.h"
#include "fuzz/programs/glsl/writer.h"
#include "support/strings.h"

namespace lockstep::fuzz::glsl {
namespace {

struct StageText {
  std::string_view id;
  std::string_view declarations;
  std::string_view variable;  // An ivec4 that is the stage's own.
  std::string_view ending;
};

constexpr std::string_view kLocalIndex = "gl_LocalInvocationIndex";
constexpr std::string_view kLaunch = "gl_LaunchIDEXT.x";
constexpr std::string_view kIncoming = "layout(location = 0) rayPayloadInEXT ivec4 payload;\n";

// In the order of Stage.
constexpr auto kStages = std::to_array<StageText>({
    {kLocalIndex, "", "", ""},
    {"uint(gl_VertexIndex)", "", "", "gl_Position = o2;"},
    {"(uint(gl_FragCoord.x) + (2u * uint(gl_FragCoord.y)))", "", "", ""},
    {"uint(gl_InvocationID)", "layout(vertices = 4) out;\n", "", "gl_out[gl_InvocationID].gl_Position = row[ID].o2;"},
    {"uint(gl_PrimitiveID)", "layout(triangles) in;\n", "", "gl_Position = (o2 * gl_TessCoord.x);"},
    {"uint(gl_PrimitiveIDIn)", "layout(points) in;\nlayout(points, max_vertices = 1) out;\n", "", "EmitVertex();"},
    {kLocalIndex, "", "", "EmitMeshTasksEXT(1u, 1u, 1u);"},
    {kLocalIndex, "layout(points, max_vertices = 1, max_primitives = 1) out;\n", "", ""},
    {kLaunch, "layout(location = 0) callableDataEXT ivec4 payload;\n", "payload", "executeCallableEXT(su[0], 0);"},
    {kLaunch, "hitAttributeEXT ivec4 payload;\n", "payload", "reportIntersectionEXT(sf[0], 0u);"},
    {kLaunch, kIncoming, "payload", ""},
    {kLaunch, kIncoming, "payload", ""},
    {kLaunch, kIncoming, "payload", ""},
    {kLaunch, "layout(location = 0) callableDataInEXT ivec4 payload;\n", "payload", ""},
});

constexpr std::string_view kDefine = "#define ID ";
constexpr std::string_view kRowFields = "  ivec4 o0;\n  ivec4 o1;\n  vec4 o2;\n";
constexpr std::string_view kRows = "layout(binding = 1) buffer Rows {\n  Row row[];\n};\n";
constexpr auto kOutputs = std::to_array<std::string_view>(
    {"layout(location = 0) out ivec4 o0;", "layout(location = 1) out ivec4 o1;", "layout(location = 2) out vec4 o2;"});

const StageText& text_of(Stage stage) { return kStages[static_cast<size_t>(stage)]; }

}  // namespace

bool Writer::has_rows() const {
  return text_of(style.stage).id == kLocalIndex || style.stage == Stage::kTessControl || is_ray_tracing(style.stage);
}

std::string Writer::sink(bool is_float) {
  return cat(has_rows() ? "row[ID]." : "", 'o', is_float ? 2 : random.below(2), '.', "xyzw"[random.below(4)]);
}

void Writer::declare_interface() {
  const StageText& stage = text_of(style.stage);
  append(declarations, kDefine, stage.id, '\n', stage.declarations);
  if (stage.id == kLocalIndex) append(declarations, "layout(local_size_x = ", style.lanes, ") in;\n");
  append(declarations, "layout(binding = 0) ", chance(75) ? "readonly buffer" : "uniform",
         " Inputs {\n  int si[8];\n  uint su[8];\n  float sf[8];\n};\n");
  if (style.descriptors != 0) {
    declarations +=
        "layout(binding = 2) uniform sampler2D images[4];\n"
        "layout(binding = 3) readonly buffer Table {\n  int entry[4];\n} tables[4];\n";
  }
  if (style.stage == Stage::kCompute && style.has(write_effect))
    append(declarations, "shared int slots[", style.lanes, "];\n");
  if (chance(8)) {
    append(declarations, "layout(constant_id = 0) const int special = ", integer_literal(kInt, integer_bits(32)),
           ";\n");
    scope.push_back({"special", Data::of(kInt), false});
  }
  if (!has_rows()) {
    for (const std::string_view output : kOutputs) append(declarations, output, '\n');
    return;
  }
  std::string stored;
  if (chance(25)) {
    const Data data = chance(50) ? data_type(false) : array_type();
    if (!data.holds(kBoolean)) stored = cat("  ", spell(scope.emplace_back("row[ID].data", data).data), " data;\n");
  }
  append(declarations, "struct Row {\n", kRowFields, stored, "};\n", kRows);
}

void Writer::begin_main() {
  if (!has_rows()) {
    for (const char* start : {"o0 = ivec4(0);", "o1 = ivec4(0);", "o2 = vec4(0.0);"}) line(start);
  }
  const std::string name(text_of(style.stage).variable);
  if (name.empty()) return;
  if (!text_of(style.stage).ending.empty()) line(cat(name, " = ", input(kInt.times(4), false), ';'));
  scope.push_back({name, Data::of(kInt.times(4))});
}

void Writer::end_main() {
  if (const std::string_view ending = text_of(style.stage).ending; !ending.empty()) line(ending);
}

Program as_compute(const Program& program) {
  const StageText& stage = text_of(*program.stage);
  const std::vector<std::string_view> own = split(stage.declarations, '\n');
  std::string text;
  bool lacks_rows = !program.text.contains("Row row[];");
  for (const std::string_view line : split(program.text, '\n')) {
    if (line.starts_with(kDefine)) continue;
    const bool is_output = std::ranges::contains(kOutputs, line);
    if (is_output && std::exchange(lacks_rows, false)) append(text, "struct Row {\n", kRowFields, "};\n", kRows);
    if (is_output || std::ranges::contains(own, line) || trim(line) == stage.ending) continue;
    append(text, line, '\n');
    if (line.starts_with("#version")) append(text, kDefine, kLocalIndex, '\n');
  }
  for (const char* name : {"o0", "o1", "o2"}) {
    for (const char* before : {"(", "  ", "= "})
      text = replace_all(text, cat(before, name), cat(before, "row[ID].", name));
  }
  return {Stage::kCompute, text};
}

}  // namespace lockstep::fuzz::glsl
