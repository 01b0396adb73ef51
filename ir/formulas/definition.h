// Opcodes that are defined by a formula: `def extract_u8(a: int, b: i32) -> int = iand(ushr(a, imul(b, 8)), 255)`.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ir/formulas/syntax.h"
#include "ir/opcode.h"

namespace lockstep::formulas {

// The type of a parameter or a result.
struct Shape {
  Kind kind = Kind::kVoid;  // kVoid for any kind. An integer of one bit is a bool.
  int bits = 0;             // 0 for the definition's own width, which all such places share.
  int components = 0;       // 0 if the opcode works on each component by itself.

  // For a letter of a signature in ir/opcodes.def.
  static Shape of(char letter);
  bool allows(int width) const;
};

struct Definition;

// An expression with its names looked up.
struct Formula {
  enum class Form : uint8_t { kParameter, kLiteral, kOpcode, kDefined, kVec, kFold, kWidth, kUndef };

  Form form = Form::kLiteral;
  Op op = Op::kMov;                              // kOpcode, kFold
  std::shared_ptr<const Definition> definition;  // kDefined
  int parameter = 0;
  Literal literal;
  int width = 0;
  Controls controls;
  std::vector<Formula> sources;
  std::vector<uint8_t> swizzle;
};

struct Definition {
  std::string name;
  std::vector<Shape> parameters;
  Shape result;
  Formula body;
  int depth = 1;  // Of the definitions that it rests on, itself included.
};

class Definitions {
 public:
  // Reads what follows the word `def`. A formula sees only earlier definitions, so none is recursive, and one that has
  // the name of an opcode of the IR can be written in terms of that.
  Result<std::shared_ptr<const Definition>> add(Reader& reader);
  // From a text that is part of the program, and has nothing but definitions. A line that starts with a space goes on
  // with the one before it. One that starts `for X in A B: ` is read once for each word, with that in place of `$X`.
  static Definitions embedded(std::string_view text, std::string_view file, const Definitions* earlier = nullptr);

  std::shared_ptr<const Definition> find(std::string_view name) const;
  std::vector<std::string_view> names() const;

 private:
  Result<> add_line(std::string_view line, const std::string& place);

  std::map<std::string, std::shared_ptr<const Definition>, std::less<>> by_name_;
};

// "fadd takes 2 sources, not 1", or nothing if the two are equal.
std::string wrong_count(std::string_view name, size_t wanted, size_t given);

}  // namespace lockstep::formulas
