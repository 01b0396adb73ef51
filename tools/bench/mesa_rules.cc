#include "tools/bench/mesa_rules.h"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <regex>

#include "support/strings.h"

namespace lockstep::bench {
namespace {

// In a signature, the result comes first: i is an integer, f a float, b a bool, and t an integer or a bool; a is
// anything. In the texts, $0 is the result, $1 to $3 the sources, and $t the result's type. NIR masks a shift's count.
struct Opcode {
  std::string_view signature;
  std::string_view ssa;
  std::string_view llvm;
};

const std::map<std::string_view, Opcode>& opcodes() {
  static const std::map<std::string_view, Opcode> kOpcodes = {
      {"iadd", {"iii", "", "add i32 $1, $2"}},
      {"isub", {"iii", "", "sub i32 $1, $2"}},
      {"imul", {"iii", "", "mul i32 $1, $2"}},
      {"ineg", {"ii", "", "sub i32 0, $1"}},
      {"iabs", {"ii", "", "call i32 @llvm.abs.i32(i32 $1, i1 false)"}},
      {"imin", {"iii", "", "call i32 @llvm.smin.i32(i32 $1, i32 $2)"}},
      {"imax", {"iii", "", "call i32 @llvm.smax.i32(i32 $1, i32 $2)"}},
      {"umin", {"iii", "", "call i32 @llvm.umin.i32(i32 $1, i32 $2)"}},
      {"umax", {"iii", "", "call i32 @llvm.umax.i32(i32 $1, i32 $2)"}},
      {"bit_count", {"ii", "", "call i32 @llvm.ctpop.i32(i32 $1)"}},
      {"iand", {"ttt", "", "and $t $1, $2"}},
      {"ior", {"ttt", "", "or $t $1, $2"}},
      {"ixor", {"ttt", "", "xor $t $1, $2"}},
      {"inot", {"tt", "", "xor $t $1, -1"}},
      {"ishl", {"iii", "$0n: i32 = iand $2, 31\n$0: i32 = ishl $1, $0n", "$0n = and i32 $2, 31\n$0 = shl i32 $1, $0n"}},
      {"ishr",
       {"iii", "$0n: i32 = iand $2, 31\n$0: i32 = ishr $1, $0n", "$0n = and i32 $2, 31\n$0 = ashr i32 $1, $0n"}},
      {"ushr",
       {"iii", "$0n: i32 = iand $2, 31\n$0: i32 = ushr $1, $0n", "$0n = and i32 $2, 31\n$0 = lshr i32 $1, $0n"}},
      {"ieq", {"bii", "", "icmp eq i32 $1, $2"}},
      {"ine", {"bii", "", "icmp ne i32 $1, $2"}},
      {"ilt", {"bii", "", "icmp slt i32 $1, $2"}},
      {"ige", {"bii", "", "icmp sge i32 $1, $2"}},
      {"ult", {"bii", "", "icmp ult i32 $1, $2"}},
      {"uge", {"bii", "", "icmp uge i32 $1, $2"}},
      {"bcsel", {"abaa", "", "select i1 $1, $t $2, $t $3"}},
      {"b2i", {"ib", "", "zext i1 $1 to i32"}},
      {"b2f", {"fb", "", "uitofp i1 $1 to float"}},
      {"fadd", {"fff", "", "fadd float $1, $2"}},
      {"fsub", {"fff", "", "fsub float $1, $2"}},
      {"fmul", {"fff", "", "fmul float $1, $2"}},
      {"ffma", {"ffff", "", "call float @llvm.fma.f32(float $1, float $2, float $3)"}},
      {"fneg", {"ff", "", "fneg float $1"}},
      {"fabs", {"ff", "", "call float @llvm.fabs.f32(float $1)"}},
      {"ffloor", {"ff", "", "call float @llvm.floor.f32(float $1)"}},
      {"fceil", {"ff", "", "call float @llvm.ceil.f32(float $1)"}},
      {"ftrunc", {"ff", "", "call float @llvm.trunc.f32(float $1)"}},
      {"fmin", {"fff", "", "call float @llvm.minimumnum.f32(float $1, float $2)"}},
      {"fmax", {"fff", "", "call float @llvm.maximumnum.f32(float $1, float $2)"}},
      {"fsat",
       {"ff", "",
        "$0n = call float @llvm.maximumnum.f32(float $1, float 0.0)\n"
        "$0 = call float @llvm.minimumnum.f32(float $0n, float 1.0)"}},
      {"flt", {"bff", "", "fcmp olt float $1, $2"}},
      {"fge", {"bff", "", "fcmp oge float $1, $2"}},
      {"feq", {"bff", "", "fcmp oeq float $1, $2"}},
      {"fneu", {"bff", "", "fcmp une float $1, $2"}}};
  return kOpcodes;
}

struct Untranslatable {};

struct Expression {
  std::string word;
  std::vector<Expression> sources;
};

// A Python tuple, whose first item is the word; or a name, a string or a number.
Expression read_expression(std::string_view& text) {
  text = trim(text);
  if (!text.starts_with('(')) {
    const size_t end = text.starts_with('\'') ? text.find('\'', 1) + 1 : text.find_first_of(",)");
    const std::string word(text.substr(0, end));
    text.remove_prefix(word.size());
    // How often a value is used, and whether it is a constant, only say when a rule pays.
    static const std::regex kIdle(R"(['#]|@32|\((is_used_once|is_not_const)\))");
    return {std::regex_replace(word, kIdle, "")};
  }
  text.remove_prefix(1);
  Expression tuple = read_expression(text);
  while ((text = trim(text)).starts_with(',')) tuple.sources.push_back(read_expression(text = text.substr(1)));
  if (!text.starts_with(')')) throw Untranslatable{};
  text.remove_prefix(1);
  if (tuple.word == "b2i32" || tuple.word == "b2f32") tuple.word.resize(3);
  return tuple;
}

std::string_view ssa_type(char kind) { return kind == 'b' ? "bool" : kind == 'f' ? "f32" : "i32"; }
std::string_view llvm_type(char kind) { return kind == 'b' ? "i1" : kind == 'f' ? "float" : "i32"; }

class Translator {
 public:
  MesaProblem run(size_t line, const Expression& before, const Expression& after) {
    const char kind = kind_of(before).value_or(kind_of(after).value_or('i'));
    std::array<Text, 2> bodies;
    std::array<Text, 2> results = {emit(before, kind, bodies[0]), emit(after, kind, bodies[1])};
    std::string inputs;
    std::string loads;
    std::vector<std::string> parameters;
    for (const auto& [name, type] : variables_) {
      inputs += cat("input @", name, ": ", type == 'f' ? "f32" : "i32", " location=", parameters.size(), '\n');
      loads += type == 'b' ? cat('%', name, "w = load @", name, "\n%", name, " = i2b %", name, "w\n")
                           : cat('%', name, " = load @", name, '\n');
      parameters.push_back(cat(llvm_type(type), " %", name));
    }
    const auto shader = [&](int side) {
      const std::string result = kind == 'b' ? "%result: i32 = b2i " : "%result = mov ";
      return cat("lockstep 1\n", inputs, "output @r: ", kind == 'f' ? "f32" : "i32", " location=0\nfn main() {\n",
                 loads, bodies[side].ssa, result, results[side].ssa, "\nstore @r, %result\n}\n");
    };
    const auto function = [&](int side) {
      return cat("define ", llvm_type(kind), side == 0 ? " @src(" : " @tgt(", join(parameters, ", "), ") {\n",
                 bodies[side].llvm, "ret ", llvm_type(kind), ' ', results[side].llvm, "\n}\n");
    };
    return {line, has_floats_, shader(0), shader(1), function(0) + function(1)};
  }

