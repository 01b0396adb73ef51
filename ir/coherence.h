// How far an access takes part in synchronisation, in the words of the Vulkan memory model. A module in the GLSL450
// model says the same with Coherent, which holds within the queue family; its shared memory is coherent within the
// workgroup, and a patch's outputs within the patch.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ir/shader.h"

namespace lockstep {

// SPIR-V's Scopes.
enum Scope : uint8_t {
  kCrossDeviceScope,
  kDeviceScope,
  kWorkgroupScope,
  kSubgroupScope,
  kInvocationScope,
  kQueueFamilyScope,
  kShaderCallScope,
};

// Bits of SPIR-V's Memory Semantics.
enum Semantics : uint16_t {
  kAcquire = 0x2,
  kRelease = 0x4,
  kAcquireRelease = 0x8,
  kOrderingBits = 0x1e,
  kBufferMemory = 0x40,
  kSharedMemory = 0x100,
  kImageMemory = 0x800,
  kOutputMemory = 0x1000,
  kMakeAvailable = 0x2000,
  kMakeVisible = 0x4000,
};

// Whether all that lies in one instance of `inner` lies in one of `outer`.
bool scope_includes(uint8_t outer, uint8_t inner);

struct Coherence {
  bool is_private = true;
  uint8_t scope = kInvocationScope;  // Within which it makes its value available or visible by itself.

  bool includes(const Coherence& other) const {
    return (!is_private || other.is_private) && scope_includes(scope, other.scope);
  }
  bool operator==(const Coherence&) const = default;
};

// Accesses in one direction to memory that two shaders can both name. Shared variables are all one.
struct AccessGroup {
  std::string memory;
  bool writes;
  auto operator<=>(const AccessGroup&) const = default;
};
// Nothing for an atomic, which is coherent by itself, and for what lanes do not share.
std::optional<AccessGroup> group_of(const Instr& instr);

// Of an access to memory that lanes share.
Coherence coherence_of(const Shader& shader, const Instr& access);
// The bit of Memory Semantics that orders this variable; 0 if lanes do not share it.
uint32_t semantics_of(const Variable& variable);

// What a barrier or an atomic waits for and orders.
struct Ordering {
  uint8_t execution_scope;
  uint8_t memory_scope;
  uint32_t semantics;
};
// With what the GLSL450 model leaves unsaid: its Device is the queue family, and a patch's barrier orders its outputs.
Ordering spell_out_ordering(const Shader& shader, const Instr& instr);

// Whether the variable has a decoration, or a member around that offset has.
bool is_decorated(const Variable& variable, uint64_t offset, std::string_view name);

}  // namespace lockstep
