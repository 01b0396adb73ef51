// Writes one random GLSL shader, and knows what is in scope.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/programs/glsl/types.h"
#include "ir/shader.h"
#include "support/random.h"

namespace lockstep::fuzz::glsl {

class Writer;
using Statement = void (*)(Writer&);

// What one shader draws on. Most features are off in each, so that the rest meet often.
struct Style {
  Stage stage = Stage::kCompute;
  bool for_device = false;
  bool is_tangled = false;            // It has many statements and few variables.
  uint32_t lanes = 1;                 // Of a workgroup.
  std::vector<Statement> statements;  // Each as often as it is likely.
  std::vector<Value> scalars;         // Likewise.
  int depth = 1;                      // Of expressions.

  // Percentages.
  uint32_t vectors = 0;
  uint32_t aggregates = 0;
  uint32_t constants = 0;
  uint32_t extremes = 0;   // Of constants.
  uint32_t inputs = 0;     // Of operands, once there are variables to use instead.
  uint32_t divergent = 0;  // Of inputs.
  uint32_t builtins = 0;
  uint32_t odd_loops = 0;  // Those that are not `for (int i = 0; i < N; i++)`.
  uint32_t qualifiers = 0;
  uint32_t subgroups = 0;
  uint32_t descriptors = 0;

  bool has(Statement statement) const {
    return std::ranges::any_of(statements, [&](Statement each) { return each == statement; });
  }
};

struct Range {
  int64_t low;
  int64_t high;
};

struct Variable {
  std::string name;
  Data data;
  bool is_writable = true;
  std::optional<Range> range = std::nullopt;  // A loop's counter, within the loop.
};

struct Function {
  struct Parameter {
    std::string_view direction;  // "", "out " or "inout ".
    Data data;
  };

  std::string name;
  std::optional<Data> result;
  std::vector<Parameter> parameters;
  uint32_t cost = 0;
};

// A part of a variable.
struct Place {
  std::string text;
  Data data;
};

class Writer {
 public:
  Writer(const Style& style, Random& random) : style(style), random(random) {}

  const Style& style;
  Random& random;
  std::string declarations;  // They go before all functions.
  std::string code;
  std::vector<Variable> scope;
  std::vector<Data> aggregates;  // The types so far, which are used again so that whole values get copied.
  std::vector<Function> functions;
  const Function* current = nullptr;  // Null in main.
  int budget = 0;                     // Statements left.
  int indent = 0;
  int loops = 0;               // Around the cursor, within this function.
  uint32_t repeats = 1;        // How often the code at the cursor may run.
  uint32_t cost = 0;           // Statements that this function may run.
  bool may_have_left = false;  // Some lanes may have returned from main.

  bool chance(uint32_t percent) { return random.chance(percent); }
  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random.below(choices.size())];
  }

  // writer.cc: text, scopes and types.
  void line(std::string_view text);
  // `head {`, what `body` writes in a scope of its own, and `tail`.
  void block(std::string_view head, const std::function<void()>& body, std::string_view tail = "}");
  void statements(int count);
  std::string new_name(const Data& data);
  Value value_type();
  Data data_type(bool has_bools = true);
  Data array_type();
  // Of a new variable in scope.
  Variable declare(const Data& data, const std::string& initialiser);
  std::string_view qualifier(const Data& data);
  // Makes the variables from that index of the scope on observable.
  void observe_from(size_t first);
  void observe(const Place& place);

  // places.cc
  std::string index_below(uint32_t length);
  // Goes down from a variable until `is_wanted` says so, through parts of which `leads_on` does.
  std::optional<Place> find(bool to_write, const std::function<bool(const Data&)>& is_wanted,
                            const std::function<bool(const Data&)>& leads_on);
  std::optional<Place> find(const Data& data, bool to_write);
  std::optional<Place> find_holding(Value scalar, bool to_write);
  // Of the innermost loops mostly.
  const Variable* counter();

  // operands.cc
  uint64_t integer_bits(int width);
  std::string constant(Value type);
  std::string input(Value type, bool is_uniform);
  std::string operand(Value type);
  std::string convert(const std::string& text, Value from, Value to);

  // expressions.cc
  std::string expression(Value type, int depth);
  std::string expression(Value type) { return expression(type, static_cast<int>(random.below(style.depth + 1))); }
  std::string expression(const Data& data);
  std::string condition();
  // Nothing if no variable suits one of its `out` parameters, or it would take too long.
  std::optional<std::string> call(const Function& function);

  // stages.cc: all that stands before the functions, and what main starts and ends with.
  void declare_interface();
  void begin_main();
  void end_main();
  // A scalar that is seen after the run.
  std::string sink(bool is_float);
  bool has_rows() const;

 private:
  int names_ = 0;
};

// statements.cc
void write_declaration(Writer& w);
void write_assignment(Writer& w);
void write_rotation(Writer& w);
void write_copy(Writer& w);
void write_observation(Writer& w);
void write_branch(Writer& w);
void write_switch(Writer& w);
void write_jump(Writer& w);
void write_live_range(Writer& w);
void write_call(Writer& w);
void write_effect(Writer& w);
// An assignment without its semicolon. Empty if nothing can be written.
std::string assignment(Writer& w);
void define_function(Writer& w);

// loops.cc
void write_loop(Writer& w);
void write_loops(Writer& w);
void write_array(Writer& w);

}  // namespace lockstep::fuzz::glsl
