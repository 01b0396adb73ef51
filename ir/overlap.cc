#include "ir/overlap.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <vector>

#include "ir/access.h"

namespace lockstep {
namespace {

// The bytes that an access may touch: the first `size` of each `period`, from `first` to `last`.
struct Reach {
  int bytes;
  uint64_t first;
  uint64_t last;
  uint64_t period;
  uint64_t size;
  auto operator<=>(const Reach&) const = default;
};

Reach reach_of(const Instr& instr) {
  const Access access = *resolve_access(instr);
  const int bytes = access.type.scalar_bytes();
  if (instr.variable->may_overlap() || instr.op == Op::kForeignAccess) return {bytes, 0, UINT64_MAX, 1, 1};
  const uint64_t size = ((access.type.components - 1) * access.component_stride) + bytes;
  const uint64_t first = access.offset % kDescriptorStride;
  Reach reach{bytes, first, first + size - 1, 0, size};
  for (const Access::Step& step : access.steps) {
    if (step.stride == kDescriptorStride) continue;
    reach.period = std::gcd(reach.period, step.stride);
    reach.last += step.length == 0 ? kDescriptorStride : step.stride * (step.length - 1);
  }
  return reach;
}

bool may_meet(const Reach& a, const Reach& b) {
  if (a.last < b.first || b.last < a.first) return false;
  const uint64_t period = std::gcd(a.period, b.period);
  if (period == 0) return true;
  const uint64_t ahead = (period + (b.first % period) - (a.first % period)) % period;
  return ahead < a.size || period - ahead < b.size;
}

bool has_layout(const Variable& variable) {
  const Storage storage = variable.storage;
  return storage == Storage::kBuffer || storage == Storage::kUniform || storage == Storage::kPush ||
         storage == Storage::kMemory || (storage == Storage::kShared && variable.aliased);
}

struct Uses {
  std::set<Reach> reaches;
  std::map<const Shader*, int> widths;  // Sets of sizes, which are bits.
  bool is_written = false;
};

bool mixes_widths(const std::set<Reach>& reaches) {
  for (auto a = reaches.begin(); a != reaches.end(); ++a) {
    const auto meets = [&](const Reach& b) { return may_meet(*a, b); };
    if (std::any_of(reaches.lower_bound({a->bytes + 1}), reaches.end(), meets)) return true;
  }
  return false;
}

}  // namespace

std::string overlap_group(const Variable& variable) { return variable.may_overlap() ? "aliased" : variable.space(); }

std::map<std::string, Granule> find_granules(std::span<const Shader* const> shaders) {
  std::map<std::string, Uses> groups;
  for (const Shader* shader : shaders) {
    std::vector<Uses*> of_variable;
    for (const auto& variable : shader->variables())
      of_variable.push_back(has_layout(*variable) ? &groups[overlap_group(*variable)] : nullptr);
    for (const auto& function : shader->functions()) {
      for (const Instr* instr : function->instructions()) {
        Uses* uses = instr->is(OpClass::kMemory) ? of_variable[instr->variable->id] : nullptr;
        if (uses == nullptr || instr->op == Op::kArrayLength) continue;
        uses->widths[shader] |= uses->reaches.insert(reach_of(*instr)).first->bytes;
        uses->is_written |= may_write(*instr);
      }
    }
  }
  std::map<std::string, Granule> granules;
  for (const auto& [name, uses] : groups) {
    if (!mixes_widths(uses.reaches)) continue;
    granules[name] = {uses.reaches.begin()->bytes, uses.is_written,
                      uses.widths.begin()->second != uses.widths.rbegin()->second};
  }
  return granules;
}

}  // namespace lockstep
