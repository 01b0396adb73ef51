#include "tools/reach/table.h"

#include <algorithm>
#include <bit>
#include <cassert>

#include "fuzz/generator/mutate.h"
#include "fuzz/generator/traits.h"
#include "ir/access.h"
#include "support/strings.h"
#include "tools/reach/specimens.h"

namespace lockstep::reach {
namespace {

constexpr int kFirstComponentColumn = kMaxComponents;
constexpr int kFirstTraitColumn = 2 * kMaxComponents;

std::vector<std::string> column_names() {
  std::vector<std::string> names = {"x1", "x2", "x3", "x4", ".x", ".y", ".z", ".w"};
  for (const fuzz::Trait& trait : fuzz::all_traits()) names.emplace_back(trait.name);
  assert(names.size() <= 64);
  return names;
}

// Its result's, unless the opcode fixes that.
Type working_type(const Instr& instr) {
  if (is_untyped(instr.op)) return kVoid;
  if (instr.num_srcs() == 0) return instr.type;
  if (instr.type.is_void()) return instr.srcs().back().type();
  const bool is_fixed = !instr.info().signature.empty() && !is_own_type(instr.info().result_letter());
  return is_fixed || instr.op == Op::kMbcnt ? instr.src(0).type() : instr.type;
}

uint64_t width_column(const Instr& instr) { return uint64_t{1} << std::max(working_type(instr).components - 1, 0); }

// Without the indices of an access.
std::span<const Operand> values_of(const Instr& instr) {
  return instr.srcs().subspan(instr.is(OpClass::kMemory) ? index_count(instr) : 0);
}

uint64_t columns_of(const Instr& instr) {
  uint64_t columns = width_column(instr);
  for (const Operand& source : values_of(instr)) {
    for (int c = 0; c < source.components; ++c) {
      const bool is_picked = source.swizzle[c] != c || source.components < source.def->type.components;
      if (is_picked) columns |= uint64_t{1} << (kFirstComponentColumn + source.swizzle[c]);
    }
  }
  const std::span<const fuzz::Trait> traits = fuzz::all_traits();
  for (size_t i = 0; i < traits.size(); ++i)
    columns |= traits[i].is_on(instr) ? uint64_t{1} << (kFirstTraitColumn + i) : 0;
  return columns;
}

std::string row_name(Op op, Kind kind, uint8_t bits) {
  return kind == Kind::kVoid ? cat(info(op).name) : cat(info(op).name, ' ', to_string(Type{kind, bits, 1}));
}

}  // namespace

Table::Table() {
  for (const OpInfo& entry : all_ops()) {
    if (is_untyped(entry.op)) rows_[{entry.op, Kind::kVoid, 0}].allowed = 1;
  }
  Random random(1);
  for_each_specimen([&](const Shader& shader, Instr& instr) {
    Columns& allowed = row_of(instr).allowed;
    allowed |= width_column(instr);
    if (!values_of(instr).empty()) allowed |= low_bits(kMaxComponents) << kFirstComponentColumn;
    // A modifier goes to a random source, but each opcode has many specimens.
    for (const fuzz::Trait& trait : fuzz::all_traits()) {
      if (trait.is_on(instr) || fuzz::try_flip(trait, shader, instr, random))
        allowed |= uint64_t{1} << (kFirstTraitColumn + (&trait - fuzz::all_traits().data()));
    }
  });
}

Table::Row& Table::row_of(const Instr& instr) {
  const Type type = working_type(instr);
  return rows_[{instr.op, type.kind, type.bits}];
}

void Table::add(const Shader& shader) {
  for (const Instr* instr : fuzz::all_instructions(shader)) {
    Row& row = row_of(*instr);
    if ((row.allowed & ~row.reached) != 0) row.reached |= columns_of(*instr);
  }
}

size_t Table::allowed() const {
  size_t count = 0;
  for (const auto& [key, row] : rows_) count += std::popcount(row.allowed);
  return count;
}

std::vector<std::string> Table::missed() const {
  const std::vector<std::string> names = column_names();
  std::vector<std::string> cells;
  for (const auto& [key, row] : rows_) {
    for (Columns rest = row.allowed & ~row.reached; rest != 0; rest &= rest - 1)
      cells.push_back(cat(std::apply(row_name, key), ' ', names[std::countr_zero(rest)]));
  }
  return cells;
}

std::string Table::print() const {
  constexpr size_t kNameWidth = 32;
  const std::vector<std::string> names = column_names();
  std::string text;
  for (size_t column = 0; column < names.size(); ++column)
    text += cat(std::string(kNameWidth, ' '), std::string(column, '|'), names[column], '\n');
  for (const auto& [key, row] : rows_) {
    if (row.allowed == 0) continue;
    std::string line = std::apply(row_name, key);
    line.resize(kNameWidth, ' ');
    for (size_t column = 0; column < names.size(); ++column)
      line += (row.allowed >> column & 1) == 0 ? '.' : (row.reached >> column & 1) != 0 ? '+' : '!';
    text += line + '\n';
  }
  return text;
}

}  // namespace lockstep::reach
