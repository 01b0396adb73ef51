#include "ir/formulas/definition.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "support/strings.h"

namespace lockstep::formulas {
namespace {

constexpr int kMaxNesting = 16;

constexpr std::pair<std::string_view, Shape> kShapes[] = {
    {"any", {Kind::kVoid}},      {"int", {Kind::kInt}},       {"float", {Kind::kFloat}},  {"bool", {Kind::kBool, 1}},
    {"i8", {Kind::kInt, 8}},     {"i16", {Kind::kInt, 16}},   {"i32", {Kind::kInt, 32}},  {"i64", {Kind::kInt, 64}},
    {"f16", {Kind::kFloat, 16}}, {"f32", {Kind::kFloat, 32}}, {"f64", {Kind::kFloat, 64}}};

class DefinitionReader {
 public:
  DefinitionReader(Reader& reader, const Definitions& earlier) : reader_(reader), earlier_(earlier) {}

  Definition read() && {
    const size_t start = reader_.position();
    definition_.name = name("an opcode");
    if (earlier_.find(definition_.name)) reader_.complain(start, cat(definition_.name, " is defined already"));
    reader_.expect("(");
    do parameter();
    while (reader_.accept(","));
    reader_.expect(")");
    reader_.expect("->");
    definition_.result = shape();
    // The result's components are then given, and say nothing of the sources'.
    for (Shape& parameter : definition_.parameters) {
      if (definition_.result.components != 0) parameter.components = std::max(parameter.components, 1);
    }
    reader_.expect("=");
    definition_.body = resolve(reader_.expression());
    if (!reader_.at_end()) reader_.complain(reader_.position(), "expected the end of the definition");
    if (definition_.depth > kMaxNesting)
      reader_.complain(start, cat("definitions may nest only ", kMaxNesting, " deep"));
    return std::move(definition_);
  }

 private:
  std::string name(std::string_view of_what) {
    const size_t start = reader_.position();
    const std::string_view word = reader_.word();
    const bool is_taken = std::ranges::contains(
        std::array<std::string_view, 9>{"width", "undef", "fold", "vec", "true", "false", "inf", "nan", "if"}, word);
    if (word.empty() || !starts_name(word[0]) || word.contains('.') || is_taken)
      reader_.complain(start, cat("expected a name for ", of_what));
    return std::string(word);
  }

  void parameter() {
    const size_t start = reader_.position();
    const std::string word = name("a parameter");
    if (std::ranges::contains(parameters_, word)) reader_.complain(start, cat("two parameters are called ", word));
    parameters_.push_back(word);
    reader_.expect(":");
    definition_.parameters.push_back(shape());
  }

  Shape shape() {
    const size_t start = reader_.position();
    const auto* const found = std::ranges::find(kShapes, reader_.word(), &std::pair<std::string_view, Shape>::first);
    if (found == std::end(kShapes)) {
      reader_.complain(start, "expected a type: int, float, any, bool, or one with a width, such as i32 or f16");
      return {};
    }
    Shape result = found->second;
    if (!reader_.accept("[")) return result;
    result.components = reader_.count();
    if (result.components < 1 || result.components > kMaxVector)
      reader_.complain(start, cat("a vector has 1 to ", kMaxVector, " components"));
    reader_.expect("]");
    return result;
  }

  Formula resolve(const Expression& expression) {
    const size_t start = expression.column - 1;
    Formula formula = {.width = expression.width, .controls = expression.controls, .swizzle = expression.swizzle};
    for (const Expression& source : expression.sources) formula.sources.push_back(resolve(source));
    if (expression.is_call) {
      const std::string fault = wrong_count(expression.name, resolve_call(expression, formula), formula.sources.size());
      if (!fault.empty()) reader_.complain(start, fault);
    } else if (expression.literal) {
      formula.literal = *expression.literal;
    } else if (expression.name == "undef") {
      formula.form = Formula::Form::kUndef;
    } else {
      formula.form = Formula::Form::kParameter;
      formula.parameter = static_cast<int>(std::ranges::find(parameters_, expression.name) - parameters_.begin());
      if (formula.parameter == std::ssize(parameters_) || expression.is_constant)
        reader_.complain(start, cat("'", expression.name, "' is not a parameter"));
    }
    return formula;
  }

