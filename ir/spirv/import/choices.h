// Logical pointers, images and samplers that are chosen at run time, or held in variables.
//
// Where one has to be a value, it is four integers: the number of its shape, which is a variable and a way through its
// type, and the indices on that way. An instruction that uses it is translated once for each shape, in a switch. Which
// shapes there are, and which of them reach a use, is known only afterwards, so such a module is imported again until
// that settles. A use that only one shape reaches then needs no switch.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "ir/spirv/import/value.h"

namespace lockstep::spirv {

class Context;

// Thrown where an instruction needs to know what this id is.
struct Undecided {
  Id id;
  bool is_held = false;  // It is a pointer to a variable, and what that holds is needed in its place.
};

class Choices {
 public:
  Operand encode(Context& c, Id type, const Value& handle);
  Value decode(Context& c, Id id, uint32_t number, Operand encoded) const;
  // The number of the one shape that is known to reach this use, if it is one.
  std::optional<uint32_t> only_one(const Context& c, Id id) const;

  // Calls `translate` for each shape that it may have, and defines the instruction's result.
  void split(Context& c, const Inst& inst, const Undecided& what, const std::function<void()>& translate);

  // After an import, once locals are promoted: whether another would come out otherwise.
  bool learn();

 private:
  static constexpr uint64_t kVaries = ~uint64_t{0};

  struct Way {
    Id root = 0;
    uint32_t member = 0;
    std::vector<uint64_t> indices;  // kVaries for one that is in the value.
    Id pointee = 0;
    bool is_by_bytes = false;
    Qualifiers qualifiers;
    bool non_uniform_index = false;
    bool relaxed = false;
    bool operator==(const Way&) const = default;
  };
  struct Shape {
    Id type;
    Way pointer;
    Way sampler;
    bool operator==(const Shape&) const = default;
  };
  using Use = std::pair<uint32_t, Id>;  // An inlined call, and the id in it.

  std::vector<Shape> shapes_;  // Numbered from 1, since 0 is the null pointer.
  size_t settled_shapes_ = 0;
  std::map<Use, std::set<uint32_t>> reaching_;
  std::vector<std::pair<Use, const Instr*>> switches_;
};

}  // namespace lockstep::spirv
