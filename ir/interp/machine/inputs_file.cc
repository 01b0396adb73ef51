#include "ir/interp/machine/inputs_file.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "ir/interp/machine/interface.h"
#include "ir/interp/machine/lanes.h"
#include "ir/interp/machine/run.h"
#include "ir/text/scalar.h"
#include "ir/text/text.h"
#include "support/strings.h"

namespace lockstep {
namespace {

using interp::Interface;
using interp::Lanes;
using interp::Leaf;

constexpr std::string_view kMagic = "lockstep-inputs";
constexpr uint64_t kVersion = 2;
constexpr size_t kMaxScalarsInLine = 4096;
constexpr std::array<std::string_view, 9> kFills = {"zero",  "small", "typical", "special", "random",
                                                    "mixed", "unit",  "sparse",  "tiny"};
constexpr std::array<std::string_view, 16> kSettings = {
    "subgroup_size", "active",         "fill",       "seed",       "palette",
    "length",        "default_length", "texel_seed", "texel_grid", "buffers_overlap",
    "workgroup",     "helpers",        "bytes",      "take",       "lenient_non_uniform",
    "texel_wave"};
constexpr std::pair<std::string_view, bool Inputs::*> kSwitches[] = {
    {"texel_grid", &Inputs::texel_grid},
    {"texel_wave", &Inputs::texel_wave},
    {"buffers_overlap", &Inputs::buffers_overlap},
    {"workgroup", &Inputs::whole_workgroup},
    {"lenient_non_uniform", &Inputs::lenient_non_uniform}};

Lanes as_lanes(std::span<const int> list) {
  Lanes lanes = 0;
  for (const int lane : list) lanes |= interp::only(lane);
  return lanes;
}

// The words of `text`, which blanks and any of `separators` part.
std::vector<std::string_view> words_of(std::string_view text, std::string_view separators = "") {
  const std::string gaps = cat(" \t\r", separators);
  std::vector<std::string_view> words;
  for (size_t at = text.find_first_not_of(gaps); at != std::string_view::npos; at = text.find_first_not_of(gaps, at)) {
    const size_t end = std::min(text.find_first_of(gaps, at), text.size());
    words.push_back(text.substr(at, end - at));
    at = end;
  }
  return words;
}

std::optional<uint64_t> parse_count(std::string_view word) {
  return word.starts_with('-') ? std::nullopt : parse_scalar(kI64, word);
}

bool holds_inputs(Storage storage) {
  return storage != Storage::kOutput && storage != Storage::kLocal && storage != Storage::kShared &&
         storage != Storage::kTexture && storage != Storage::kSampler && storage != Storage::kGroupOutput;
}

class Parser {
 public:
  Parser(std::string_view file_name, const Shader& shader, const Shader* other)
      : file_name_(file_name), interface_(shader, other) {}

  Result<Inputs> parse(std::string_view text) {
    bool has_version = false;
    for (const std::string_view line : split(text, '\n')) {
      ++line_number_;
      line_ = line;
      const std::string_view content = trim(line.substr(0, line.find('#')));
      if (content.empty()) continue;
      const size_t equals = content.find('=');
      Result<> done;
      if (!std::exchange(has_version, true)) {
        done = version(words_of(content));
      } else if (equals != std::string_view::npos) {
        done = assignment(trim(content.substr(0, equals)), content.substr(equals + 1));
      } else {
        done = setting(words_of(content, ","));
      }
      if (!done) return std::unexpected(done.error());
    }
    if (!has_version) return fail(cat(file_name_, ": is empty; an inputs file starts with `", kMagic, " 1`"));
    const Lanes all = interp::first_lanes(inputs_.subgroup_size);
    if (highest_lane_ >= inputs_.subgroup_size && !inputs_.whole_workgroup) {
      return fail(cat(file_name_, ':', widest_line_, ": lane ", highest_lane_, " is not in a subgroup of ",
                      inputs_.subgroup_size, "; set subgroup_size"));
    }
    inputs_.active = interp::to_mask(active_.value_or(all));
    return inputs_;
  }

 private:
  // `at` is a part of the current line.
  std::unexpected<Error> error(std::string_view at, const std::string& cause) const {
    const size_t column =
        at.data() >= line_.data() && at.data() <= line_.data() + line_.size() ? at.data() - line_.data() : 0;
    return fail(cat(file_name_, ':', line_number_, ':', column + 1, ": ", cause));
  }