 private:
  struct Text {
    std::string ssa;
    std::string llvm;
  };

  static std::optional<char> kind_of(const Expression& expression) {
    if (expression.word == "True" || expression.word == "False") return 'b';
    const auto found = opcodes().find(expression.word);
    if (found == opcodes().end()) return std::nullopt;
    const std::string_view signature = found->second.signature;
    if (signature[0] != 't' && signature[0] != 'a') return signature[0];
    for (size_t i = 0; i < expression.sources.size() && i + 1 < signature.size(); ++i) {
      if (const auto kind = signature[i + 1] == signature[0] ? kind_of(expression.sources[i]) : std::nullopt)
        return kind;
    }
    return std::nullopt;
  }

  Text leaf(const std::string& word, char kind) {
    if (std::regex_match(word, std::regex("[a-e]")) && variables_.try_emplace(word, kind).first->second == kind)
      return {'%' + word, '%' + word};
    if (kind == 'b' && (word == "True" || word == "False")) {
      const std::string truth = word == "True" ? "true" : "false";
      return {truth, truth};
    }
    if (kind == 'i' && std::regex_match(word, std::regex("-?(0x[0-9a-fA-F]{1,8}|[0-9]{1,9})"))) {
      const auto value = static_cast<int32_t>(std::stoll(word, nullptr, 0));
      return {cat("i32(", value, ')'), cat(value)};
    }
    if (kind != 'f' || !std::regex_match(word, std::regex(R"(-?[0-9]+(\.[0-9]+)?)"))) throw Untranslatable{};
    const double value = std::stof(word);
    return {cat("f32(", word, word.contains('.') ? "" : ".0", ')'), hex(std::bit_cast<uint64_t>(value), 16)};
  }