  // Returns how many sources it takes.
  size_t resolve_call(const Expression& call, Formula& formula) {
    using enum Formula::Form;
    const bool folds = call.name.starts_with("fold.");
    const std::string_view name = std::string_view(call.name).substr(folds ? call.name.find('.') + 1 : 0);
    if (call.name == "width" || call.name == "vec") {
      formula.form = call.name == "vec" ? kVec : kWidth;
      return formula.form == kVec ? std::clamp<size_t>(call.sources.size(), 1, kMaxVector) : 1;
    }
    formula.definition = folds ? nullptr : earlier_.find(name);
    if (formula.definition) {
      formula.form = kDefined;
      definition_.depth = std::max(definition_.depth, formula.definition->depth + 1);
      return formula.definition->parameters.size();
    }
    const std::optional<Op> op = find_op(name);
    if (!op) {
      std::vector<std::string_view> known = earlier_.names();
      for (const OpInfo& entry : all_ops()) known.push_back(entry.name);
      reader_.complain(call.column - 1, cat("unknown opcode '", name, "'", suggestion(name, known)));
    } else if (info(*op).op_class != OpClass::kAlu || (folds && !info(*op).has(kReducible))) {
      reader_.complain(call.column - 1, cat("a formula cannot use ", call.name));
    } else {
      formula.op = *op;
    }
    formula.form = folds ? kFold : kOpcode;
    return folds ? 1 : info(formula.op).source_letters().size();
  }

  Reader& reader_;
  const Definitions& earlier_;
  Definition definition_;
  std::vector<std::string> parameters_;
};

}  // namespace

Shape Shape::of(char letter) {
  const Type fixed = fixed_type(letter);
  if (!fixed.is_void()) return {fixed.kind, fixed.bits};
  if (letter == 't' || letter == 'A') return {};
  return {letter == 'f' || letter == 'F' ? Kind::kFloat : Kind::kInt};
}

bool Shape::allows(int width) const {
  if (bits != 0) return width == bits;
  return width == 16 || width == 32 || width == 64 || (kind != Kind::kFloat && (width == 1 || width == 8));
}

std::string wrong_count(std::string_view name, size_t wanted, size_t given) {
  return wanted == given ? "" : cat(name, " takes ", wanted, wanted == 1 ? " source" : " sources", ", not ", given);
}

Result<std::shared_ptr<const Definition>> Definitions::add(Reader& reader) {
  auto definition = std::make_shared<const Definition>(DefinitionReader(reader, *this).read());
  return reader.status().transform([&] { return by_name_[definition->name] = definition; });
}

Result<> Definitions::add_line(std::string_view line, const std::string& place) {
  Reader reader(line, place);
  if (!reader.accept_word("for")) {
    reader.expect("def ");
    return add(reader).transform([](const auto&) {});
  }
  const std::string variable = cat("$", reader.word());
  reader.expect("in ");
  std::vector<std::string_view> words;
  for (std::string_view word = reader.word(); !word.empty(); word = reader.word()) words.push_back(word);
  reader.expect(":");
  Result<> added = reader.status();
  for (const std::string_view word : words) {
    if (added) added = add_line(replace_all(std::string(line.substr(reader.position())), variable, word), place);
  }
  return added;
}

Definitions Definitions::embedded(std::string_view text, std::string_view file, const Definitions* earlier) {
  std::vector<std::pair<std::string, int>> lines;
  int number = 0;
  for (const std::string_view whole : split(text, '\n')) {
    const std::string_view line = whole.substr(0, whole.find("//"));
    ++number;
    if (trim(line).empty()) continue;
    if (!line.starts_with(' ') || lines.empty()) lines.emplace_back("", number);
    lines.back().first += line;
  }
  Definitions all = earlier != nullptr ? *earlier : Definitions();
  for (const auto& [line, start] : lines) {
    if (const Result<> added = all.add_line(line, cat(file, ":", start)); !added)
      throw std::logic_error(added.error().message);
  }
  return all;
}

std::shared_ptr<const Definition> Definitions::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? found->second : nullptr;
}

std::vector<std::string_view> Definitions::names() const {
  std::vector<std::string_view> all;
  for (const auto& [name, definition] : by_name_) all.push_back(name);
  return all;
}

}  // namespace lockstep::formulas
