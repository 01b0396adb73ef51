#include "passes/registry.h"

#include <algorithm>
#include <string>
#include <utility>

#include "support/strings.h"

namespace lockstep::passes {

#define PASS(name) Pass name##_pass();
#include "passes/passes.def"

namespace {

template <typename Named>
std::vector<std::string_view> names_of(std::span<const Named> list) {
  std::vector<std::string_view> names;
  for (const Named& entry : list) names.push_back(entry.name);
  return names;
}

// The nearest of `known` if there is one, and otherwise all of them.
std::string hint(std::string_view word, std::span<const std::string_view> known) {
  if (known.empty()) return "; it has none";
  std::string nearest = suggestion(word, known);
  if (!nearest.empty()) return nearest;
  return cat("; there are ", join(std::vector<std::string>(known.begin(), known.end()), ", "));
}

Result<int> parse_value(const Option& option, std::string_view text) {
  std::vector<std::string> allowed;
  for (const int value : option.values) {
    if (text == option.spell(value) || text == cat(value)) return value;
    allowed.push_back(option.spell(value));
  }
  return fail(cat("option '", option.name, "' takes ", join(allowed, " or "), ", not '", text, "'"));
}

Result<> parse_setting(Step& step, std::string_view text) {
  const std::vector<Option>& options = step.pass->options;
  const size_t equals = text.find('=');
  const std::string_view key = trim(text.substr(0, equals));
  const auto option = std::ranges::find(options, key, &Option::name);
  if (option == options.end()) return fail(cat("unknown option '", key, "'", hint(key, names_of<Option>(options))));
  const std::string_view implied = option->kind == Option::Kind::kSwitch ? "true" : "";
  const Result<int> value =
      parse_value(*option, equals == std::string_view::npos ? implied : trim(text.substr(equals + 1)));
  if (!value) return std::unexpected(value.error());
  std::optional<int>& setting = step.settings[option - options.begin()];
  if (setting.has_value()) return fail(cat("option '", key, "' is given twice"));
  setting = *value;
  return {};
}

Result<Step> parse_step(std::string_view text, std::span<const Pass> known) {
  const size_t open = text.find('(');
  const std::string_view name = trim(text.substr(0, open));
  if (name.empty()) return fail("a pass's name is missing; write passes as 'name,name(key=value)'");
  const Pass* pass = find_pass(name, known);
  if (pass == nullptr) return fail(cat("unknown pass '", name, "'", hint(name, names_of(known))));
  Step step(*pass);
  if (open == std::string_view::npos) return step;
  if (!text.ends_with(')')) return fail(cat("pass '", name, "': its options must end with ')' in '", text, "'"));
  const std::string_view settings = trim(text.substr(open + 1, text.size() - open - 2));
  if (settings.empty()) return step;
  for (const std::string_view setting : split(settings, ',')) {
    const Result<> parsed = parse_setting(step, setting);
    if (!parsed) return fail(cat("pass '", name, "': ", parsed.error().message));
  }
  return step;
}

}  // namespace

[[gnu::weak]] void add_linked_passes(std::vector<Pass>& /*passes*/) {}

std::span<const Pass> all_passes() {
  static const std::vector<Pass> kPasses = [] {
    std::vector<Pass> passes = {
#define PASS(name) name##_pass(),
#include "passes/passes.def"
    };
    add_linked_passes(passes);
    return passes;
  }();
  return kPasses;
}

const Pass* find_pass(std::string_view name, std::span<const Pass> known) {
  const auto found = std::ranges::find(known, name, &Pass::name);
  return found != known.end() ? &*found : nullptr;
}

Result<std::vector<Step>> parse_steps(std::string_view text, std::span<const Pass> known) {
  std::vector<Step> steps;
  size_t start = 0;
  bool in_options = false;
  for (size_t at = 0; at <= text.size(); ++at) {
    if (at < text.size()) {
      if (text[at] == '(' || text[at] == ')') in_options = text[at] == '(';
      if (text[at] != ',' || in_options) continue;
    }
    Result<Step> step = parse_step(trim(text.substr(start, at - start)), known);
    if (!step) return std::unexpected(step.error());
    steps.push_back(std::move(*step));
    start = at + 1;
  }
  return steps;
}

}  // namespace lockstep::passes