  Result<> version(const std::vector<std::string_view>& words) const {
    const uint64_t number = words.size() == 2 && words[0] == kMagic ? parse_count(words[1]).value_or(0) : 0;
    if (number == 0) return error(line_, cat("an inputs file starts with `", kMagic, " 1`"));
    if (number > kVersion)
      return error(words[1],
                   cat("this is version ", number, " of the format, and this Lockstep reads up to ", kVersion));
    return {};
  }

  Result<std::vector<int>> lanes(std::span<const std::string_view> runs, uint64_t limit) {
    std::vector<int> result;
    for (const std::string_view run : runs) {
      const size_t dash = run.find('-');
      const auto first = parse_count(run.substr(0, dash));
      const auto last = dash == std::string_view::npos ? first : parse_count(run.substr(dash + 1));
      if (!first || !last || *first > *last || *last >= limit)
        return error(run, cat("expected lanes below ", limit, ", as in 0-2,5, not '", run, "'"));
      for (uint64_t lane = *first; lane <= *last; ++lane) result.push_back(static_cast<int>(lane));
    }
    if (result.empty()) return error(line_, "expected lanes, as in 0-2,5");
    if (std::ranges::max(result) > highest_lane_) widest_line_ = line_number_;
    highest_lane_ = std::max(highest_lane_, std::ranges::max(result));
    return result;
  }

  Result<uint64_t> scalar(Type type, std::string_view word) const {
    const auto bits = parse_scalar(type, word);
    if (!bits) return error(word, cat("'", word, "' is not a value of type ", to_string(type)));
    return *bits;
  }

  Result<Type> scalar_type(std::string_view word) const {
    const auto type = parse_type(word);
    if (!type || type->components != 1)
      return error(word, cat("expected a scalar type such as i32 or f32, not '", word, "'"));
    return *type;
  }

  Result<uint64_t> count(std::string_view word, uint64_t limit) const {
    const auto number = parse_count(word);
    if (!number || *number > limit)
      return error(word, cat("expected a number from 0 to ", limit, ", not '", word, "'"));
    return *number;
  }

  // "@buffer.0.1+16"
  Result<Address> raw_address(std::string_view word) const {
    const size_t plus = word.rfind('+');
    const auto offset = plus != std::string_view::npos ? parse_count(word.substr(plus + 1)) : std::nullopt;
    if (!offset) return error(word, cat("expected an address such as @buffer.0.1+16, not '", word, "'"));
    return Address{std::string(word.substr(1, plus - 1)), *offset};
  }

  Result<> setting(const std::vector<std::string_view>& words) {
    if (words.empty()) return error(line_, "expected a setting, or NAME = VALUE");
    const std::string_view key = words[0];
    if (!std::ranges::contains(kSettings, key))
      return error(key, cat("'", key, "' is no setting, and no '=' follows it", suggestion(key, kSettings)));
    if (key == "active" || key == "helpers") {
      return lanes(std::span(words).subspan(1), kMaxLanes).transform([&](const std::vector<int>& list) {
        if (key == "active") active_ = as_lanes(list);
        if (key == "helpers") inputs_.helpers = interp::to_mask(as_lanes(list));
      });
    }
    const auto* flag = std::ranges::find(kSwitches, key, [](const auto& each) { return each.first; });
    const size_t wanted =
        flag != std::end(kSwitches) ? 0 : (key == "length" || key == "bytes" || key == "palette" ? 2 : 1);
    if (words.size() != wanted + 1) return error(key, cat(key, " takes ", wanted, wanted == 1 ? " value" : " values"));
    if (wanted == 0) {
      inputs_.*flag->second = true;
      return {};
    }
    if (key == "length" || key == "bytes") return length(words[1], words[2], key == "bytes");
    if (key == "palette") {
      return scalar_type(words[1]).and_then([&](Type type) {
        return scalar(type, words[2]).transform([&](uint64_t bits) { inputs_.palette.push_back({type, bits}); });
      });
    }
    return single_setting(key, words[1]);
  }

