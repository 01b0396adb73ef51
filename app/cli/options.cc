#include "app/cli/options.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "support/strings.h"

namespace lockstep::cli {
namespace {

constexpr double kLongestSeconds = 1e9;

template <typename T, typename... Base>
bool read_all(std::string_view text, T& value, Base... base) {
  const char* const begin = text.data();
  const auto [end, error] = std::from_chars(begin, begin + text.size(), value, base...);
  return error == std::errc() && end == begin + text.size();
}

Options::Parser assign(std::string& target) {
  return [&target](const std::string& text) -> Result<> {
    target = text;
    return {};
  };
}

}  // namespace

Result<uint64_t> parse_unsigned(std::string_view text) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  uint64_t value = 0;
  if (read_all(text.substr(is_hex ? 2 : 0), value, is_hex ? 16 : 10)) return value;
  return fail(cat("'", text, "' is not a whole number from 0 to 2^64 - 1"));
}

Result<double> parse_real(std::string_view text) {
  double value = 0;
  if (read_all(text.substr(text.starts_with('+') ? 1 : 0), value) && !std::isnan(value)) return value;
  return fail(cat("'", text, "' is not a number"));
}

Result<double> parse_duration(std::string_view text) {
  constexpr std::pair<std::string_view, double> kUnits[] = {{"ms", 0.001}, {"s", 1},     {"m", 60},
                                                            {"h", 3600},   {"d", 86400}, {"", 1}};
  for (const auto& [suffix, seconds] : kUnits) {
    if (!text.ends_with(suffix)) continue;
    const Result<double> count = parse_real(text.substr(0, text.size() - suffix.size()));
    if (count && *count > 0 && *count * seconds <= kLongestSeconds) return *count * seconds;
  }
  return fail(cat("'", text, "' is not a positive time such as 90, 0.5s, 250ms, 10m or 8h"));
}

Options::Option& Options::custom(std::string names, std::string value, Parser parse, std::string help) {
  return options_.emplace_back(std::move(names), std::move(value), std::move(help), std::move(parse));
}

Options::Option& Options::positional(std::string name, std::string& target, std::string help) {
  Option& option = text(std::move(name), " ", target, std::move(help));
  option.required = true;
  return option;
}

Options::Option& Options::positionals(std::string name, std::vector<std::string>& target, std::string help) {
  Option& option = texts(std::move(name), " ", target, std::move(help));
  option.required = true;
  return option;
}

Options::Option& Options::flag(std::string names, bool& target, std::string help) {
  const auto set = [&target](const std::string&) -> Result<> {
    target = true;
    return {};
  };
  return custom(std::move(names), "", set, std::move(help));
}

Options::Option& Options::text(std::string names, std::string value, std::string& target, std::string help) {
  if (!target.empty()) help += cat(" (default: ", target, ")");
  return custom(std::move(names), std::move(value), assign(target), std::move(help));
}

Options::Option& Options::texts(std::string names, std::string value, std::vector<std::string>& target,
                                std::string help) {
  const auto append = [&target](const std::string& text) -> Result<> {
    target.push_back(text);
    return {};
  };
  Option& option = custom(std::move(names), std::move(value), append, std::move(help));
  option.repeats = true;
  return option;
}

Options::Option& Options::choice(std::string names, std::string& target, std::vector<std::string> choices,
                                 std::string help) {
  Option& option = text(std::move(names), join(choices, "|"), target, std::move(help));
  option.parse = [&target, choices = std::move(choices)](const std::string& text) -> Result<> {
    if (std::ranges::contains(choices, text)) return assign(target)(text);
    const std::vector<std::string_view> known(choices.begin(), choices.end());
    return fail(cat("'", text, "' is not one of ", join(choices, ", "), suggestion(text, known)));
  };
  return option;
}

Options::Option& Options::integer(std::string names, int& target, int low, int high, std::string help) {
  const auto parse = [&target, low, high](const std::string& text) -> Result<> {
    if (read_all(text, target) && target >= low && target <= high) return {};
    return fail(cat("'", text, "' is not a whole number from ", low, " to ", high));
  };
  if (target >= low && target <= high) help += cat(" (default: ", target, ")");
  return custom(std::move(names), "N", parse, std::move(help));
}

Options::Option& Options::integer(std::string names, uint64_t& target, std::string help) {
  const auto parse = [&target](const std::string& text) {
    return parse_unsigned(text).transform([&](uint64_t value) { target = value; });
  };
  return custom(std::move(names), "N", parse, std::move(help));
}

Options::Option& Options::duration(std::string names, double& seconds, std::string help) {
  const auto parse = [&seconds](const std::string& text) {
    return parse_duration(text).transform([&](double value) { seconds = value; });
  };
  if (seconds > 0) help += cat(" (default: ", seconds, "s)");
  return custom(std::move(names), "TIME", parse, std::move(help));
}

}  // namespace lockstep::cli
