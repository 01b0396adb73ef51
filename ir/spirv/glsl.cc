#include "ir/spirv/glsl.h"

#include <deque>

#include "ir/spirv/glsl_limits.h"
#include "support/files.h"
#include "support/lazy_library.h"
#include "support/strings.h"

LOCKSTEP_BEGIN_LAZY_LIBRARY
#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>
#include <glslang/build_info.h>
LOCKSTEP_END_LAZY_LIBRARY

namespace lockstep::spirv {
namespace {

// Finds a file beside the one that includes it.
class Includer : public glslang::TShader::Includer {
 public:
  IncludeResult* includeLocal(const char* header, const char* includer, size_t depth) override {
    constexpr size_t kMaxDepth = 64;
    const std::string_view from = includer;
    const std::string path = header[0] == '/' ? header : cat(from.substr(0, from.rfind('/') + 1), header);
    Result<std::string> text = read_text_file(path);
    if (!text || depth > kMaxDepth) return nullptr;
    const std::string& kept = texts_.emplace_back(std::move(*text));
    return &results_.emplace_back(path, kept.data(), kept.size(), nullptr);
  }
  void releaseInclude(IncludeResult* /*result*/) override {}

 private:
  std::deque<std::string> texts_;
  std::deque<IncludeResult> results_;
};

EShLanguage language_of(Stage stage) {
  if (stage == Stage::kVertex) return EShLangVertex;
  return stage == Stage::kFragment ? EShLangFragment : EShLangCompute;
}

// glslang's errors, each starting with the file, without its closing remarks.
std::unexpected<Error> errors_in(std::string_view log, const std::string& path) {
  constexpr std::string_view kPrefix = "ERROR: ";
  std::vector<std::string> lines;
  for (std::string_view line : split(log, '\n')) {
    if (!line.starts_with(kPrefix) || line.contains("compilation terminated") || line.contains("No code generated")) {
      continue;
    }
    line = trim(line.substr(kPrefix.size()));
    lines.push_back(line.starts_with(path) ? std::string(line) : cat(path, ": ", line));
  }
  return fail(lines.empty() ? cat(path, ": ", trim(log)) : join(lines, "\n"));
}

}  // namespace

Result<Words> compile_glsl(std::string_view source, Stage stage, const std::string& path) {
  [[maybe_unused]] static const bool kStarted = [] {
    for (const char* library : {"libglslang", "libglslang-default-resource-limits"})
      load_library(cat(library, ".so.", GLSLANG_VERSION_MAJOR).c_str());
    return glslang::InitializeProcess();
  }();
  constexpr int kDefaultVersion = 450;
  constexpr auto kMessages = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules | EShMsgDisplayErrorColumn);
  const EShLanguage language = language_of(stage);
  const char* text = source.data();
  const char* name = path.c_str();
  const int length = static_cast<int>(source.size());

  const auto set_up = [&](glslang::TShader& shader) {
    shader.setStringsWithLengthsAndNames(&text, &length, &name, 1);
    shader.setSourceFile(name);
    shader.setEnvInput(glslang::EShSourceGlsl, language, glslang::EShClientVulkan, 100);
    shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_1);
    shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_3);
  };
  Includer includer;
  {
    glslang::TShader expander(language);
    set_up(expander);
    std::string expanded;
    // If this fails, so does parsing, with the same message.
    expander.preprocess(GetDefaultResources(), kDefaultVersion, ENoProfile, false, false, kMessages, &expanded,
                        includer);
    if (const Result<> fits = check_glsl_limits(expanded, path); !fits) return std::unexpected(fits.error());
  }
  glslang::TShader shader(language);
  set_up(shader);
  if (!shader.parse(GetDefaultResources(), kDefaultVersion, false, kMessages, includer)) {
    return errors_in(shader.getInfoLog(), path);
  }
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(kMessages)) return errors_in(program.getInfoLog(), path);

  Words words;
  glslang::SpvOptions options{.generateDebugInfo = true};
  glslang::GlslangToSpv(*program.getIntermediate(language), words, &options);
  return words;
}

}  // namespace lockstep::spirv
