#include "ir/opcode.h"

#include <array>

namespace lockstep {

constexpr OpInfo kOpTable[] = {
#define ALU(id, name, signature, properties, meaning) {Op::k##id, name, OpClass::kAlu, signature, properties, #meaning},
#define OP(id, name, op_class, signature, properties) {Op::k##id, name, OpClass::op_class, signature, properties, ""},
#include "ir/opcodes.def"
};

namespace {

constexpr size_t kSlots = 1024;

constexpr size_t first_slot(std::string_view name) {
  size_t hash = 0;
  for (const char letter : name) hash = (hash * 31) + static_cast<unsigned char>(letter);
  return hash % kSlots;
}

// An open hash table of the names.
constexpr auto kByName = [] {
  std::array<const OpInfo*, kSlots> slots{};
  for (const OpInfo& entry : kOpTable) {
    size_t at = first_slot(entry.name);
    while (slots[at] != nullptr) at = (at + 1) % kSlots;
    slots[at] = &entry;
  }
  return slots;
}();

}  // namespace

std::span<const OpInfo> all_ops() { return kOpTable; }

std::optional<Op> find_op(std::string_view name) {
  for (size_t at = first_slot(name); kByName[at] != nullptr; at = (at + 1) % kSlots) {
    if (kByName[at]->name == name) return kByName[at]->op;
  }
  return std::nullopt;
}

bool is_own_type(char letter) { return letter == 'f' || letter == 'i' || letter == 'l' || letter == 't'; }

Type fixed_type(char letter) {
  constexpr std::string_view kLetters = "bywuqhsd";
  constexpr std::array kTypes = {kBool, kI8, kI16, kI32, kI64, kF16, kF32, kF64};
  const size_t index = kLetters.find(letter);
  return index == std::string_view::npos ? kVoid : kTypes[index];
}

bool letter_allows(char letter, Type type) {
  switch (letter) {
    case 'f':
    case 'F':
      return type.is_float();
    case 'i':
    case 'I':
      return type.is_int();
    case 'l':
      return type.is_int() || type.is_bool();
    case 'A':
      return type.is_int() || type.is_float();
    case 't':
      return !type.is_void();
    default:
      return type.scalar() == fixed_type(letter);
  }
}

}  // namespace lockstep
