#include "ir/source/opengl.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <set>

#include "ir/source/opengl_words.h"
#include "support/strings.h"

namespace lockstep::source {
namespace {

// Starts each name that is the user's, or that stands in for a built-in, so that it is no keyword in any version.
constexpr std::string_view kOwn = "own0";
constexpr std::string_view kAdvice = "\nto fix it: ";
constexpr int kFirstEs = 310;
constexpr int kFirstDesktop = 140;
// gl_MaxDrawBuffers, among glslang's default limits.
constexpr uint32_t kMaxDrawBuffers = 32;

constexpr std::string_view kQualifiers =
    "const in out inout uniform attribute varying invariant lowp mediump highp precision";

constexpr std::string_view kStatementWords =
    "main return else do break continue discard demote terminateInvocation true false";

std::optional<uint32_t> decimal(std::string_view token) {
  uint32_t value = 0;
  const auto [end, error] = std::from_chars(token.begin(), token.end(), value);
  return error == std::errc() && end == token.end() ? std::optional(value) : std::nullopt;
}

Version nearest_for_vulkan(Version version) {
  if (version.is_es()) return {std::max(version.number, kFirstEs), Version::Profile::kEs};
  return {std::max(version.number, kFirstDesktop), Version::Profile::kCore};
}

std::string to_string(Version version) {
  if (version.profile == Version::Profile::kCompatibility) return cat(version.number, " compatibility");
  return cat(version.number, version.is_es() && version.number != 100 ? " es" : "");
}

bool is_absorbed(Tokens directive) {
  return token_at(directive, 0) == "extension" && is_absorbed_extension(token_at(directive, 1));
}

bool is_swizzle(std::string_view word) {
  return word.size() <= 4 && word.find_first_not_of("xyzwrgbastpq") == std::string_view::npos;
}

class Translator {
 public:
  Translator(std::string_view text, Stage stage, Version version) : text_(text), stage_(stage), version_(version) {
    for (const std::string_view token : tokenize(text)) {
      if (token.starts_with('#')) {
        change_directive(token);
      } else {
        tokens_.push_back(token);
      }
    }
  }

  Translation run() {
    find_own_names();
    for (size_t i = 0; i < tokens_.size(); ++i) {
      if (tokens_[i] == "layout" && at(i + 1) == "(" && !functions_.contains("layout")) {
        i = change_layout(i + 1);
      } else if (is_word(tokens_[i]) && !changes_.contains(tokens_[i].data())) {
        change_word(i);
      }
    }
    // #version must be the first line, and from 3.30 on, as in ES, #line numbers the next line and not its own.
    const Version version = nearest_for_vulkan(version_);
    Translation result{
        cat("#version ", to_string(version), "\n#line ", version.number >= 330 || version.is_es() ? 1 : 0, '\n'),
        declarations()};
    const char* from = text_.data();
    for (const auto& [start, change] : changes_) {
      append(result.text, std::string_view(from, start), change.text);
      from = start + change.length;
    }
    result.text += std::string_view(from, text_.end());
    return result;
  }

 private:
  struct Change {
    size_t length;
    std::string text;
  };

  std::string_view at(size_t index) const { return token_at(tokens_, index); }
  void change(std::string_view token, std::string text) { changes_[token.data()] = {token.size(), std::move(text)}; }
  bool is_es100() const { return version_.is_es() && version_.number == 100; }

  void change_directive(std::string_view directive) {
    if (is_absorbed(directive_words(directive))) change(directive, "");
    // glslang's preprocessor writes a pragma's words without spaces.
    if (directive.starts_with("#pragma STDGL"))
      change(directive, replace_all(std::string(directive), "STDGL", "STDGL "));
  }

