#include "ir/target.h"

#include <array>
#include <bit>
#include <charconv>
#include <vector>

#include "support/strings.h"

namespace lockstep {
namespace {

// One of `flag` and `number` is set.
struct Switch {
  std::string_view name;
  bool Target::* flag;
  int Target::* number;

  std::string value(const Target& target) const {
    if (flag == nullptr) return cat(target.*number);
    return target.*flag ? "true" : "false";
  }
};

constexpr std::array kSwitches = std::to_array<Switch>({
    {"max_subgroup_size", nullptr, &Target::max_subgroup_size},
    {"ballot_bits", nullptr, &Target::ballot_bits},
    {"ballot_components", nullptr, &Target::ballot_components},
    {"has_mbcnt", &Target::has_mbcnt, nullptr},
    {"wide_cube_coordinates", &Target::wide_cube_coordinates, nullptr},
    {"pack_samples", &Target::pack_samples, nullptr},
    {"pack_gathers", &Target::pack_gathers, nullptr},
    {"mlod_in_ai", &Target::mlod_in_ai, nullptr},
    {"keep_mlod_slot", &Target::keep_mlod_slot, nullptr},
    {"has_sample_mlod", &Target::has_sample_mlod, nullptr},
    {"has_ld_l", &Target::has_ld_l, nullptr},
    {"driver_allows_ld_l", &Target::driver_allows_ld_l, nullptr},
});

Result<Target> preset(std::string_view name) {
  Target target{.name = std::string(name)};
  if (name == "generic") return target;
  if (name != "dg2" && name != "xe2")
    return fail(cat("unknown target '", name, "': the presets are generic, dg2 and xe2"));
  target.max_subgroup_size = 32;
  target.ballot_components = 1;
  target.pack_samples = target.mlod_in_ai = true;
  target.wide_cube_coordinates = name == "dg2";
  target.pack_gathers = target.has_sample_mlod = target.has_ld_l = name == "xe2";
  return target;
}

Result<> set_switch(Target& target, std::string_view setting) {
  const size_t equals = setting.find('=');
  const std::string_view name = trim(setting.substr(0, equals));
  const std::string_view value = equals == std::string_view::npos ? "true" : trim(setting.substr(equals + 1));
  std::vector<std::string_view> known;
  for (const Switch& entry : kSwitches) {
    known.push_back(entry.name);
    if (entry.name != name) continue;
    if (entry.flag != nullptr) {
      if (value != "true" && value != "false")
        return fail(cat("target switch '", name, "' is true or false, not '", value, "'"));
      target.*entry.flag = value == "true";
      return {};
    }
    const auto [end, error] = std::from_chars(value.begin(), value.end(), target.*entry.number);
    if (error != std::errc() || end != value.end())
      return fail(cat("target switch '", name, "' is a number, not '", value, "'"));
    return {};
  }
  return fail(cat("unknown target switch '", name, "'", suggestion(name, known)));
}

Result<Target> checked(const Target& target) {
  const int lanes = target.max_subgroup_size;
  if (lanes < kMinLanes || lanes > kMaxLanes || !std::has_single_bit(static_cast<unsigned>(lanes))) {
    return fail("max_subgroup_size must be a power of two from 4 to 128");
  }
  if (target.ballot_bits != 32 && target.ballot_bits != 64) return fail("ballot_bits must be 32 or 64");
  const int components = target.ballot_components;
  if (components != 1 && components != 2 && components != 4) return fail("ballot_components must be 1, 2 or 4");
  if (target.ballot_bits * components < lanes) {
    return fail(cat("a ballot of ", components, " x ", target.ballot_bits, " bits cannot cover ", lanes, " lanes"));
  }
  return target;
}

}  // namespace

Result<Target> parse_target(std::string_view text) {
  text = trim(text);
  const size_t open = text.find('(');
  Result<Target> target = preset(trim(text.substr(0, open)));
  if (!target || open == std::string_view::npos) return target;
  if (text.back() != ')') return fail(cat("target '", text, "' lacks its closing ')'"));
  for (const std::string_view setting : split(text.substr(open + 1, text.size() - open - 2), ',')) {
    if (trim(setting).empty()) continue;
    if (const Result<> set = set_switch(*target, setting); !set) return std::unexpected(set.error());
  }
  return checked(*target);
}

std::string to_string(const Target& target) {
  const Target base = preset(target.name).value_or(Target{});
  std::vector<std::string> changes;
  for (const Switch& entry : kSwitches) {
    if (entry.value(target) != entry.value(base)) changes.push_back(cat(entry.name, '=', entry.value(target)));
  }
  return changes.empty() ? base.name : cat(base.name, '(', join(changes, ","), ')');
}

}  // namespace lockstep
