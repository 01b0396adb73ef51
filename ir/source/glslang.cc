#include "ir/source/glslang.h"

#include <algorithm>
#include <array>
#include <deque>

#include "ir/source/includer.h"
#include "ir/source/limits.h"
#include "ir/source/module.h"
#include "ir/source/tokens.h"
#include "support/lazy_library.h"
#include "support/strings.h"

// The library is built with HLSL, which its header has to be told.
#define ENABLE_HLSL
LOCKSTEP_BEGIN_LAZY_LIBRARY
#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>
#include <glslang/build_info.h>
LOCKSTEP_END_LAZY_LIBRARY

namespace lockstep::source {
namespace {

constexpr int kDefaultVersion = 450;
constexpr std::string_view kEnableIncludes = "#extension GL_GOOGLE_include_directive : enable\n";

// In the order of Stage.
constexpr std::array kLanguages = {EShLangCompute,        EShLangVertex,    EShLangFragment, EShLangTessControl,
                                   EShLangTessEvaluation, EShLangGeometry,  EShLangTask,     EShLangMesh,
                                   EShLangRayGen,         EShLangIntersect, EShLangAnyHit,   EShLangClosestHit,
                                   EShLangMiss,           EShLangCallable};

class Includer : public glslang::TShader::Includer {
 public:
  explicit Includer(const Options& options) : path_(options.include_directories) {}

  IncludeResult* includeLocal(const char* header, const char* includer, size_t depth) override {
    return keep(path_.find_nearby(header, includer, depth));
  }
  IncludeResult* includeSystem(const char* header, const char* /*includer*/, size_t depth) override {
    return keep(path_.find_in_directories(header, depth));
  }
  void releaseInclude(IncludeResult* /*result*/) override {}

 private:
  IncludeResult* keep(std::optional<IncludePath::File> file) {
    if (!file) return nullptr;
    const std::string& kept = texts_.emplace_back(std::move(file->text));
    return &results_.emplace_back(file->path, kept.data(), kept.size(), nullptr);
  }

  IncludePath path_;
  std::deque<std::string> texts_;
  std::deque<IncludeResult> results_;
};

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
    if (line.contains("Could not process include directive")) lines.back() += "; -I DIR says where to look";
  }
  return fail(lines.empty() ? cat(path, ": ", trim(log)) : join(lines, "\n"));
}

// The extension shows in the module, so only a source that needs it gets it. glslang refuses to have both of them.
bool needs_include_extension(std::string_view text) {
  bool includes = false;
  for (const std::string_view token : tokenize(text)) {
    const std::vector<std::string_view> words = directive_words(token);
    if (token_at(words, 0) == "extension" && token_at(words, 1) == "GL_ARB_shading_language_include") return false;
    includes |= token_at(words, 0) == "include";
  }
  return includes;
}

EShLanguage start_glslang(Stage stage) {
  [[maybe_unused]] static const bool kStarted = [] {
    for (const char* library : {"libglslang", "libglslang-default-resource-limits"})
      load_library(cat(library, ".so.", GLSLANG_VERSION_MAJOR).c_str());
    return glslang::InitializeProcess();
  }();
  return kLanguages[static_cast<size_t>(stage)];
}

// A TShader serves once, and keeps pointers to all that it is given.
class Run {
 public:
  Run(const Source& source, const Options& options, std::string_view declarations = "")
      : source_(source),
        text_(source.text.data()),
        name_(source.path.c_str()),
        length_(static_cast<int>(source.text.size())),
        includer_(options),
        shader_(start_glslang(source.stage)) {
    if (!source.is_hlsl && needs_include_extension(source.text)) preamble_ = cat(kEnableIncludes, '\n');
    for (const Options::Macro& macro : options.macros) append(preamble_, "#define ", macro.name, macro.rest, '\n');
    preamble_ += declarations;
    shader_.setPreamble(preamble_.c_str());
    shader_.setStringsWithLengthsAndNames(&text_, &length_, &name_, 1);
    shader_.setSourceFile(name_);
  }

  void aim(Rules rules, Environment environment) {
    const bool is_hlsl = rules == Rules::kHlsl;
    generation_.generateDebugInfo = environment.has_lines;
    messages_ = EShMsgSpvRules | EShMsgVulkanRules;
    if (rules != Rules::kTranslated) messages_ |= EShMsgDisplayErrorColumn;
    shader_.setEnvInput(is_hlsl ? glslang::EShSourceHlsl : glslang::EShSourceGlsl, shader_.getStage(),
                        glslang::EShClientVulkan, 100);
    shader_.setEnvClient(glslang::EShClientVulkan, static_cast<glslang::EShTargetClientVersion>(
                                                       glslang::EShTargetVulkan_1_0 | environment.vulkan << 12));
    shader_.setEnvTarget(glslang::EShTargetSpv, static_cast<glslang::EShTargetLanguageVersion>(
                                                    glslang::EShTargetSpv_1_0 | environment.spirv << 8));
    if (rules == Rules::kVulkan) return;
    // Here these only stop the complaints; see find_bound().
    shader_.setAutoMapBindings(true);
    shader_.setAutoMapLocations(true);
    if (is_hlsl) {
      messages_ |= EShMsgReadHlsl | EShMsgHlslLegalization;
      shader_.setEntryPoint(entry().c_str());
      shader_.setHlslIoMapping(true);
      shader_.setEnvTargetHlslFunctionality1();  // Keeps the semantics.
    } else {
      shader_.setEnvInputVulkanRulesRelaxed();
    }
  }

