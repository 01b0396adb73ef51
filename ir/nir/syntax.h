// One print of a NIR shader, as its text has it. docs/nir.md says which versions are read.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/shader.h"
#include "support/result.h"

namespace lockstep::nir {

inline constexpr int kWidestVector = 16;
inline constexpr std::string_view kFirstWords = "shader: MESA_SHADER_";

using Keys = std::map<std::string, std::string, std::less<>>;

struct Source {
  uint32_t value = 0;
  std::string swizzle = {};
  std::string role = {};  // Of a texture's source, such as "coord". Of a phi's, the block that it comes from.
};

struct Statement {
  // clang-format off
  enum class Form : uint8_t {
    kAlu, kConstant, kUndefined, kPhi, kDeref, kIntrinsic, kTexture, kCall, kJump, kLabel, kIf, kLoop,
  };
  // clang-format on

  Form form = Form::kAlu;
  uint32_t line = 0;
  std::string name = {};  // The opcode, the callee, or the block.
  uint32_t result = 0;
  int bits = 0;  // 0 if there is no result.
  int components = 0;
  std::vector<Source> sources = {};
  std::vector<uint64_t> constants = {};  // Those of a load_const; a gather's offsets; a deref's index.
  // An intrinsic's indices, and any flags, which have no value. A deref has "mode", "type" and "name".
  Keys keys = {};
  std::vector<Statement> first = {};   // The arms of an `if`, or a loop's body
  std::vector<Statement> second = {};  // and its continue construct.
};

struct Declaration {
  std::string name;  // Unique within the print.
  std::string mode;  // Empty for a temporary.
  std::string type;
  std::string interpolation;                      // "NONE", "FLAT" and so on.
  std::set<std::string, std::less<>> qualifiers;  // Such as "centroid", "restrict" and "compact".
  std::string format;
  std::string location;
  uint32_t component = 0;
  uint32_t binding = 0;
  std::string initialiser;
  uint32_t line = 0;
};

struct Implementation {
  std::string name;
  bool is_entry = false;  // As far as the text says.
  std::vector<Declaration> variables = {};
  std::vector<Statement> body = {};
};

struct Print {
  std::string file;
  Stage stage = Stage::kCompute;
  bool counts_parameters = false;  // As 24.3 declares a function. Later versions encode the header differently.
  Keys header = {};
  std::vector<Declaration> variables = {};
  std::vector<Implementation> functions = {};

  // The first number of that line of the header, or 0.
  uint64_t number(std::string_view key) const;
  void for_each(const std::function<void(const Statement&)>& visit) const;
  // Of the statements with that name.
  size_t count(std::string_view name) const;
};

// The first for which that holds, also within constructs; or null.
const Statement* find_statement(std::span<const Statement> list, const std::function<bool(const Statement&)>& holds);

// `first_line` is the number that the text's first line has in its file.
Result<Print> parse_print(std::string_view text, const std::string& file, uint32_t first_line = 1);

// A number at the start of `text`: decimal, with any sign, or hex after "0x".
std::optional<uint64_t> leading_number(std::string_view text);

}  // namespace lockstep::nir
