#include "ir/source/places.h"

#include <algorithm>
#include <map>
#include <vector>

#include "support/strings.h"

namespace lockstep::source {
namespace {

// Room for an array whose length is not known, so that a second one gets a place of its own.
constexpr uint64_t kUnboundedSize = uint64_t{1} << 24;

uint64_t size_of(const Claim& claim) { return claim.is_unbounded ? kUnboundedSize : claim.size; }

class Range {
 public:
  void add(const Claim& claim) { taken_.emplace(*claim.place, claim); }

  // A claim of another name that `claim` would overlap at `place`.
  const Claim* obstacle(const Claim& claim, uint64_t place) const {
    for (const auto& [start, other] : taken_) {
      if (start >= place + size_of(claim)) break;
      if (other.name != claim.name && start + size_of(other) > place) return &other;
    }
    return nullptr;
  }

  uint64_t first_fit(const Claim& claim) const {
    uint64_t place = 0;
    for (const auto& [start, other] : taken_) {
      if (start >= place + size_of(claim)) break;
      const uint64_t end = start + size_of(other);
      place = std::max(place, (end + claim.alignment - 1) / claim.alignment * claim.alignment);
    }
    return place;
  }

 private:
  std::multimap<uint64_t, Claim> taken_;
};

}  // namespace

Result<> settle(std::span<Claim* const> claims) {
  Range range;
  std::map<std::string, uint64_t> given;
  std::map<std::string, Claim> open;  // For each name, what covers its needs in both shaders.
  for (const Claim* claim : claims) {
    if (claim->place) {
      range.add(*claim);
      given.emplace(claim->name, *claim->place);
      continue;
    }
    Claim& joint = open.emplace(claim->name, *claim).first->second;
    joint.size = std::max(joint.size, claim->size);
    joint.alignment = std::max(joint.alignment, claim->alignment);
    joint.is_unbounded |= claim->is_unbounded;
  }

  std::vector<Claim*> order;
  for (auto& [name, joint] : open) order.push_back(&joint);
  std::ranges::stable_sort(order, {}, [&](const Claim* joint) {
    return std::tuple(!given.contains(joint->name), joint->is_unbounded, joint->preferred.value_or(UINT64_MAX));
  });
  for (Claim* joint : order) {
    if (const auto found = given.find(joint->name); found != given.end()) {
      if (const Claim* other = range.obstacle(*joint, found->second)) {
        return unsupported(cat("matching '", joint->name,
                               "' by name: the place that one shader gives it is also that of '", other->name,
                               "'; give it a place in both"));
      }
      joint->place = found->second;
    } else if (joint->preferred && !range.obstacle(*joint, *joint->preferred)) {
      joint->place = joint->preferred;
    } else {
      joint->place = range.first_fit(*joint);
    }
    range.add(*joint);
  }
  for (Claim* claim : claims) {
    if (!claim->place) claim->place = open.at(claim->name).place;
  }
  return {};
}

}  // namespace lockstep::source
