// The table of opcode against type against flag: which cells are valid, and which of those some shader has.
//
// A row is an opcode with the scalar type that it works on. A column is a number of components, a component that a
// source reads out of its place, or a trait of fuzz/generator/traits.h.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "ir/shader.h"

namespace lockstep::reach {

class Table {
 public:
  // With nothing reached.
  Table();

  void add(const Shader& shader);

  size_t allowed() const;
  // Each as "fadd f16 flush".
  std::vector<std::string> missed() const;
  std::string print() const;

 private:
  using Columns = uint64_t;
  struct Row {
    Columns allowed = 0;
    Columns reached = 0;
  };
  using Key = std::tuple<Op, Kind, uint8_t>;

  Row& row_of(const Instr& instr);

  std::map<Key, Row> rows_;
};

}  // namespace lockstep::reach