  // A word that follows a type is being declared. All such names are marked as the user's, which needs no list of what
  // has become a keyword or a built-in since. Functions are kept apart, as in `float step = step(a, b)`.
  void find_own_names() {
    int parentheses = 0;
    int braces = 0;
    for (size_t i = 0; i < tokens_.size(); ++i) {
      const std::string_view word = tokens_[i];
      parentheses += int{word == "("} - int{word == ")"};
      braces += int{word == "{"} - int{word == "}"};
      if (!may_be_name(i) || is_swizzle(word)) continue;
      if (at(i - 1) == "struct") {
        variables_.insert(word);
        functions_.insert(word);
      } else if (at(i + 1) == "(") {
        if (braces == 0 && ends_type(i - 1) && is_new_function(word, i + 1)) functions_.insert(word);
      } else if (ends_type(i - 1) || (at(i - 1) == "," && parentheses == 0)) {
        if (is_among(at(i + 1), "; , = [ )") && !is_array_type(i)) variables_.insert(word);
      }
    }
  }

  bool may_be_name(size_t index) const {
    const std::string_view word = at(index);
    if (word == "buffer" && is_among(at(index - 1), "coherent volatile restrict readonly writeonly")) return false;
    return is_word(word) && !word.starts_with("gl_") && !is_among(word, kQualifiers) &&
           !is_among(word, kStatementWords);
  }

  bool ends_type(size_t index) const { return is_among(at(index), "] }") || may_be_name(index); }

  // As in `flat vec2[2] a` or `{a, vec2[2](...)}`.
  bool is_array_type(size_t index) const {
    if (at(index + 1) != "[") return false;
    const std::string_view next = at(closing(tokens_, index + 1) + 1);
    return is_word(next) || next == "(";
  }

  // Not an overload of a built-in, whose calls must go on finding both. ES 3.00 has no such overloads.
  bool is_new_function(std::string_view name, size_t open) const {
    if (!is_among(at(closing(tokens_, open) + 1), "{ ;")) return false;
    const bool is_early = is_es100() || (!version_.is_es() && version_.number < 130);
    if (is_early) return !is_early_function(name, version_);
    return version_.is_es() || modern_lookup(name) || is_among(name, "sampler samplerShadow");
  }

  // Returns the closing parenthesis.
  size_t change_layout(size_t open) {
    const size_t end = closing(tokens_, open);
    for (size_t i = open + 1; i < end; ++i) {
      const bool is_qualifier = is_among(at(i - 1), "( ,") && is_among(at(i + 1), "= , )") && at(i - 2) != "=";
      if (!is_qualifier && is_word(tokens_[i])) change_word(i);
    }
    return end;
  }

  void change_word(size_t index) {
    const std::string_view word = tokens_[index];
    const bool is_call = at(index + 1) == "(";
    // A field of a built-in keeps its name. VULKAN is a macro the second time round.
    const bool is_foreign_field = at(index - 1) == "." && (is_call || at(index - 2) == "gl_DepthRange");
    if (is_foreign_field) return;
    if ((is_call ? functions_ : variables_).contains(word) || word.starts_with(kOwn) || word == "VULKAN") {
      change(word, cat(kOwn, word));
    } else if (is_call) {
      change_call(index);
    } else if (word == "attribute" || word == "varying") {
      // A geometry shader says `varying in` or `varying out`.
      if (is_among(at(index + 1), "in out")) return change(word, "");
      change(word, word == "varying" && stage_ == Stage::kVertex ? "out" : "in");
    } else if (word == "invariant" && stage_ == Stage::kFragment && is_es100()) {
      drop_invariance_of_input(index);
    } else if (word == "samplerExternalOES") {
      change(word, "sampler2D");
    } else if (word.starts_with("gl_")) {
      change_builtin(index);
    }
  }

  // That only has to agree with the vertex shader, and later versions refuse it.
  void drop_invariance_of_input(size_t index) {
    if (is_among(at(index + 1), "gl_FragColor gl_FragData")) return;
    if (at(index + 1) == "varying") return change(tokens_[index], "");
    for (; index < tokens_.size(); ++index) {
      change(tokens_[index], "");
      if (tokens_[index] == ";") return;
    }
  }

