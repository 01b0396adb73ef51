// All statements but loops, and functions.
#include <algorithm>
#include <numeric>

#include "fuzz/programs/glsl/writer.h"
#include "support/strings.h"

namespace lockstep::fuzz::glsl {
namespace {

bool anything(const Data& /*data*/) { return true; }

void shuffle(Writer& w, std::ranges::random_access_range auto& list) {
  for (size_t i = list.size(); i > 1; --i) std::swap(list[i - 1], list[w.random.below(i)]);
}

// A scalar, a vector, or some of a vector's components.
std::optional<Place> target(Writer& w) {
  std::optional<Place> place = w.find(true, &Data::is_value, anything);
  const int components = place ? place->data.value.type.components : 1;
  if (components == 1 || w.chance(50)) return place;
  std::string letters = std::string("xyzw").substr(0, components);
  shuffle(w, letters);
  letters.resize(1 + w.random.below(components));
  const Data part = Data::of(place->data.value.times(static_cast<int>(letters.size())));
  const bool by_index = letters.size() == 1 && w.chance(30);
  return Place{by_index ? cat(place->text, '[', w.index_below(components), ']') : cat(place->text, '.', letters), part};
}

void body(Writer& w) { w.statements(1 + static_cast<int>(w.random.below(2))); }

std::string return_statement(Writer& w) {
  w.may_have_left |= w.current == nullptr;
  return w.current != nullptr && w.current->result ? cat("return ", w.expression(*w.current->result), ';') : "return;";
}

// A task shader has to end by saying what comes next.
bool may_return(Writer& w) {
  return w.current != nullptr || (w.style.stage != Stage::kTask && w.chance(w.loops > 0 ? 15 : 30));
}

// Empty if there is nowhere to go.
std::string jump(Writer& w) {
  const bool returns = may_return(w);
  if (w.loops == 0 && !returns) return "";
  if (w.style.stage == Stage::kFragment && w.chance(15)) return w.one_of({"discard;", "demote;"});
  return w.loops > 0 && (!returns || w.chance(65)) ? w.one_of({"break;", "continue;"}) : return_statement(w);
}

// Each lane takes what another has left in shared memory.
void exchange(Writer& w) {
  const std::string value = w.expression(kInt);
  w.line(cat("slots[ID] = ", value, ';'));
  w.line("barrier();");
  w.declare(Data::of(kInt), cat("slots[((ID + ", 1 + w.random.below(5), "u) % ", w.style.lanes, "u)]"));
  w.line("barrier();");
}

// The built-in functions that give a second result through a parameter.
void split_result(Writer& w) {
  const Value type = kUint.times(w.value_type().type.components);
  const std::string first = w.expression(type);
  const std::string sources =
      cat(first, ", ", w.expression(type), ", ", w.declare(Data::of(type), w.constant(type)).name);
  if (w.chance(60)) {
    w.declare(Data::of(type), cat(w.one_of({"uaddCarry(", "usubBorrow("}), sources, ')'));
  } else {
    w.line(cat("umulExtended(", sources, ", ", w.declare(Data::of(type), "").name, ");"));
  }
}

}  // namespace

std::string assignment(Writer& w) {
  const std::optional<Place> place = target(w);
  if (!place) return "";
  const Value type = place->data.value;
  if (type.type.is_int() && w.chance(8)) return cat(place->text, w.one_of({"++", "--"}));
  const std::string_view sign = type.type.is_bool() || w.chance(55) ? " = "
                                : type.type.is_float() ? w.one_of({" += ", " -= ", " *= "})
                                                       : w.one_of({" += ", " += ", " -= ", " *= ", " ^= ", " |= "});
  return cat(place->text, sign, w.expression(type));
}

void write_declaration(Writer& w) {
  const Data data = w.data_type();
  w.declare(data, w.expression(data));
}

void write_assignment(Writer& w) {
  const std::string text = assignment(w);
  text.empty() ? write_declaration(w) : w.line(text + ';');
}

// Values move from one variable to the next, as in a swap or in Fibonacci's recurrence.
void write_rotation(Writer& w) {
  const std::optional<Place> first = w.find(true, &Data::is_value, anything);
  if (!first) return write_declaration(w);
  const std::string saved = w.chance(70) ? w.declare(first->data, first->text).name : w.expression(first->data);
  Place last = *first;
  for (uint32_t count = 1 + w.random.below(2); count > 0; --count) {
    const Place next = *w.find(first->data, true);
    w.line(cat(last.text, " = ", next.text, ';'));
    last = next;
  }
  w.line(cat(last.text, " = ", saved, ';'));
}

// Of a whole array, matrix or struct.
void write_copy(Writer& w) {
  const auto is_aggregate = [](const Data& data) { return !data.is_value(); };
  const std::optional<Place> whole = w.find(false, is_aggregate, is_aggregate);
  if (!whole) return write_declaration(w);
  const std::optional<Place> to = w.chance(50) ? w.find(whole->data, true) : std::nullopt;
  const std::string value = w.expression(whole->data);
  if (to) return w.line(cat(to->text, " = ", value, ';'));
  w.declare(whole->data, value);
  w.scope.back().is_writable = w.chance(50);
}

void write_observation(Writer& w) {
  const Value type = w.value_type();
  w.observe({w.expression(type.scalar(), w.style.depth), Data::of(type.scalar())});
}

void write_branch(Writer& w) {
  const bool has_else = w.chance(45);
  const uint32_t leaving = w.style.has(write_jump) && w.chance(35) ? w.random.below(2) : 2;
  const auto arm = [&](uint32_t index) {
    if (index != leaving || w.chance(65)) body(w);
    if (const std::string away = index == leaving ? jump(w) : ""; !away.empty()) w.line(away);
  };
  w.block(cat("if (", w.condition(), ')'), [&] { arm(0); }, has_else ? "" : "}");
  if (has_else) w.block("} else", [&] { arm(1); });
}

void write_switch(Writer& w) {
  std::vector<std::string> labels = {"default:"};
  const bool is_masked = w.chance(70);
  const uint64_t first = is_masked ? 0 : w.integer_bits(32);
  for (uint32_t i = 1 + w.random.below(4); i-- > 0;)
    labels.push_back(cat("case ", integer_literal(kInt, first + i), ':'));
  shuffle(w, labels);
  if (w.chance(25)) std::erase(labels, "default:");
  const std::string selector = w.expression(kInt);
  w.block(cat("switch (", is_masked ? cat('(', selector, " & 3)") : selector, ')'), [&] {
    for (const std::string& label : labels) {
      w.line(label);
      const bool is_last = &label == &labels.back();
      if (!is_last && w.chance(15)) continue;
      w.block("", [&] {
        if (w.chance(15)) w.block(cat("if (", w.condition(), ')'), [&] { w.line("break;"); });
        body(w);
      });
      if (w.chance(70)) w.line(w.loops > 0 && w.chance(15) ? "continue;" : "break;");
    }
  });
}

void write_jump(Writer& w) {
  const std::string away = jump(w);
  if (away.empty()) return write_assignment(w);
  w.block(cat("if (", w.condition(), ')'), [&] {
    if (w.chance(50)) write_assignment(w);
    w.line(away);
  });
}

// A variable is set, lives across other statements, and is then updated.
void write_live_range(Writer& w) {
  const std::optional<Place> place = w.find(true, &Data::is_value, anything);
  if (!place || place->data.value.type.is_bool()) return write_declaration(w);
  const Value type = place->data.value;
  w.line(cat(place->text, " = ", w.expression(type, static_cast<int>(w.random.below(2))), ';'));
  body(w);
  w.line(cat(place->text, w.one_of({" += ", " += ", " -= ", " *= "}), w.expression(type, 0), ';'));
}

void write_call(Writer& w) {
  if (w.functions.empty()) return write_assignment(w);
  const Function& function = w.random.pick(w.functions);
  for (const auto& [direction, data] : function.parameters) {
    if (!direction.empty() && !w.find(data, true)) w.declare(data, w.expression(data));
  }
  const std::optional<std::string> call = w.call(function);
  if (!call) return write_assignment(w);
  if (!function.result) return w.line(*call + ';');
  w.declare(*function.result, *call);
}

void write_effect(Writer& w) {
  const bool all_are_here = w.current == nullptr && w.indent == 1 && !w.may_have_left;
  if (w.style.stage == Stage::kCompute && all_are_here && w.chance(60)) return exchange(w);
  if (w.style.stage == Stage::kFragment && all_are_here && w.chance(40)) {
    w.declare(Data::of(kFloat), cat(w.one_of({"dFdxFine(", "dFdyFine("}), w.input(kFloat, false), ')'));
    return;
  }
  if (!w.has_rows() || w.chance(40)) return split_result(w);
  const std::string place = w.sink(false);
  w.declare(Data::of(kInt), cat("atomic", w.one_of({"Add", "Min", "Max", "Xor", "Exchange"}), '(', place, ", ",
                                w.expression(kInt), ')'));
}

void define_function(Writer& w) {
  Function function{.name = cat("fn", w.functions.size())};
  if (w.chance(75)) function.result = w.data_type();
  std::vector<Variable> variables;
  std::vector<std::string> texts;
  for (uint32_t count = w.random.below(4); count > 0; --count) {
    const auto& [direction, data] =
        function.parameters.emplace_back(w.one_of({"", "", "out ", "inout "}), w.data_type());
    variables.push_back({w.new_name(data), data});
    texts.push_back(cat(direction, spell(data), ' ', variables.back().name));
  }
  w.current = &function;
  w.cost = 0;
  w.budget = 2 + static_cast<int>(w.random.below(4));
  w.block(cat(function.result ? spell(*function.result) : "void", ' ', function.name, '(', join(texts, ", "), ')'),
          [&] {
            for (size_t i = 0; i < variables.size(); ++i) {
              if (function.parameters[i].direction == "out ")
                w.line(cat(variables[i].name, " = ", w.expression(variables[i].data), ';'));
              w.scope.push_back(variables[i]);
            }
            w.statements(w.budget);
            if (function.result) w.line(return_statement(w));
          });
  function.cost = std::exchange(w.cost, 0);
  w.current = nullptr;
  w.functions.push_back(std::move(function));
}

}  // namespace lockstep::fuzz::glsl
