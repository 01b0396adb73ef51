// Where the encoder keeps a shader's local variables. Nobody sees their layout, so they get one that does not change
// when a compiler narrows their scalars or splits them up.
//
// Each field of a struct is an array of its own, and so is each element of an array that only constants index. No two
// of these parts overlap, since an index beyond its bound is undefined behaviour.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ir/access.h"
#include "ir/shader.h"

namespace lockstep::smt {

class Locals {
 public:
  struct Part {
    std::string name;
    Access access;           // Its addresses count scalars.
    bool is_read = false;    // By any instruction of the shader.
    bool is_certain = true;  // Not if an index that was taken to be a constant is none; the rest is then arbitrary.
  };
  // The value of a source of the access, if it is a constant.
  using Constants = std::function<std::optional<uint64_t>(uint32_t source)>;

  // `prefix` starts each name.
  // Unless `sized_length` is 0, arrays whose length has a formula get room for that many elements.
  Locals(const Shader& shader, std::string prefix, uint32_t sized_length = 0);

  Part locate(const Instr& access, const Constants& constants);

  // Unrolling makes more indices constants. split_further() goes by those that locate() has seen since watch(), and
  // says whether that changes anything.
  void watch() { seen_indexed_.clear(); }
  bool split_further();

 private:
  // A variable, and the fields on the way to one of its arrays.
  using Route = std::vector<uint32_t>;

  std::string prefix_;
  uint32_t sized_length_;
  std::set<Route> indexed_;
  std::set<Route> seen_indexed_;
  std::set<Route> read_;
};

}  // namespace lockstep::smt