  void change_call(size_t index) {
    const std::string_view word = tokens_[index];
    if (word == "ftransform" && stage_ == Stage::kVertex && !version_.is_es()) {
      change(word, cat('(', declare("gl_ModelViewProjectionMatrix"), " * ", declare("gl_Vertex")));
      change(tokens_[index + 1], "");
    }
    if (is_among(word, "atomicCounterIncrement atomicCounterDecrement")) {
      // glslang would add a signed 1 to the unsigned counter, which is not valid. A decrement gives the new value.
      change(word, "(atomicAdd");
      change(tokens_[closing(tokens_, index + 1)], word.ends_with("Increment") ? ", 1u))" : ", 0xffffffffu) - 1u)");
    }
    const std::optional<Lookup> lookup = modern_lookup(word);
    if (!lookup) return;
    // As under the depth texture mode LUMINANCE.
    change(word, cat(lookup->is_vec4 ? "vec4(vec3(" : "", lookup->function));
    if (lookup->is_vec4) change(tokens_[closing(tokens_, index + 1)], ")), 1.0)");
  }

  void change_builtin(size_t index) {
    const std::string_view word = tokens_[index];
    if (word == "gl_FragCoord" && stage_ == Stage::kFragment && is_es100()) {
      change(word, cat(kOwn, word, "()"));
      has_mediump_coordinates_ = true;
    } else if (word == "gl_FragDepthEXT") {
      change(word, "gl_FragDepth");
    } else if (!removed_variable(word, stage_, version_).empty()) {
      change(word, declare(word));
      // It may be declared again, as in `varying vec4 gl_TexCoord[2];`.
      if (is_among(at(index - 1), "float vec4")) own_declarations_.insert(word);
    }
    if (word == "gl_FragData") {
      const std::optional<uint32_t> element = at(index + 3) == "]" ? decimal(at(index + 2)) : std::nullopt;
      draw_buffers_ = std::max(draw_buffers_, std::min(element.value_or(kMaxDrawBuffers), kMaxDrawBuffers - 1) + 1);
    }
  }

  std::string declare(std::string_view builtin) {
    stand_ins_.insert(builtin);
    return cat(kOwn, builtin);
  }

  std::string declarations() const {
    std::string text = "#extension GL_GOOGLE_cpp_style_line_directive : enable\n";
    if (version_.is_es()) text += "#extension GL_EXT_shader_non_constant_global_initializers : enable\n";
    if (is_es100()) text += "precision lowp sampler3D;\nprecision lowp sampler2DShadow;\n";
    if (has_mediump_coordinates_) append(text, "mediump vec4 ", kOwn, "gl_FragCoord() { return gl_FragCoord; }\n");
    for (const std::string_view builtin : stand_ins_) {
      if (own_declarations_.contains(builtin)) continue;
      const std::string name = cat(kOwn, builtin, builtin == "gl_FragData" ? cat('[', draw_buffers_, ']') : "");
      append(text, replace_all(removed_variable(builtin, stage_, version_), "@", name), ";\n");
    }
    return text;
  }

