// The address spaces of one shader, or of two that are compared, and the names of the places in them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ir/access.h"
#include "ir/interp/machine/events.h"
#include "ir/interp/machine/inputs.h"
#include "ir/interp/machine/table.h"
#include "ir/shader.h"

namespace lockstep::interp {

struct Space {
  std::string name;
  uint64_t hash = 0;  // Of the name.
  Storage storage = Storage::kLocal;
  bool per_lane = false;
  bool writable = false;
  bool aliased = false;
  SmallVector<const Variable*, 6> variables;  // Those of the first shader come first.
  std::optional<RunTimeArray> array = {};     // The first among them, which Inputs::lengths counts the elements of.
  bool has_several_arrays = false;            // Another starts elsewhere, or has another stride.
  bool zeroed = false;
  int granule = 0;  // If not 0, it is held in cells of this many bytes; see ir/overlap.h.

  // Where a run writes nothing, the next reader finds what was there, and not an undefined value.
  bool keeps_contents() const { return storage != Storage::kOutput && storage != Storage::kGroupOutput; }
  bool starts_undefined() const { return storage == Storage::kShared || storage == Storage::kGroupOutput; }
};

// A scalar of a variable, with its name.
struct Leaf {
  Address address;
  Type type;
  bool is_unsigned = false;
  std::string path;          // "dst.lane[3].u[0]"
  std::string general_path;  // Without the index of an array that has no declared length: "dst.lane.u[0]"
};

class Interface {
 public:
  explicit Interface(const Shader& shader, const Shader* other = nullptr);

  const Shader& shader() const { return *shader_; }
  // Whether the shaders follow Vulkan's rules.
  bool is_any_vulkan() const { return is_any_vulkan_; }
  bool are_all_vulkan() const { return are_all_vulkan_; }
  const std::vector<Space>& spaces() const { return spaces_; }
  const Space& space(uint32_t index) const { return spaces_[index]; }
  std::optional<uint32_t> find_space(const std::string& name) const;
  // `shader` is one of the two.
  uint32_t space_of(const Shader& shader, const Variable& variable) const {
    return space_of_[&shader == shader_ ? 0 : 1][variable.id];
  }

  bool has_addresses() const { return by_name_.contains("memory"); }
  bool has_memory_model() const { return has_memory_model_; }
  // Those of event_variables().
  uint32_t event_space(Op op, bool is_answer) const;
  uint32_t event_count_space() const { return by_name_.at(std::string(kEventCountSpace)); }

  Address address_of(const Place& place) const { return {spaces_[place.space].name, place.offset, place.lane}; }
  // The scalar that starts there, in the first variable that has one.
  std::optional<Leaf> leaf_at(const Place& place) const;
  // Its path, or else its address, as in "@buffer.0.1+16".
  std::string name_of(const Place& place) const;
  // The scalars at or below `path`, in the first variable that it fits. None if there would be more than `limit`.
  std::vector<Leaf> find(std::string_view path, size_t limit) const;

 private:
  uint32_t add(const Variable& variable, bool is_first);

  const Shader* shader_;
  bool has_memory_model_ = false;
  bool is_any_vulkan_;
  bool are_all_vulkan_;
  std::vector<Space> spaces_;
  std::vector<const Variable*> variables_;
  std::unordered_map<std::string, uint32_t> by_name_;
  std::array<std::vector<uint32_t>, 2> space_of_;
};

std::optional<Leaf> leaf_in(const Variable& variable, uint64_t offset);
// Whether `path` is at or below `pattern`, which may leave out any index in brackets.
bool path_matches(std::string_view pattern, std::string_view path);
// Whether some scalar of the variable has a path that matches.
bool has_matching_path(std::string_view pattern, const Variable& variable);

// An image is laid out as if it were a buffer: each texel has an address, and its channels are kChannelStride apart.
inline constexpr uint64_t kChannelStride = 8;
uint64_t texel_address(const std::array<uint64_t, kImageIndices>& indices);

}  // namespace lockstep::interp
