// What depends on a branch or an index that may go either way. A run takes one way, and marks all that any could touch.
#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <vector>

#include "ir/access.h"
#include "ir/interp/machine/error_bound.h"
#include "ir/interp/machine/inputs.h"
#include "ir/interp/machine/lanes.h"
#include "ir/interp/machine/table.h"
#include "ir/shader.h"

namespace lockstep::interp {

// All that a construct's branch decides, up to where its lanes are sure to meet again.
struct Influence {
  const Instr* until = nullptr;  // A construct; null for the end of the function.
  std::vector<const Instr*> values;
  std::vector<const Instr*> stores;
  bool crosses_lanes = false;
  bool has_events = false;  // Which may change anything that comes later.
};
Influence influence_of(const Shader& shader, const Instr& construct);

// Whether lanes that run `instr` never begin another iteration of the loop around it.
bool leaves_its_loop(const Instr& instr);

// The places that may or may not have been written.
class UndecidedPlaces {
 public:
  void clear() { *this = {}; }
  bool empty() const { return by_space_.empty() && !all_; }
  void add_all(const ErrorBound& why) { all_.emplace().follow(why); }
  // Any that `store` can reach, in `lanes` from lane `first` of the workgroup on.
  void add(uint32_t space, const Instr& store, int first, Lanes lanes, const ErrorBound& why);
  std::optional<ErrorBound> at(const Place& place) const;

 private:
  struct Reach {
    const Instr* store;
    uint64_t first = 0;
    uint64_t last = UINT64_MAX;
    uint64_t period = 0;  // If not 0, only the first `size` bytes of each.
    uint64_t size = 0;
    std::bitset<kMaxInvocations> lanes = {};
    ErrorBound why = {};
  };

  std::map<uint32_t, std::vector<Reach>> by_space_;
  std::optional<ErrorBound> all_;
};

}  // namespace lockstep::interp
