// The lines of a print that are instructions.
#pragma once

#include <string>
#include <unordered_map>

#include "ir/nir/cursor.h"
#include "ir/nir/syntax.h"

namespace lockstep::nir {

// Of one function, whose values may have names that only their definitions tell from a swizzle.
class StatementParser {
 public:
  Statement statement(Cursor& line);
  Source source(Cursor& line) const;

 private:
  void definition(Cursor& line, Statement& statement);
  void operation(Cursor& line, Statement& statement) const;
  void alu(Cursor& line, Statement& statement) const;
  void intrinsic(Cursor& line, Statement& statement) const;
  void texture(Cursor& line, Statement& statement) const;
  void deref(Cursor& line, Statement& statement) const;
  void call(Cursor& line, Statement& statement) const;

  std::unordered_map<uint32_t, std::string> names_;
};

}  // namespace lockstep::nir
