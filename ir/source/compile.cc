#include "ir/source/compile.h"

#include <algorithm>
#include <charconv>

#include "ir/source/glslang.h"
#include "ir/source/interface.h"
#include "ir/source/limits.h"
#include "ir/source/opengl.h"
#include "ir/source/tokens.h"
#include "support/strings.h"

namespace lockstep::source {
namespace {

// The ways to read a source, in the order in which they are tried. The three for OpenGL differ only where there is no
// #version: that is ES 1.00 or GLSL 1.10 by their specifications, or else the engine puts one in front.
enum class Reading : uint8_t { kVulkan, kOpenGl, kOpenGl110, kOpenGl450, kRelaxed, kHlsl };

bool is_opengl(Reading reading) { return reading >= Reading::kOpenGl && reading <= Reading::kOpenGl450; }

struct Draft {
  Side side;
  Reading reading;
  size_t environment;  // Its index among environments().
};

std::vector<Environment> environments(const Options& options) {
  constexpr std::array kSpirvOfVulkan = {0, 3, 5, 6, 6};
  if (options.vulkan) return {{*options.vulkan, options.spirv.value_or(kSpirvOfVulkan[*options.vulkan])}};
  if (!options.spirv) return {{1, 3}, {2, 5}, {3, 6}};
  return {{static_cast<int>(std::ranges::lower_bound(kSpirvOfVulkan, *options.spirv) - kSpirvOfVulkan.begin()),
           *options.spirv}};
}

std::vector<std::string_view> without_directives(std::string_view text) {
  std::vector<std::string_view> tokens = tokenize(text);
  std::erase_if(tokens, [](std::string_view token) { return token.starts_with('#'); });
  return tokens;
}

// Engines give HLSL the same extensions as GLSL. Its rules are lax, so it must not be tried on GLSL that has a fault.
bool looks_like_hlsl(std::string_view text) {
  bool found = false;
  for (const std::string_view token : tokenize(text)) {
    if (token.starts_with("gl_") || is_among(token, "vec2 vec3 vec4")) return false;
    found |= token.starts_with("SV_") || is_among(token, "float2 float3 float4 half4 numthreads cbuffer register vk");
  }
  return found;
}

// The line of the first error. One without a line came from linking, after the last.
size_t reach(const Error& error) {
  const std::vector<std::string_view> parts = split(split(error.message, '\n')[0], ':');
  for (const std::string_view part : std::span(parts).subspan(1)) {
    size_t line = 0;
    if (!part.empty() && std::from_chars(part.begin(), part.end(), line).ptr == part.end()) return line;
  }
  return SIZE_MAX;
}

class Reader {
 public:
  Reader(const Source& source, const Options& options)
      : source_(source), options_(options), version_(source.is_hlsl ? std::nullopt : stated_version(source.text)) {}

  // The first reading that compiles. If none does, the errors are those of the one that got furthest.
  Result<Draft> read() const {
    std::optional<Error> furthest;
    for (const Reading reading : readings()) {
      std::optional<Result<Draft>> draft = read_as(reading, 0);
      if (!draft) continue;
      if (*draft || draft->error().unsupported || reading == Reading::kHlsl) return std::move(*draft);
      // The relaxed rules find the same faults as Vulkan's own, and no missing binding. They also give columns, which
      // makes theirs the better message where a source may well be Vulkan's.
      if (reading == Reading::kVulkan) continue;
      const Error& error = draft->error();
      const bool wins_ties = reading == Reading::kRelaxed && furthest && !has_advice(furthest->message);
      if (!furthest || reach(error) > reach(*furthest) || (wins_ties && reach(error) == reach(*furthest)))
        furthest = error;
    }
    return std::unexpected(furthest.value_or(
        Error{cat(source_.path, ": it uses what only Vulkan's GLSL has, which ",
                  options_.is_opengl ? "--target-env opengl rules out" : "needs #version 310 es, 140 or later")}));
  }

