// Collects the sections of a module, shares types and constants, and notes the capabilities that they need.
#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "ir/foreign.h"
#include "ir/spirv/binary.h"
#include "ir/spirv/vocabulary.h"
#include "support/strings.h"

namespace lockstep::spirv {

template <typename Enum>
constexpr uint32_t word(Enum value) {
  return static_cast<uint32_t>(value);
}

void append(Words& section, Code code, const Words& operands = {});
Words joined(Words first, const Words& rest);
// `operands`, and then the literal string.
Words with_text(Words operands, std::string_view text);
// The spelling of a foreign type or instruction.
Spelling spelling_in(std::string_view text);
// A decimal number within an attribute.
uint32_t number_in(std::string_view text);

// The enumerator that `to_text` gives this name.
template <typename Enum>
Enum named(std::string_view name, const char* (*to_text)(Enum), std::string_view kind) {
  for (uint32_t value = 0; value < kEnumerantsEnd && name != "Unknown"; ++value) {
    if (name == to_text(static_cast<Enum>(value))) return static_cast<Enum>(value);
  }
  refuse(cat("the ", kind, " '", name, "', which SPIR-V does not have"));
}

class Writer {
 public:
  explicit Writer(uint32_t minor_version) : minor_version_(minor_version) {}

  Words entry_point;  // With the memory model and the execution modes.
  Words functions;

  uint32_t minor_version() const { return minor_version_; }
  Id new_id() { return bound_++; }
  // The extension is asked for only before the minor version that has it in its core.
  void require(Capability capability, std::string_view extension = "", uint32_t core_since = ~0U);
  void require(std::string_view extension) { extensions_.emplace(extension); }
  bool has(Capability capability) const { return capabilities_.contains(capability); }
  bool has(std::string_view extension) const { return extensions_.contains(std::string(extension)); }
  Id instruction_set(std::string_view name);
  Id glsl() { return instruction_set("GLSL.std.450"); }

  void name(Id id, std::string_view text);
  void name_member(Id id, uint32_t member, std::string_view text);
  void decorate(Id id, Decoration decoration, const Words& operands = {});
  void decorate_member(Id id, uint32_t member, Decoration decoration, const Words& operands = {});

  // A type, a constant or a variable. `type` is 0 for a type. The second form shares equal ones.
  Id declare(Code code, Id type, const Words& operands);
  Id shared(Code code, Id type, const Words& operands);
  const Words& operands_of(Id type) const { return types_.at(type); }
  // Values are unsigned, except where a variable or a relaxed precision needs a sign.
  Id type(Type type, bool is_signed = false);
  Id pointer(StorageClass storage, Id pointee) { return shared(Code::OpTypePointer, 0, {word(storage), pointee}); }
  Id constant(Type type, const Bits& bits, bool is_signed = false);
  Id u32(uint32_t value) { return constant(kI32, {value}); }
  Id undef(Type of, bool is_signed = false) { return shared(Code::OpUndef, type(of, is_signed), {}); }

  Words finish() const;

 private:
  uint32_t minor_version_;
  Id bound_ = 1;
  std::map<std::string, Id, std::less<>> instruction_sets_;
  std::set<Capability> capabilities_ = {Capability::Shader};
  std::set<std::string> extensions_;
  Words names_;
  Words decorations_;
  Words globals_;
  std::map<Words, Id> shared_;
  std::map<Id, Words> types_;
};

// A scalar as the operands of OpConstant or of a case.
Words literal(Type type, uint64_t bits, bool is_signed = false);

}  // namespace lockstep::spirv