  Result<> single_setting(std::string_view key, std::string_view word) {
    if (key == "fill") {
      const auto* fill = std::ranges::find(kFills, word);
      if (fill == kFills.end())
        return error(word, "fill is one of zero, small, typical, special, random, mixed and unit");
      inputs_.fill = static_cast<Fill>(fill - kFills.begin());
      return {};
    }
    if (key == "take") {
      const auto* name = std::ranges::find(kTakenNames, word);
      if (name == kTakenNames.end()) return error(word, "take is one of narrowing, rewrites, flushing and specials");
      inputs_.taken |= 1 << (name - kTakenNames.begin());
      return {};
    }
    if (key == "subgroup_size") {
      const uint64_t size = parse_count(word).value_or(0);
      if (size < kMinLanes || size > kMaxLanes || !std::has_single_bit(size))
        return error(word, cat("subgroup_size is a power of two from ", kMinLanes, " to ", kMaxLanes));
      inputs_.subgroup_size = static_cast<int>(size);
      return {};
    }
    if (key == "default_length")
      return count(word, low_bits(32)).transform([&](uint64_t n) { inputs_.default_length = n; });
    return count(word, low_bits(64)).transform([&](uint64_t n) {
      (key == "seed" ? inputs_.seed : inputs_.texel_seed) = n;
    });
  }

  Result<> length(std::string_view name, std::string_view word, bool in_bytes) {
    Result<Address> address = error(name, cat("'", name, "' is not the name of a buffer", suggest_variable(name)));
    if (name.starts_with('@')) address = raw_address(name);
    for (const interp::Space& space : interface_.spaces()) {
      for (const Variable* variable : space.variables) {
        if (variable->name == name && space.name.starts_with("buffer")) address = Address{space.name};
      }
    }
    if (!address) return std::unexpected(address.error());
    if (in_bytes) return count(word, kDescriptorStride).transform([&](uint64_t n) { inputs_.sizes[*address] = n; });
    return count(word, low_bits(32)).transform([&](uint64_t n) { inputs_.lengths[*address] = n; });
  }

  std::string suggest_variable(std::string_view path) const {
    std::vector<std::string_view> names;
    for (const interp::Space& space : interface_.spaces()) {
      for (const Variable* variable : space.variables) {
        if (holds_inputs(variable->storage)) names.push_back(variable->name);
      }
    }
    const std::string_view name = path.substr(0, path.find_first_of(".["));
    if (!std::ranges::contains(names, name)) return suggestion(name, names);
    return cat("; '", name, "' has no such part, or an array without a length needs an index");
  }

  Result<std::vector<Leaf>> targets(std::string_view path, bool has_lanes) const {
    std::vector<Leaf> leaves;
    if (path.starts_with('@')) {
      const std::vector<std::string_view> words = words_of(path);
      if (words.size() != 2) return error(path, "an address is followed by its type, as in @buffer.0.1+16 f32");
      const Result<Address> address = raw_address(words[0]);
      const Result<Type> type = scalar_type(words[1]);
      if (!address || !type) return std::unexpected(address ? type.error() : address.error());
      leaves.push_back({*address, *type});
    } else {
      leaves = interface_.find(path, kMaxScalarsInLine);
      if (leaves.empty()) return error(path, cat("'", path, "' names no input of the shader", suggest_variable(path)));
    }
    const auto space = interface_.find_space(leaves[0].address.space);
    if (space && !holds_inputs(interface_.space(*space).storage))
      return error(path, cat("'", path, "' is not an input"));
    if (space && has_lanes && !interface_.space(*space).per_lane)
      return error(path, cat("'", path, "' is the same in all lanes, so it takes no '@'"));
    return leaves;
  }

  Result<> assignment(std::string_view left, std::string_view right) {
    const size_t at = left.find('@', 1);
    const auto leaves = targets(trim(left.substr(0, at)), at != std::string_view::npos);
    if (!leaves) return std::unexpected(leaves.error());
    const auto chosen = at != std::string_view::npos ? lanes(words_of(left.substr(at + 1), ","),
                                                             inputs_.whole_workgroup ? kMaxInvocations : kMaxLanes)
                                                     : std::vector{kAllLanes};
    if (!chosen) return std::unexpected(chosen.error());
    const std::vector<std::string_view> words = words_of(right, ",");
    if (words.size() != 1 && words.size() != leaves->size())
      return error(right, cat("expected one value", leaves->size() > 1 ? cat(" or ", leaves->size()) : "", ", not ",
                              words.size()));
    for (size_t i = 0; i < leaves->size(); ++i) {
      Leaf leaf = (*leaves)[i];
      const Result<uint64_t> bits = scalar(leaf.type, words[words.size() == 1 ? 0 : i]);
      if (!bits) return std::unexpected(bits.error());

      for (const int lane : *chosen) {
        leaf.address.lane = lane;
        inputs_.values[leaf.address] = {leaf.type, *bits};
      }
    }
    return {};
  }

