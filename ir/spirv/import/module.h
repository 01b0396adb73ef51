// A valid module, indexed: instructions by id, decorations, names, and functions as blocks.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "ir/specialisation.h"
#include "ir/spirv/vocabulary.h"
#include "support/result.h"

namespace lockstep::spirv {

struct Inst {
  Code code = Code::OpNop;
  Id type = 0;
  Id result = 0;
  std::span<const uint32_t> args;  // The words after the type and the result.
  Location location;
  // Its opcode or first operand that the grammar's table has no treatment for, if any.
  std::optional<std::pair<WordKind, uint32_t>> untreated_word;
  uint64_t ids = 0;          // A bit for each of its first arguments that is an id.
  int memory_operands = -1;  // The argument that is their mask.

  void refuse_if_untreated() const;
  uint32_t operator[](size_t index) const;
  // The literal string that starts at that argument.
  std::string text(size_t index) const;
  std::string name() const { return spv::OpToString(code); }
};

struct Decorated {
  Decoration decoration;
  std::span<const uint32_t> args;
};

struct Block {
  Id label = 0;
  std::vector<const Inst*> phis;
  std::vector<const Inst*> body;
  const Inst* merge = nullptr;  // OpSelectionMerge or OpLoopMerge.
  const Inst* terminator = nullptr;
  int predecessors = 0;  // The reachable blocks that branch here, other than by a back edge.
  int finished = 0;      // Its place in a postorder, from 1; 0 if it is unreachable.
};

struct Routine {
  const Inst* declaration = nullptr;
  std::vector<const Inst*> params;
  std::vector<Id> labels;  // The first is its entry.
};

struct SwitchCase {
  uint64_t value;
  Id label;
};

class Module {
 public:
  static constexpr uint32_t kWhole = ~0U;  // In place of a member's number.

  // `words` must be valid and outlive it.
  explicit Module(std::span<const uint32_t> words, std::span<const uint32_t> lines = {},
                  Specialisation specialisation = {});

  uint32_t minor_version() const { return (words_[1] >> 8) & 0xff; }
  // The file that locations refer to, or nothing.
  const std::string& source_name() const { return source_name_; }
  // What stands before the first function.
  std::span<const Inst> globals() const { return std::span(insts_).first(global_count_); }
  std::vector<const Inst*> globals(Code code) const;
  const Inst& def(Id id) const;
  const Inst& type_of(Id id) const { return def(def(id).type); }
  const Routine& routine(Id id) const { return routines_.at(id); }
  const Block& block(Id label) const { return blocks_.at(label); }
  std::vector<SwitchCase> cases_of(const Inst& terminator) const;

  std::string name_of(Id id, uint32_t member = kWhole) const;
  std::span<const Decorated> decorations(Id id, uint32_t member = kWhole) const;
  // The decoration's first operand, or 0 if it has none.
  std::optional<uint32_t> find(Id id, Decoration decoration, uint32_t member = kWhole) const;
  bool has(Id id, Decoration decoration, uint32_t member = kWhole) const {
    return find(id, decoration, member).has_value();
  }
  bool uses(Decoration decoration) const;
  const auto& all_decorations() const { return decorations_; }

  // The bits of a scalar constant; for a specialisation constant, of its default or what stands for that.
  uint64_t bits_of(const Inst& constant) const;
  // The value of an operand that must be a plain constant.
  uint32_t constant(Id id, std::string_view role) const;

 private:
  using Key = std::pair<Id, uint32_t>;

  void index_global(const Inst& inst);
  void index_functions();
  bool track_location(const Inst& inst, Location& location);
  std::vector<Id> successors(const Block& block) const;
  void order_blocks(const Routine& routine);

  std::span<const uint32_t> words_;
  Specialisation specialisation_;
  std::vector<Inst> insts_;
  size_t global_count_ = 0;
  std::unordered_map<Id, const Inst*> defs_;
  std::map<Key, std::string> names_;
  std::map<Key, std::vector<Decorated>> decorations_;
  std::unordered_map<Id, Routine> routines_;
  std::unordered_map<Id, Block> blocks_;
  std::string source_name_;
};

}  // namespace lockstep::spirv