  // A shader that needs neither OpenGL nor a later target is read for them all the same if its partner does.
  void follow(Draft& own, const Draft& partner) const {
    const bool changes_dialect = is_opengl(partner.reading) && own.reading < partner.reading;
    const size_t environment = std::max(own.environment, partner.environment);
    for (const Reading reading : {changes_dialect ? partner.reading : own.reading, own.reading}) {
      if (reading == own.reading && environment == own.environment) return;
      if (std::optional<Result<Draft>> draft = read_as(reading, environment); draft && *draft) {
        own = std::move(**draft);
        return;
      }
    }
  }

 private:
  std::vector<Reading> readings() const {
    using enum Reading;
    if (source_.is_hlsl) return {kHlsl};
    if (version_ && (options_.is_opengl || !suits_vulkan(*version_))) return {kOpenGl};
    if (version_) return {kVulkan, kOpenGl, kRelaxed};
    if (options_.is_opengl) return {kOpenGl, kOpenGl110, kOpenGl450};
    if (!looks_like_hlsl(source_.text)) return {kVulkan, kOpenGl, kOpenGl110, kOpenGl450, kRelaxed};
    return {kVulkan, kOpenGl, kOpenGl110, kOpenGl450, kRelaxed, kHlsl};
  }

  // None if that reading is not for this source.
  std::optional<Result<Draft>> read_as(Reading reading, size_t first_environment) const {
    if (is_opengl(reading)) return read_as_opengl(reading, first_environment);
    Source source = source_;
    source.is_hlsl = reading == Reading::kHlsl;
    const Rules rules = source.is_hlsl ? Rules::kHlsl : reading == Reading::kVulkan ? Rules::kVulkan : Rules::kRelaxed;
    // glslang knows nothing of HLSL's payloads and meshes, and would take them for inputs and outputs.
    if (source.is_hlsl &&
        (is_ray_tracing(source.stage) || source.stage == Stage::kTask || source.stage == Stage::kMesh)) {
      return unsupported("HLSL for the ray tracing, task and mesh stages; compile it to SPIR-V with DXC");
    }
    const Result<std::string> expanded = preprocess(source, options_, rules);
    if (!expanded) return std::unexpected(expanded.error());
    Result<Draft> draft = generate(source, options_, rules, "", first_environment);
    if (!draft && source.is_hlsl && reach(draft.error()) != SIZE_MAX)
      draft.error().message += "\nglslang reads this HLSL; what only DXC takes must be compiled to SPIR-V first";
    if (!draft) return draft;
    draft->reading = reading;
    const std::vector<std::string_view> tokens = without_directives(*expanded);
    if (reading == Reading::kHlsl) {
      constexpr auto kLocation = std::to_array<std::string_view>({"vk", ":", ":", "location"});
      draft->side.origin = Side::Origin::kHlsl;
      draft->side.gives_locations = std::ranges::contains_subrange(tokens, kLocation);
    } else if (reading == Reading::kRelaxed) {
      Result<Declarations> declarations = read_declarations(tokens);
      if (!declarations) return std::unexpected(declarations.error());
      draft->side.origin = Side::Origin::kRelaxed;
      draft->side.declarations.uniforms = std::move(declarations->uniforms);  // Vulkan's blocks all have a layout.
    }
    return draft;
  }

