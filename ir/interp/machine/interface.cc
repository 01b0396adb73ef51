#include "ir/interp/machine/interface.h"

#include <algorithm>
#include <charconv>

#include "ir/attributes.h"
#include "ir/coherence.h"
#include "ir/overlap.h"
#include "support/strings.h"

namespace lockstep::interp {
namespace {

using Shape = DataType::Shape;

constexpr std::string_view kComponents = "xyzw";
constexpr uint64_t kTexelStride = kChannelStride * kMaxComponents;
// The bits that a texel's address gives to each index. Larger indices are hashed, and such a texel has no name.
constexpr std::array<int, kImageIndices> kTexelIndexBits = {8, 18, 16, 12, 4};
constexpr uint64_t kHashedTexel = uint64_t{1} << 63;

bool descend(const DataType& type, uint64_t offset, Leaf& leaf) {
  const auto found = [&](const std::string& step, bool general) {
    leaf.path = step + leaf.path;
    if (general) leaf.general_path = step + leaf.general_path;
    return true;
  };
  if (type.shape == Shape::kValue) {
    for (int c = 0; c < type.value.components; ++c) {
      if (offset != c * type.stride) continue;
      leaf.type = type.value.scalar();
      leaf.is_unsigned = type.is_unsigned;
      return found(type.value.components == 1 ? "" : cat('.', kComponents[c]), true);
    }
  } else if (type.shape == Shape::kStruct) {
    for (const DataType& field : type.parts) {
      if (offset >= field.offset && descend(field, offset - field.offset, leaf))
        return found(cat('.', field.name), true);
    }
  } else if (type.stride != 0) {
    // The columns of a row-major matrix interleave, so each has to be tried.
    const uint64_t last = offset / type.stride;
    for (uint64_t i = type.shape == Shape::kMatrix ? 0 : last; i <= last && (type.length == 0 || i < type.length);
         ++i) {
      if (descend(type.parts[0], offset - (i * type.stride), leaf)) return found(cat('[', i, ']'), type.length != 0);
    }
  }
  return false;
}

// "image[x,y,z]", with the descriptor in brackets of its own before it, and the sample last.
std::optional<Leaf> texel_leaf(const Variable& image, uint64_t offset, Leaf leaf) {
  const DataType& texel = element_of(image);
  const uint64_t channel = offset % kTexelStride / kChannelStride;
  if (offset >= kHashedTexel || offset % kChannelStride != 0 || channel >= texel.value.components) return std::nullopt;
  std::array<uint64_t, kImageIndices> indices{};
  offset /= kTexelStride;
  for (size_t i = kImageIndices; i-- > 0; offset >>= kTexelIndexBits[i])
    indices[i] = offset & low_bits(kTexelIndexBits[i]);
  size_t count = kImageIndices;
  while (count > 3 && indices[count - 1] == 0) --count;
  leaf.path = image.is_descriptor_array() || indices[0] != 0 ? cat(image.name, '[', indices[0], ']') : image.name;
  for (size_t i = 1; i < count; ++i) leaf.path += cat(i == 1 ? '[' : ',', indices[i]);
  leaf.path += cat("].", kComponents[channel]);
  leaf.general_path = cat(image.name, '.', kComponents[channel]);
  leaf.type = texel.value.scalar();
  leaf.is_unsigned = texel.is_unsigned;
  return leaf;
}

// Takes "[1,2]" from the front of `path`.
std::optional<std::vector<uint32_t>> take_indices(std::string_view& path) {
  const size_t close = path.find(']');
  if (!path.starts_with('[') || close == std::string_view::npos) return std::nullopt;
  std::vector<uint32_t> indices;
  for (const std::string_view part : split(path.substr(1, close - 1), ',')) {
    const std::string_view digits = trim(part);
    const char* last = digits.data() + digits.size();
    const auto [end, error] = std::from_chars(std::to_address(digits.begin()), last, indices.emplace_back());
    if (error != std::errc{} || end != last) return std::nullopt;
  }
  path.remove_prefix(close + 1);
  return indices;
}

bool take_name(std::string_view& path, std::string_view name) {
  if (!path.starts_with(name)) return false;
  if (path.size() > name.size() && path[name.size()] != '.' && path[name.size()] != '[') return false;
  path.remove_prefix(name.size());
  return true;
}

// Gathers the addresses at or below `rest`. Fails if that names nothing, or more than `limit` scalars.
bool gather(const DataType& type, uint64_t address, std::string_view rest, size_t limit, std::vector<uint64_t>& out) {
  if (type.shape == Shape::kValue) {
    const size_t before = out.size();
    for (int c = 0; c < type.value.components; ++c) {
      if (rest.empty() || rest == cat('.', kComponents[c])) out.push_back(address + (c * type.stride));
    }
    return out.size() > before && out.size() <= limit;
  }
  if (type.shape == Shape::kStruct) {
    for (const DataType& field : type.parts) {
      std::string_view below = rest;
      if (rest.empty() && !gather(field, address + field.offset, rest, limit, out)) return false;
      if (take_name(below, cat('.', field.name))) return gather(field, address + field.offset, below, limit, out);
    }
    return rest.empty();
  }
  if (rest.starts_with('[')) {
    const auto index = take_indices(rest);
    return index && index->size() == 1 && (type.length == 0 || index->front() < type.length) &&
           gather(type.parts[0], address + (index->front() * type.stride), rest, limit, out);
  }
  for (uint32_t i = 0; i < type.length; ++i) {
    if (!gather(type.parts[0], address + (i * type.stride), rest, limit, out)) return false;
  }
  return type.length != 0;
}

bool gather_texel(const Variable& image, std::string_view rest, std::vector<uint64_t>& out) {
  std::array<uint64_t, kImageIndices> indices{};
  auto coordinates = take_indices(rest);
  if (coordinates && coordinates->size() == 1 && rest.starts_with('[')) {
    indices[0] = coordinates->front();
    coordinates = take_indices(rest);
  }
  if (!coordinates || coordinates->size() >= kImageIndices) return false;
  std::ranges::copy(*coordinates, indices.begin() + 1);
  DataType texel = element_of(image);
  texel.stride = kChannelStride;
  return gather(texel, texel_address(indices), rest, kMaxComponents, out);
}

bool can_match(const DataType& type, std::string_view rest) {
  if (rest.empty()) return true;
  if (type.shape == Shape::kValue) return rest.size() == 2 && kComponents.find(rest[1]) < type.value.components;
  if (type.shape == Shape::kStruct) {
    return std::ranges::any_of(type.parts, [&](const DataType& field) {
      std::string_view below = rest;
      return take_name(below, cat('.', field.name)) && can_match(field, below);
    });
  }
  return (!rest.starts_with('[') || take_indices(rest)) && can_match(type.parts[0], rest);
}

}  // namespace

Interface::Interface(const Shader& shader, const Shader* other)
    : shader_(&shader),
      is_any_vulkan_(shader.vulkan_rules || (other != nullptr && other->vulkan_rules)),
      are_all_vulkan_(shader.vulkan_rules && (other == nullptr || other->vulkan_rules)) {
  spaces_.reserve(shader.variables().size());
  variables_.reserve(2 * shader.variables().size());
  for (std::vector<uint32_t>& indices : space_of_) indices.reserve(shader.variables().size());
  const std::array both = {&shader, other};
  const std::span<const Shader* const> shaders = std::span(both).first(other != nullptr ? 2 : 1);
  for (size_t side = 0; side < shaders.size(); ++side) {
    has_memory_model_ |= has_attribute(shaders[side]->attributes, kMemoryModelAttribute);
    for (const auto& variable : shaders[side]->variables()) space_of_[side].push_back(add(*variable, side == 0));
  }
  for (const Variable* variable : event_variables(shader.stage)) add(*variable, true);
  const std::map<std::string, Granule> granules = find_granules(shaders);
  for (const Variable* variable : granules.empty() ? std::span<const Variable*>() : variables_) {
    if (const auto found = granules.find(overlap_group(*variable)); found != granules.end() && found->second.is_written)
      spaces_[by_name_.at(variable->space())].granule = found->second.bytes;
  }
}

uint32_t Interface::add(const Variable& variable, bool is_first) {
  const auto [entry, added] = by_name_.try_emplace(variable.space(), static_cast<uint32_t>(spaces_.size()));
  if (added) {
    const Storage storage = variable.storage;
    // A run of a tessellation control shader is of one patch.
    const bool is_of_patch = shader_->stage == Stage::kTessControl && variable.builtin != "InvocationId";
    const bool per_lane = storage == Storage::kOutput || storage == Storage::kLocal || storage == Storage::kPayload ||
                          (storage == Storage::kInput && !variable.is_uniform() && !is_of_patch);
    spaces_.push_back({entry->first, hash_text(entry->first), storage, per_lane});
  }
  Space& space = spaces_[entry->second];
  space.writable |= variable.is_writable();
  space.aliased |= variable.may_overlap() && is_first;
  space.zeroed |= variable.zeroed;
  if (const std::optional<RunTimeArray> array = semantics_of(variable) != 0 ? run_time_array(variable) : std::nullopt) {
    space.has_several_arrays |= space.array && space.array != array;
    space.array = space.array.value_or(*array);
  }
  space.variables.push_back(&variable);
  variables_.push_back(&variable);
  return entry->second;
}

uint32_t Interface::event_space(Op op, bool is_answer) const {
  return by_name_.at(cat(is_answer ? "in." : "out.", info(op).name));
}

std::optional<uint32_t> Interface::find_space(const std::string& name) const {
  const auto entry = by_name_.find(name);
  return entry == by_name_.end() ? std::nullopt : std::optional(entry->second);
}

std::optional<Leaf> Interface::leaf_at(const Place& place) const {
  for (const Variable* variable : spaces_[place.space].variables) {
    if (auto leaf = leaf_in(*variable, place.offset)) return leaf;
  }
  return std::nullopt;
}

std::string Interface::name_of(const Place& place) const {
  // An emitted vertex lies as many strides above the outputs as its number, from 1.
  if (const uint64_t vertex = place.offset / kEventStride; vertex != 0 && shader_->stage == Stage::kGeometry &&
                                                           spaces_[place.space].storage == Storage::kOutput &&
                                                           place.space != event_space(Op::kEmitVertex, false))
    return cat(name_of({place.space, place.lane, place.offset % kEventStride}), " of emit_vertex[", vertex - 1, ']');
  const auto leaf = leaf_at(place);
  return leaf ? leaf->path : cat('@', spaces_[place.space].name, '+', place.offset);
}

std::vector<Leaf> Interface::find(std::string_view path, size_t limit) const {
  for (const Variable* variable : variables_) {
    std::string_view rest = path;
    std::vector<uint64_t> addresses;
    if (!take_name(rest, variable->name)) continue;
    if (variable->storage == Storage::kImage
            ? !gather_texel(*variable, rest, addresses)
            : !gather(variable->type, variable->base_address(), rest, limit, addresses))
      continue;
    std::vector<Leaf> leaves;
    for (const uint64_t address : addresses) {
      if (auto leaf = leaf_in(*variable, address)) leaves.push_back(std::move(*leaf));
    }
    return leaves;
  }
  return {};
}

std::optional<Leaf> leaf_in(const Variable& variable, uint64_t offset) {
  Leaf leaf{.address = {variable.space(), offset}};
  if (variable.storage == Storage::kMemory) return std::nullopt;
  if (variable.storage == Storage::kImage) return texel_leaf(variable, offset, std::move(leaf));
  if (offset < variable.base_address() || !descend(variable.type, offset - variable.base_address(), leaf))
    return std::nullopt;
  leaf.path = variable.name + leaf.path;
  leaf.general_path = variable.name + leaf.general_path;
  return leaf;
}

bool path_matches(std::string_view pattern, std::string_view path) {
  while (!pattern.empty() && !path.empty()) {
    if (path.front() == pattern.front()) {
      pattern.remove_prefix(1);
      path.remove_prefix(1);
    } else if (!take_indices(path)) {
      return false;
    }
  }
  return pattern.empty() && (path.empty() || path.front() == '.' || path.front() == '[');
}

bool has_matching_path(std::string_view pattern, const Variable& variable) {
  return take_name(pattern, variable.name) && can_match(variable.type, pattern);
}

uint64_t texel_address(const std::array<uint64_t, kImageIndices>& indices) {
  uint64_t packed = 0;
  uint64_t hash = 0;
  bool fits = true;
  for (size_t i = 0; i < kImageIndices; ++i) {
    packed = packed << kTexelIndexBits[i] | indices[i];
    hash = mix(hash, indices[i]);
    fits &= indices[i] <= low_bits(kTexelIndexBits[i]);
  }
  return fits ? packed * kTexelStride : (hash * kTexelStride) | kHashedTexel;
}

}  // namespace lockstep::interp
