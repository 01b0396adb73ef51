// A well-formed SPIR-V module, open to changes of its names and decorations.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/spirv/binary.h"
#include "ir/spirv/vocabulary.h"

namespace lockstep::source {

class Module {
 public:
  struct Instruction {
    spv::Op op;
    spirv::Words operands;
  };

  // What has a name or a decoration: an id, or a member of that struct.
  struct Subject {
    uint32_t id;
    std::optional<uint32_t> member = {};
    auto operator<=>(const Subject&) const = default;
  };

  struct Global {
    uint32_t id;
    spv::StorageClass storage;
    uint32_t type;  // What it points to.
  };

  explicit Module(std::span<const uint32_t> words);
  spirv::Words words() const;

  bool has(spv::Op op) const;
  // Whether a variable of its own, and not only the interface, holds an image or a sampler.
  bool copies_resources() const;
  const std::vector<Global>& globals() const { return globals_; }
  // A type or a constant; OpNop for any other id.
  const Instruction& definition(uint32_t id) const;
  // The members' types; none unless it is a struct.
  std::span<const uint32_t> members(uint32_t type) const;
  // The type within all arrays.
  uint32_t innermost(uint32_t type) const;
  // An array's length, at the default of a specialisation constant. None if it is computed, or known only at run time.
  std::optional<uint32_t> length(uint32_t array) const;

  std::string name(Subject subject) const;
  void rename_all(const std::function<std::string(const std::string&)>& change);

  // Its first operand, or 0 if it has none.
  std::optional<uint32_t> decoration(Subject subject, spv::Decoration kind) const;
  std::string text_decoration(Subject subject, spv::Decoration kind) const;
  // Sets the operand of a decoration. A member must have it already.
  void decorate(Subject subject, spv::Decoration kind, uint32_t value);
  // Removes HLSL's semantics and the like, for which a device would need an extension.
  void drop_reflection();

 private:
  // An operand: where a name or a decoration's value starts.
  struct Position {
    size_t instruction;
    size_t operand;
  };

  void index(size_t at);
  bool has_resource(uint32_t type) const;
  std::span<const uint32_t> operands_from(Position position) const;

  spirv::Words header_;
  std::vector<Instruction> instructions_;
  size_t first_type_ = 0;  // New decorations go before it; those from `given_` on are such.
  size_t given_ = 0;
  std::vector<Global> globals_;
  std::map<uint32_t, size_t> definitions_;
  std::map<Subject, Position> names_;
  std::map<std::pair<Subject, spv::Decoration>, Position> decorations_;
};

}  // namespace lockstep::source