  std::string_view file_name_;
  Interface interface_;
  Inputs inputs_;
  std::optional<Lanes> active_;
  int highest_lane_ = 0;  // That was named so far, and its line.
  int widest_line_ = 0;
  int line_number_ = 0;
  std::string_view line_;
};

// The path by which every one of `readers` finds just that scalar, or else the address and a comment.
std::pair<std::string, std::string> spell(const Address& address, Type type, std::span<const Interface> readers) {
  std::string path;
  for (const Interface& reader : readers) {
    const auto space = reader.find_space(address.space);
    const auto leaf = space ? reader.leaf_at({*space, kAllLanes, address.offset}) : std::nullopt;
    if (path.empty() && leaf) path = leaf->path;
  }
  const auto finds = [&](const Interface& reader) {
    const std::vector<Leaf> found = reader.find(path, 1);
    return found.size() == 1 && found[0].type == type && found[0].address == Address{address.space, address.offset};
  };
  const bool readable = std::ranges::none_of(path, [](char c) { return c <= ' ' || c == '#' || c == '=' || c == '@'; });
  if (!path.empty() && readable && std::ranges::all_of(readers, finds)) return {path, ""};
  return {cat('@', address.space, '+', address.offset, ' ', to_string(type)),
          readable && !path.empty() ? cat("  # ", path) : ""};
}

std::string print_settings(const Inputs& inputs) {
  const Inputs plain;
  const LaneMask active = inputs.active & interp::to_mask(interp::first_lanes(inputs.subgroup_size));
  // An older Lockstep can still read what needs nothing new.
  const bool is_new = inputs.whole_workgroup || inputs.helpers.any() || !inputs.sizes.empty() ||
                      inputs.lenient_non_uniform || inputs.taken != 0 || inputs.fill >= Fill::kUnit ||
                      inputs.texel_wave;
  std::string text = cat(kMagic, ' ', is_new ? kVersion : 1, "\nsubgroup_size ", inputs.subgroup_size, '\n');
  if (!inputs.whole_workgroup) text += cat("active ", lanes_to_string(active), '\n');
  if (inputs.helpers.any()) text += cat("helpers ", lanes_to_string(inputs.helpers), '\n');
  for (size_t i = 0; i < kTakenNames.size(); ++i)
    text += (inputs.taken >> i & 1) != 0 ? cat("take ", kTakenNames[i], '\n') : "";
  if (inputs.fill != plain.fill) text += cat("fill ", kFills[static_cast<size_t>(inputs.fill)], '\n');
  if (inputs.seed != plain.seed) text += cat("seed ", inputs.seed, '\n');
  for (const auto& [type, bits] : inputs.palette)
    text += cat("palette ", to_string(type), ' ', print_scalar(type, bits), '\n');
  if (inputs.texel_seed != plain.texel_seed) text += cat("texel_seed ", inputs.texel_seed, '\n');
  for (const auto& [name, flag] : kSwitches) text += inputs.*flag ? cat(name, '\n') : "";
  for (const auto& [address, size] : inputs.sizes)
    text += cat("bytes @", address.space, '+', address.offset, ' ', size, '\n');
  if (inputs.default_length != plain.default_length) text += cat("default_length ", inputs.default_length, '\n');
  for (const auto& [address, length] : inputs.lengths)
    text += cat("length @", address.space, '+', address.offset, ' ', length, '\n');
  return text;
}

}  // namespace

Result<Inputs> parse_inputs(std::string_view text, std::string_view file_name, const Shader& shader,
                            const Shader* other) {
  return Parser(file_name, shader, other).parse(text);
}

std::string print_inputs(const Inputs& inputs, const Shader& shader, const Shader* other) {
  std::vector<Interface> readers{Interface(shader)};
  if (other != nullptr) readers.emplace_back(*other);
  std::string text = print_settings(inputs);
  for (auto entry = inputs.values.begin(); entry != inputs.values.end();) {
    const auto& [address, value] = *entry;
    // Lanes that follow each other in the map and hold the same value share a line.
    std::vector<int> lanes;
    do {
      if (entry->first.lane != kAllLanes) lanes.push_back(entry->first.lane);
      ++entry;
    } while (entry != inputs.values.end() && !lanes.empty() && entry->second == value &&
             entry->first.offset == address.offset && entry->first.space == address.space);
    const auto [name, comment] = spell(address, value.type, readers);
    text += cat(name, !lanes.empty() ? cat(" @ ", lanes_to_string(lanes)) : "", " = ",
                print_scalar(value.type, value.bits), comment, '\n');
  }
  return text;
}

}  // namespace lockstep
