#include "ir/source/declarations.h"

#include <algorithm>
#include <cstdlib>

#include "support/strings.h"

namespace lockstep::source {
namespace {

// One statement at the top level, apart from its layout qualifiers.
struct Statement {
  std::vector<std::string_view> tokens;
  std::map<std::string_view, std::string> layout;  // Values are without spaces and parentheses.

  explicit Statement(Tokens all) {
    for (size_t i = 0; i < all.size(); ++i) {
      if (all[i] != "layout" || token_at(all, i + 1) != "(") {
        tokens.push_back(all[i]);
        continue;
      }
      const size_t end = closing(all, i + 1);
      std::string* value = nullptr;
      for (i += 2; i < end; ++i) {
        if (value == nullptr) {
          value = &(layout[all[i]] = "");
        } else if (all[i] == ",") {
          value = nullptr;
        } else if (!is_among(all[i], "= ( )")) {
          *value += all[i];
        }
      }
    }
  }

  bool has(std::string_view word) const { return std::ranges::contains(tokens, word); }

  Result<std::optional<uint32_t>> number(std::string_view qualifier) const {
    const auto found = layout.find(qualifier);
    if (found == layout.end()) return std::nullopt;
    char* end = nullptr;
    const uint64_t value = std::strtoull(found->second.c_str(), &end, 0);
    if (*end == 0 || is_among(end, "u U")) return static_cast<uint32_t>(value);
    return unsupported(cat("a uniform's ", qualifier, " that is computed (", found->second, "); write it as a number"));
  }

  // None if it does not say.
  std::optional<bool> has_standard_layout() const {
    if (layout.contains("std140") || layout.contains("std430") || layout.contains("scalar")) return true;
    return layout.contains("shared") || layout.contains("packed") ? std::optional(false) : std::nullopt;
  }
};

class Reader {
 public:
  Result<Declarations> read(Tokens tokens) {
    if (std::ranges::contains(tokens, "gl_FragCoord")) found_.uniforms["gl_FragCoord"];
    size_t start = 0;
    for (size_t i = 0; i < tokens.size(); ++i) {
      const bool is_body = tokens[i] == "{" && token_at(tokens, i - 1) == ")";
      if (tokens[i] == "{") i = closing(tokens, i);
      if (!is_body && tokens[i] != ";") continue;
      if (const Result<> done = is_body ? Result<>() : add(Statement(tokens.subspan(start, i - start))); !done)
        return std::unexpected(done.error());
      start = i + 1;
    }
    return std::move(found_);
  }

 private:
  Result<> add(const Statement& statement) {
    const std::vector<std::string_view>& tokens = statement.tokens;
    if (statement.layout.contains("origin_upper_left")) found_.uniforms["gl_FragCoord"].traits = "origin_upper_left";
    const bool is_uniform = statement.has("uniform");
    if (!is_uniform && !statement.has("buffer")) return {};
    bool& is_standard = is_uniform ? uniforms_are_standard_ : buffers_are_standard_;
    if (is_among(tokens.back(), "uniform buffer")) {
      is_standard = statement.has_standard_layout().value_or(is_standard);
      return {};
    }
    const size_t brace = std::ranges::find(tokens, "{") - tokens.begin();
    if (brace < tokens.size() && is_word(token_at(tokens, brace - 1)) && !statement.has("struct")) {
      if (!statement.has_standard_layout().value_or(is_standard))
        found_.blocks_without_layout.emplace(tokens[brace - 1]);
      return {};
    }
    return is_uniform ? add_uniforms(statement) : Result<>();
  }

  Result<> add_uniforms(const Statement& statement) {
    const Tokens tokens = statement.tokens;
    const auto location = statement.number("location");
    auto offset = statement.number("offset");
    if (!offset) return std::unexpected(offset.error());
    if (tokens.back() == "atomic_uint" && *offset)
      return unsupported("a default offset for atomic counters; give each counter its own");
    for (size_t i = 0; i < tokens.size(); ++i) {
      std::string_view name;
      for (; i < tokens.size() && !is_among(tokens[i], ", ="); ++i) {
        if (is_word(tokens[i])) name = tokens[i];
        if (is_among(tokens[i], "[ {")) i = closing(tokens, i);
      }
      std::string traits = statement.has("samplerExternalOES") ? "samplerExternalOES" : "";
      if (!location) traits += cat("location=", statement.layout.at("location"));
      for (; i < tokens.size() && tokens[i] != ","; ++i) {
        const size_t end = is_among(tokens[i], "( [ {") ? closing(tokens, i) : i;
        for (const std::string_view token : tokens.subspan(i, end + 1 - i)) traits += token;
        i = end;
      }
      found_.uniforms[std::string(name)] = {location.value_or(std::nullopt), std::exchange(*offset, std::nullopt),
                                            std::move(traits)};
    }
    return {};
  }

  Declarations found_;
  bool uniforms_are_standard_ = false;
  bool buffers_are_standard_ = false;
};

}  // namespace

Result<Declarations> read_declarations(Tokens tokens) { return Reader().read(tokens); }

}  // namespace lockstep::source