  std::optional<Result<Draft>> read_as_opengl(Reading reading, size_t first_environment) const {
    const Version assumed = reading == Reading::kOpenGl ? Version{100, Version::Profile::kEs}
                                                        : Version{reading == Reading::kOpenGl110 ? 110 : 450};
    const Version version = version_.value_or(assumed);
    const bool is_early_stage = source_.stage == Stage::kVertex || source_.stage == Stage::kFragment;
    if (is_ray_tracing(source_.stage) || (!version_ && !is_early_stage && reading != Reading::kOpenGl450))
      return std::nullopt;
    const Result<std::string> expanded = expand_opengl(source_, options_, version);
    if (!expanded) return std::unexpected(expanded.error());
    const std::vector<std::string_view> tokens = without_directives(*expanded);
    if (is_for_vulkan(tokens)) return std::nullopt;

    Translation translation = translate_opengl(*expanded, source_.stage, version);
    Result<Draft> draft = generate({source_.path, std::move(translation.text), source_.stage}, {}, Rules::kTranslated,
                                   translation.declarations, first_environment);
    if (!draft) return fail(explain_errors(draft.error().message, version));
    Result<Declarations> declarations = read_declarations(tokens);
    if (!declarations) return std::unexpected(declarations.error());
    draft->reading = reading;
    draft->side.origin = Side::Origin::kOpenGl;
    draft->side.declarations = std::move(*declarations);
    draft->side.is_es = version.is_es();
    draft->side.module.rename_all(restore_names);
    return draft;
  }

  // For the first environment that takes it. glslang does not know of every extension which version it needs.
  Result<Draft> generate(const Source& source, const Options& options, Rules rules, const std::string& declarations,
                         size_t first_environment) const {
    const std::vector<Environment> all = environments(options_);
    std::optional<Draft> invalid;
    Error error;
    for (size_t i = first_environment; i < all.size(); ++i) {
      Result<Compiled> compiled = run_glslang(source, options, rules, all[i], declarations);
      if (!compiled) {
        error = compiled.error();
        continue;
      }
      Draft draft{{Module(compiled->words), Side::Origin::kVulkan, source.stage, std::move(compiled->bound)},
                  Reading::kVulkan,
                  i};
      const bool is_in_doubt = rules == Rules::kVulkan && all.size() > 1 && draft.side.module.has(spv::Op::OpExtension);
      if (!is_in_doubt || spirv::validate_module(compiled->words, source.path)) return draft;
      if (!invalid) invalid = std::move(draft);
    }
    if (invalid) return std::move(*invalid);
    return std::unexpected(error);
  }

  const Source& source_;
  const Options& options_;
  std::optional<Version> version_;
};

spirv::Words finish(Side& side) {
  if (side.origin == Side::Origin::kHlsl) side.module.drop_reflection();
  return side.module.words();
}

Result<spirv::Words> place_beside(Result<Draft> draft, std::span<const uint32_t> partner) {
  if (!draft) return std::unexpected(draft.error());
  std::vector<Side> sides;
  sides.push_back(std::move(draft->side));
  if (!partner.empty()) sides.push_back({Module(partner), Side::Origin::kModule, sides[0].stage});
  return place_by_name(sides).transform([&] { return finish(sides[0]); });
}

}  // namespace

Result<spirv::Words> compile(const Source& source, const Options& options, std::span<const uint32_t> partner) {
  return place_beside(Reader(source, options).read(), partner);
}

Result<spirv::Words> compile_plainly(const Source& source, int spirv_version) {
  return check_limits(source.text, source.path)
      .and_then([&] { return run_glslang(source, {}, Rules::kVulkan, {1, spirv_version, false}); })
      .transform([](Compiled compiled) { return std::move(compiled.words); });
}

std::array<Result<spirv::Words>, 2> compile_alike(const Source& before, const Source& after, const Options& options) {
  const std::array readers = {Reader(before, options), Reader(after, options)};
  std::array drafts = {readers[0].read(), readers[1].read()};
  if (!drafts[0] || !drafts[1]) return {place_beside(std::move(drafts[0]), {}), place_beside(std::move(drafts[1]), {})};
  readers[0].follow(*drafts[0], *drafts[1]);
  readers[1].follow(*drafts[1], *drafts[0]);
  std::array sides = {std::move(drafts[0]->side), std::move(drafts[1]->side)};
  if (const Result<> placed = place_by_name(sides); !placed)
    return {std::unexpected(placed.error()), std::unexpected(placed.error())};
  return {finish(sides[0]), finish(sides[1])};
}

}  // namespace lockstep::source