  std::string_view text_;
  Stage stage_;
  Version version_;
  std::vector<std::string_view> tokens_;  // Without directives.
  std::set<std::string_view> variables_;
  std::set<std::string_view> functions_;
  std::map<const char*, Change> changes_;
  std::set<std::string_view> stand_ins_;
  std::set<std::string_view> own_declarations_;
  uint32_t draw_buffers_ = 0;
  bool has_mediump_coordinates_ = false;
};

}  // namespace

std::optional<Version> stated_version(std::string_view text) {
  for (const std::string_view token : tokenize(text)) {
    const std::vector<std::string_view> words = directive_words(token);
    if (token_at(words, 0) != "version") continue;
    Version version{static_cast<int>(decimal(token_at(words, 1)).value_or(0))};
    if (token_at(words, 2) == "compatibility") version.profile = Version::Profile::kCompatibility;
    if (token_at(words, 2) == "es" || version.number == 100) version.profile = Version::Profile::kEs;
    return version;
  }
  return std::nullopt;
}

bool suits_vulkan(Version version) {
  const Version nearest = nearest_for_vulkan(version);
  return nearest.number == version.number && nearest.profile == version.profile;
}

Result<std::string> expand_opengl(const Source& source, const Options& options, Version version) {
  const std::string_view known =
      version.is_es() ? "100 300 310 320" : "110 120 130 140 150 330 400 410 420 430 440 450 460";
  if (!is_among(cat(version.number), known)) {
    return fail(cat(source.path, ": #version ", to_string(version), " is no version of GLSL", kAdvice, "write one of ",
                    "100, 300 es, 310 es, 320 es, 110 to 150, 330, and 400 to 460"));
  }
  // glslang refuses to require an extension that it does not know.
  Source bare = source;
  const std::vector<std::string_view> tokens = tokenize(source.text);
  for (const std::string_view& token : tokens) {
    const std::vector<std::string_view> words = directive_words(token);
    if (token_at(words, 0) == "version") {
      if (&token != tokens.data()) return fail(cat(source.path, ": #version must come once, before all but comments"));
      if (words.size() > 3 || (words.size() == 3 && !is_among(words[2], "es core compatibility")))
        return fail(cat(source.path, ": #version has a number, and then es, core, compatibility or nothing"));
    } else if (!is_absorbed(words)) {
      continue;
    }
    const auto start = bare.text.begin() + (token.data() - source.text.data());
    std::replace_if(
        start, start + static_cast<ptrdiff_t>(token.size()), [](char letter) { return letter != '\n'; }, ' ');
  }
  return preprocess_for_opengl(bare, options, version).transform_error([](Error error) {
    constexpr std::string_view kUnknown = "extension not supported: ";
    const std::string first(split(error.message, '\n')[0]);
    if (!first.contains(kUnknown)) return error;
    const std::string_view advice = advice_on(std::string_view(first).substr(first.find(kUnknown) + kUnknown.size()));
    return Error{
        cat(first, kAdvice,
            advice.empty() ? "remove that line and what needs it, since glslang lacks the extension" : advice)};
  });
}

bool is_for_vulkan(Tokens tokens) {
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (is_among(tokens[i], "gl_VertexIndex gl_InstanceIndex")) return true;
    // Such a word may be a name in OpenGL, but not a type.
    if (is_among(tokens[i], "sampler texture2D texture2DArray texture3D textureCube") &&
        is_word(token_at(tokens, i + 1)))
      return true;
    if (tokens[i] != "layout" || token_at(tokens, i + 1) != "(") continue;
    for (const size_t end = closing(tokens, i + 1); i < end; ++i) {
      if (is_among(tokens[i], "set push_constant input_attachment_index buffer_reference")) return true;
    }
  }
  return false;
}

Translation translate_opengl(std::string_view expanded, Stage stage, Version version) {
  return Translator(expanded, stage, version).run();
}

std::string restore_names(const std::string& text) {
  std::string restored;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool starts_word =
        at == 0 || (std::isalnum(static_cast<unsigned char>(text[at - 1])) == 0 && text[at - 1] != '_');
    if (starts_word && std::string_view(text).substr(at).starts_with(kOwn) && at + kOwn.size() < text.size())
      at += kOwn.size();
    restored += text[at];
  }
  return restored;
}

std::string explain_errors(const std::string& errors, Version version) {
  std::string restored = restore_names(errors);
  const std::string_view first = split(restored, '\n')[0];
  const std::vector<std::string_view> quoted = split(first, '\'');
  std::string advice(advice_on(token_at(quoted, 1)));
  if (first.contains("requires declaration of default precision"))
    advice = cat("declare a default before that line, as in `precision mediump ", token_at(quoted, 1), ";`");
  if (first.contains("function name is redeclaration") || first.contains("redefinition of built-in function"))
    advice = cat("give your own '", token_at(quoted, 1),
                 "' another name, since ES 3.10, as which this is read, overloads no built-in");
  if (!advice.empty()) return cat(restored, kAdvice, advice);
  if (suits_vulkan(version)) return restored;
  return cat(restored, "\n#version ", to_string(version), " is read as ", to_string(nearest_for_vulkan(version)),
             ", so it must be valid there too");
}

bool has_advice(std::string_view explained) { return explained.contains(kAdvice); }

}  // namespace lockstep::source