  Text emit(const Expression& expression, char kind, Text& body) {
    has_floats_ |= kind == 'f';
    if (expression.sources.empty()) return leaf(expression.word, kind);
    const auto found = opcodes().find(expression.word);
    if (found == opcodes().end()) throw Untranslatable{};
    const Opcode& opcode = found->second;
    const char own = opcode.signature[0];
    if (opcode.signature.size() != expression.sources.size() + 1 ||
        (own == 't' ? kind == 'f' : own != 'a' && own != kind))
      throw Untranslatable{};
    std::vector<Text> values = {{}};
    std::vector<std::string> sources;
    for (size_t i = 1; i < opcode.signature.size(); ++i) {
      values.push_back(emit(expression.sources[i - 1], opcode.signature[i] == own ? kind : opcode.signature[i], body));
      sources.push_back(cat('$', i));
    }
    const std::string name = cat("%v", ++count_);
    values[0] = {name, name};
    const auto fill = [&](std::string text, std::string Text::* language) {
      for (size_t at = text.find('$'); at != std::string::npos; at = text.find('$'))
        text.replace(at, 2, text[at + 1] == 't' ? llvm_type(kind) : values[text[at + 1] - '0'].*language);
      return text + '\n';
    };
    const std::string plain = cat("$0: ", ssa_type(kind), " = ", expression.word, ' ', join(sources, ", "));
    body.ssa += fill(opcode.ssa.empty() ? plain : std::string(opcode.ssa), &Text::ssa);
    body.llvm += fill(cat(opcode.llvm.starts_with('$') ? "" : "$0 = ", opcode.llvm), &Text::llvm);
    return values[0];
  }

  std::map<std::string, char> variables_;
  bool has_floats_ = false;
  int count_ = 0;
};

}  // namespace

std::vector<MesaProblem> read_mesa_rules(std::string_view text) {
  std::vector<MesaProblem> problems;
  size_t number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    line = trim(line);
    if (!line.starts_with("(('")) continue;
    try {
      const Expression before = read_expression(line = line.substr(1));
      line = trim(line);
      if (!line.starts_with(',')) continue;
      const Expression after = read_expression(line = line.substr(1));
      MesaProblem problem = Translator().run(number, before, after);
      const auto is_same = [&](const MesaProblem& other) { return other.llvm == problem.llvm; };
      if (std::ranges::none_of(problems, is_same)) problems.push_back(std::move(problem));
    } catch (const Untranslatable&) {
      continue;
    }
  }
  return problems;
}

}  // namespace lockstep::bench