  Result<std::string> preprocess(std::optional<Version> forced = std::nullopt) {
    constexpr int kFirstWithProfile = 150;
    constexpr std::array kProfiles = {ECoreProfile, ECompatibilityProfile, EEsProfile};
    const bool has_profile = forced && forced->number >= kFirstWithProfile;
    const EProfile profile = has_profile ? kProfiles[static_cast<size_t>(forced->profile)] : ENoProfile;
    if (forced) messages_ |= EShMsgRelaxedErrors;
    std::string text;
    const bool is_valid = shader_.preprocess(GetDefaultResources(), forced ? forced->number : kDefaultVersion, profile,
                                             forced.has_value(), false, messages(), &text, includer_);
    // The preamble's line is echoed, and would move all others down.
    if (preamble_.starts_with(kEnableIncludes) && text.starts_with(kEnableIncludes))
      text.erase(0, kEnableIncludes.size());
    if (const Result<> fits = check_limits(text, source_.path); !fits) return std::unexpected(fits.error());
    if (!is_valid) return errors_in(shader_.getInfoLog(), source_.path);
    return text;
  }

  Result<Compiled> compile(Rules rules) {
    if (!shader_.parse(GetDefaultResources(), kDefaultVersion, false, messages(), includer_))
      return errors_in(shader_.getInfoLog(), source_.path);
    glslang::TProgram program;
    program.addShader(&shader_);
    if (!program.link(messages())) return errors_in(program.getInfoLog(), source_.path);
    // In HLSL that is a warning, and leaves a shader that does nothing.
    if (std::string_view(program.getInfoLog()).contains("Entry point not found"))
      return fail(cat(source_.path, ": it has no function '", entry(), "'; --entry names the one to start from"));

    Compiled compiled{generate(program), {}};
    if (rules == Rules::kHlsl &&
        (Module(compiled.words).copies_resources() || !spirv::validate_module(compiled.words, source_.path))) {
      // HLSL keeps textures in structs and variables, which Vulkan forbids: glslang has to optimise them away.
      generation_.disableOptimizer = false;
      compiled.words = generate(program);
    }
    if (rules == Rules::kVulkan) return compiled;
    return find_bound(program, compiled).transform([&] { return std::move(compiled); });
  }

 private:
  EShMessages messages() const { return static_cast<EShMessages>(messages_); }
  std::string entry() const { return source_.entry.empty() ? "main" : source_.entry; }

  spirv::Words generate(const glslang::TProgram& program) {
    spirv::Words words;
    glslang::GlslangToSpv(*program.getIntermediate(shader_.getStage()), words, &generation_);
    return words;
  }

  // glslang writes binding 0 where there is none, and the headers of its syntax tree are not public. But it can shift
  // the bindings that were given, by an amount for each kind. So a second module shows which they are, and their kinds.
  Result<> find_bound(glslang::TProgram& program, Compiled& compiled) {
    using enum BindingKind;
    constexpr std::pair<glslang::TResourceType, BindingKind> kKinds[] = {
        {glslang::EResUbo, kUniformBlock}, {glslang::EResTexture, kTexture}, {glslang::EResSampler, kTexture},
        {glslang::EResImage, kImage},      {glslang::EResSsbo, kBuffer},     {glslang::EResCombinedSampler, kTexture},
        {glslang::EResUav, kBuffer},       {glslang::EResAs, kOther},        {glslang::EResTensor, kOther}};
    static_assert(std::size(kKinds) == glslang::EResCount);
    shader_.setAutoMapBindings(false);
    shader_.setAutoMapLocations(false);
    for (const auto& [resource, kind] : kKinds) shader_.setShiftBinding(resource, static_cast<unsigned>(kind) + 1);
    if (!program.mapIO()) return errors_in(program.getInfoLog(), source_.path);
    const Module plain(compiled.words);
    const Module shifted(generate(program));
    for (const Module::Global& global : plain.globals()) {
      const uint32_t shift = shifted.decoration({global.id}, spv::Decoration::Binding).value_or(0) -
                             plain.decoration({global.id}, spv::Decoration::Binding).value_or(0);
      if (shift != 0) compiled.bound[global.id] = static_cast<BindingKind>(shift - 1);
    }
    return {};
  }

  const Source& source_;
  const char* text_;
  const char* name_;
  int length_;
  std::string preamble_;
  unsigned messages_ = EShMsgDefault;
  glslang::SpvOptions generation_;
  Includer includer_;
  glslang::TShader shader_;
};

}  // namespace

Result<std::string> preprocess(const Source& source, const Options& options, Rules rules) {
  constexpr Environment kLatest{4, 6};
  Run run(source, options);
  run.aim(rules, kLatest);
  return run.preprocess();
}

Result<std::string> preprocess_for_opengl(const Source& source, const Options& options, Version version) {
  return Run(source, options).preprocess(version);
}

Result<Compiled> run_glslang(const Source& source, const Options& options, Rules rules, Environment environment,
                             const std::string& declarations) {
  Run run(source, options, declarations);
  run.aim(rules, environment);
  return run.compile(rules);
}

}  // namespace lockstep::source
