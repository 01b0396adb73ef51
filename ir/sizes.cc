#include "ir/sizes.h"

#include <algorithm>
#include <charconv>

#include "ir/access.h"
#include "ir/attributes.h"
#include "support/strings.h"

namespace lockstep {
namespace {

using Shape = DataType::Shape;

constexpr std::pair<uint64_t, Op> kByNumber[] = {{128, Op::kIadd}, {130, Op::kIsub}, {132, Op::kImul}, {134, Op::kUdiv},
                                                 {135, Op::kIdiv}, {137, Op::kUmod}, {138, Op::kIrem}, {139, Op::kImod},
                                                 {194, Op::kUshr}, {195, Op::kIshr}, {196, Op::kIshl}, {197, Op::kIor},
                                                 {199, Op::kIand}};

std::optional<uint64_t> number_in(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

Type type_named(std::string_view name) {
  for (const Type type : {kBool, kI8, kI16, kI32, kI64}) {
    if (name == to_string(type)) return type;
  }
  return kVoid;
}

std::optional<SizeStep> parse_step(std::string_view word, const Shader& shader) {
  const size_t mark = word.find_first_of(":.");
  const std::string_view head = word.substr(0, mark);
  const std::string_view tail = mark == std::string_view::npos ? "" : word.substr(mark + 1);
  if (head.empty()) return std::nullopt;
  if (const auto number = number_in(word)) return SizeStep{Op::kConst, kI32, *number};
  if (const auto number = number_in(tail); number && !type_named(head).is_void())
    return SizeStep{Op::kConst, type_named(head), *number};
  if (const std::optional<Op> op = find_op(head); op && info(*op).op_class == OpClass::kAlu)
    return SizeStep{*op, type_named(tail)};
  const std::optional<uint64_t> id = number_in(head.substr(1));
  for (const auto& [number, op] : kByNumber) {
    if (head[0] == 'o' && id == number) return SizeStep{op};
  }
  for (const auto& variable : shader.variables()) {
    if (head[0] == 's' && variable->storage == Storage::kSpec && id == variable->location &&
        (tail.empty() || number_in(tail) == variable->id))
      return SizeStep{Op::kLoad, variable->type.value, 0, variable.get()};
  }
  return std::nullopt;
}

// Takes the step's sources off the stack, and fills in its type.
bool type_step(SizeStep& step, std::vector<Type>& stack) {
  const OpInfo& entry = info(step.op);
  if (stack.size() < step.arity() || entry.has(kArithmetic)) return false;
  Type own;
  for (size_t i = step.arity(); i-- > 0; stack.pop_back()) {
    const char letter = entry.source_letters()[i];
    if (is_own_type(letter) && own.is_void()) own = stack.back();
    if (!letter_allows(letter, stack.back()) || (is_own_type(letter) && own != stack.back())) return false;
  }
  if (!fixed_type(entry.result_letter()).is_void()) {
    step.type = fixed_type(entry.result_letter());
  } else if (!own.is_void()) {
    step.type = own;
  }
  return letter_allows(entry.result_letter(), step.type) && step.op != Op::kBitcast;
}

uint32_t count_arrays(const DataType& type) {
  uint32_t count = type.shape == Shape::kArray ? 1 : 0;
  for (const DataType& part : type.parts) count += count_arrays(part);
  return count;
}

const std::string* formula_of(const Variable& variable, uint32_t array) {
  return find_attribute(variable.attributes, cat(kLengthAttribute, array));
}

void resize(const Variable& variable, DataType& type, uint32_t length, uint32_t& arrays) {
  if (type.shape == Shape::kArray && formula_of(variable, arrays++) != nullptr) type.length = length;
  for (DataType& part : type.parts) resize(variable, part, length, arrays);
}

}  // namespace

std::optional<std::vector<SizeStep>> parse_size(std::string_view formula, const Shader& shader) {
  std::vector<SizeStep> steps;
  std::vector<Type> stack;
  for (const std::string_view word : split(formula, ' ')) {
    std::optional<SizeStep> step = parse_step(word, shader);
    if (!step || (step->arity() != 0 && !type_step(*step, stack)) || step->type.is_float()) return std::nullopt;
    step->number &= low_bits(step->type.bits);
    stack.push_back(step->type);
    steps.push_back(*step);
  }
  return stack.size() == 1 && stack[0].is_int() ? std::optional(std::move(steps)) : std::nullopt;
}

bool has_sized_array(const Variable& variable) {
  return std::ranges::any_of(variable.attributes,
                             [](const Attribute& each) { return each.name.starts_with(kLengthAttribute); });
}

std::vector<SizedIndex> sized_indices(const Instr& access) {
  const Variable& variable = *access.variable;
  std::vector<SizedIndex> found;
  if (!has_sized_array(variable)) return found;
  const DataType* type = &variable.type;
  uint32_t arrays = 0;
  for (uint32_t source = 0; source < index_count(access) && !type->parts.empty(); ++source) {
    const std::string* formula = type->shape == Shape::kArray ? formula_of(variable, arrays++) : nullptr;
    if (formula != nullptr) found.push_back({source, *formula});
    const uint64_t part = type->shape == Shape::kStruct ? access.src(source).constant_bits()[0] : 0;
    for (const DataType& skipped : std::span(type->parts).first(part)) arrays += count_arrays(skipped);
    type = &type->parts[part];
  }
  return found;
}

void resize_arrays(Variable& variable, uint32_t length) {
  uint32_t arrays = 0;
  resize(variable, variable.type, length, arrays);
}

}  // namespace lockstep
