// In Vulkan's memory model a release barrier A synchronises with an acquire barrier B through a control barrier C if A
// is before C or is C, and C is before B or is B. So barriers in a row may be combined as long as none passes another,
// and a wider scope or more storage classes only add to what is ordered.
#include "smt/refine/fences.h"

#include <algorithm>
#include <array>

#include "ir/coherence.h"

namespace lockstep::smt {
namespace {

constexpr uint32_t kStorageClasses = 0x1fc0;

// SPIR-V's Scopes, from Invocation to CrossDevice.
constexpr std::array<uint8_t, 6> kScopesByWidth = {4, 3, 2, 5, 1, 0};

uint32_t spelt_out(uint32_t semantics) {
  return (semantics & kAcquireRelease) != 0 ? (semantics & ~kAcquireRelease) | kAcquire | kRelease : semantics;
}

// Availability and visibility operations form chains that depend on their number, so barriers with them stay apart.
bool is_plain(const Fence& fence) {
  return (spelt_out(fence.semantics) & ~(kAcquire | kRelease | kStorageClasses)) == 0 &&
         std::ranges::contains(kScopesByWidth, fence.memory_scope);
}

bool waits_alike(const Fence& a, const Fence& b) {
  return a.waits && b.waits && a.execution_scope == b.execution_scope;
}

bool includes(const Fence& after, const Fence& before) {
  return (!before.waits || waits_alike(before, after)) &&
         (spelt_out(before.semantics) & ~spelt_out(after.semantics)) == 0 &&
         std::ranges::find(kScopesByWidth, before.memory_scope) <=
             std::ranges::find(kScopesByWidth, after.memory_scope);
}

}  // namespace

bool only_adds_availability(std::span<const Fence> before, std::span<const Fence> after) {
  return !before.empty() && std::ranges::equal(before, after, [](const Fence& old, const Fence& now) {
    return old.waits == now.waits && old.execution_scope == now.execution_scope &&
           old.memory_scope == now.memory_scope &&
           now.semantics == (old.semantics | (now.semantics & (kMakeAvailable | kMakeVisible)));
  });
}

bool orders_as_much(std::span<const Fence> before, std::span<const Fence> after) {
  if (before.empty() || !std::ranges::all_of(before, is_plain) || !std::ranges::all_of(after, is_plain)) return false;
  // Waiting is undefined unless all lanes of the scope come, which only BEFORE's own waiting shows.
  for (const Fence& fence : after) {
    if (fence.waits && std::ranges::none_of(before, [&](const Fence& old) { return waits_alike(old, fence); }))
      return false;
  }
  auto next = after.begin();
  return std::ranges::all_of(before, [&](const Fence& old) {
    next = std::find_if(next, after.end(), [&](const Fence& fence) { return includes(fence, old); });
    return next != after.end();
  });
}

}  // namespace lockstep::smt
