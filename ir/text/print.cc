// Writes the text form. Whatever the parser would infer is left out, except result types.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ir/access.h"
#include "ir/support/text.h"
#include "ir/text/syntax.h"
#include "ir/text/text.h"

namespace lockstep {
namespace {

using namespace text;
using Shape = DataType::Shape;

std::string quoted(std::string_view raw) {
  std::string out = "\"";
  for (const char letter : raw) {
    const auto code = static_cast<unsigned char>(letter);
    out +=
        code < ' ' || code >= 0x7f || letter == '"' || letter == '\\' ? cat('\\', hex(code, 2).substr(2)) : cat(letter);
  }
  return out + '"';
}

bool is_word(std::string_view name) {
  return !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, is_name_letter);
}

std::string word_or_quoted(std::string_view name) { return is_word(name) ? std::string(name) : quoted(name); }

std::string option(std::string_view word) { return word.empty() ? "" : cat(' ', word); }
std::string option(Precision precision) { return option(kPrecisionWords[static_cast<size_t>(precision)]); }

std::string print_attributes(std::span<const Attribute> attributes) {
  std::string out;
  for (const auto& [name, value] : attributes) {
    out += cat(" #", word_or_quoted(name), value.empty() ? "" : cat('=', quoted(value)));
  }
  return out;
}

// Gives each thing a name of its own. The first to want a name gets it; `stem` and a number stand in for none.
std::vector<std::string> unique_names(std::vector<std::string> names, std::string_view stem) {
  std::unordered_set<std::string> taken;
  std::vector<std::string*> waiting;
  for (std::string& name : names) {
    std::ranges::replace_if(name, [](char letter) { return !is_name_letter(letter); }, '_');
    if (!stem.empty() && !name.empty() && is_digit(name[0])) name.insert(0, stem);
    if (name.empty() || !taken.insert(name).second) waiting.push_back(&name);
  }
  std::unordered_map<std::string, uint32_t> counters;
  for (std::string* name : waiting) {
    const std::string prefix = name->empty() ? std::string(stem) : *name + '_';
    uint32_t& counter = counters[prefix];
    do {
      *name = cat(prefix, ++counter);
    } while (!taken.insert(*name).second);
  }
  return names;
}

// The printed names of a shader's variables and functions.
class Globals {
 public:
  template <typename T>
  void add(std::span<const std::unique_ptr<T>> things, std::string_view stem) {
    std::vector<std::string> names;
    for (const auto& thing : things) names.push_back(thing->name);
    names = unique_names(std::move(names), stem);
    for (size_t i = 0; i < things.size(); ++i) names_[things[i].get()] = std::move(names[i]);
  }
  template <typename T>
  const std::string& operator[](const T& thing) const {
    const auto found = names_.find(&thing);
    return found != names_.end() ? found->second : thing.name;
  }
  // The option that restores a name which had to be changed.
  template <typename T>
  std::string true_name(const T& thing) const {
    return (*this)[thing] == thing.name ? "" : cat(" name=", quoted(thing.name));
  }

 private:
  std::unordered_map<const void*, std::string> names_;
};

// `usual` is the same type in the default layout.
std::string print_type(const DataType& type, const DataType& usual) {
  std::string out;
  if (type.shape == Shape::kStruct) {
    const bool moved = !std::ranges::equal(type.parts, usual.parts, {}, &DataType::offset, &DataType::offset);
    for (size_t i = 0; i < type.parts.size(); ++i) {
      const DataType& field = type.parts[i];
      out +=
          cat(i == 0 ? " " : ", ", word_or_quoted(field.name), ": ", print_type(field, usual.parts[i]),
              moved ? cat(" offset=", field.offset) : "", option(field.precision), print_attributes(field.attributes));
    }
    return cat('{', out, " }");
  }
  if (type.shape == Shape::kValue) {
    out = to_string(type.value);
    if (type.is_unsigned && type.value.is_int()) out[0] = 'u';
    if (type.value.is_void()) return out;
  } else {
    out = type.shape == Shape::kMatrix ? "matrix" : type.stride == kDescriptorStride ? "descriptors" : "";
    out += cat('[', print_type(type.parts[0], usual.parts[0]), type.length != 0 ? cat(", ", type.length) : "", ']');
  }
  return type.stride == usual.stride ? out : cat(out, " stride=", type.stride);
}

std::string print_variable(const Variable& variable, const Globals& globals) {
  std::string out = cat(kStorageWords[static_cast<size_t>(variable.storage)], " @", globals[variable]);
  DataType usual = variable.type;
  lay_out(usual, variable.storage);
  if (const std::string type = print_type(variable.type, usual); type != "void") out += cat(": ", type);
  if (!variable.builtin.empty()) out += cat(" builtin=", word_or_quoted(variable.builtin));
  for (const auto& [word, member] : kVariableNumbers) {
    const bool identifies = word == "location" ? has_location(variable) : word != "component" && has_binding(variable);
    if (identifies || variable.*member != 0) out += cat(' ', word, '=', variable.*member);
  }
  if (variable.storage == Storage::kSpec)
    out += cat(" default=", print_scalar(variable.type.value, variable.default_value));
  if (variable.storage == Storage::kTexture || variable.storage == Storage::kImage) {
    out += cat(" dim=", kDimensionWords[static_cast<size_t>(variable.dimension)]);
  }
  for (const auto& [word, member] : kVariableSwitches) out += option(variable.*member ? word : "");
  return cat(out, option(variable.precision), globals.true_name(variable), print_attributes(variable.attributes), '\n');
}

std::string print_info(const ShaderInfo& shader, const PrintOptions& options) {
  std::string out;
  if (shader.stage != Stage::kCompute) out += option(kStageWords[static_cast<size_t>(shader.stage)]);
  if (const auto& size = shader.workgroup_size; size != ShaderInfo().workgroup_size) {
    out += cat(" workgroup=(", size[0], ", ", size[1], ", ", size[2], ')');
  }
  for (const auto& [word, member] : kShaderSwitches) out += option(shader.*member ? word : "");
  if (options.locations) out += cat(" source=", quoted(shader.source_name));
  out += print_attributes(shader.attributes);
  return out.empty() ? out : cat("shader", out, '\n');
}

std::string print_options(const InstrData& instr) {
  std::string out;
  if (instr.op == Op::kTexture) out += option(info(instr.message).name);
  if (instr.reduction != Op::kMov) out += option(info(instr.reduction).name);
  for (size_t bit = 0; bit < kFlagWords.size(); ++bit) {
    if (((instr.flags >> bit) & 1) != 0) out += option(kFlagWords[bit]);
  }
  out += option(instr.precision) + option(kClampWords[static_cast<size_t>(instr.clamp)]);
  for (const auto& [word, member] : kInstrNumbers) {
    if (instr.*member != 0) out += cat(' ', word, '=', instr.*member);
  }
  return instr.pattern != 0 ? cat(out, " pattern=", hex(instr.pattern)) : out;
}

bool is_literal(const Operand& operand) { return operand.def->is_const() || operand.def->op == Op::kUndef; }

// Without its modifiers, and with its swizzle applied.
std::string print_literal(const Operand& operand, Type inferred) {
  std::vector<std::string> parts;
  for (int c = 0; c < operand.components; ++c) {
    const uint64_t bits = operand.def->bits[operand.swizzle[c] % kMaxComponents];
    parts.push_back(operand.def->is_const() ? print_scalar(operand.def->type, bits) : "undef");
  }
  if (!parts.empty() && std::ranges::count(parts, parts[0]) == operand.components) parts.resize(1);
  if (parts.size() == 1 && operand.type() == inferred && !operand.has_modifier()) return parts[0];
  return cat(to_string(operand.type()), '(', join(parts, ", "), ')');
}

class FunctionPrinter {
 public:
  FunctionPrinter(const Function& function, const Globals& globals, PrintOptions options)
      : function_(function), globals_(globals), options_(options), entries_(function.id_bound()) {
    const std::vector<Instr*> all = function.instructions();
    std::vector<Instr*> values(function.params().begin(), function.params().end());
    std::vector<Instr*> labelled;
    for (size_t i = 0; i < all.size(); ++i) {
      entries_[all[i]->id()].position = i;
      if (!all[i]->type.is_void()) values.push_back(all[i]);
      if (all[i]->is(OpClass::kConstruct) &&
          (!all[i]->name.empty() || std::ranges::any_of(all[i]->jumps(), needs_label))) {
        labelled.push_back(all[i]);
      }
    }
    name_all(values, "");
    name_all(labelled, "L");
  }

  void print(std::string& out, bool marked_entry) const {
    std::vector<std::string> params;
    for (const Instr* param : function_.params()) {
      params.push_back(cat('%', name(param), ": ", to_string(param->type), print_options(*param)));
    }
    out += cat(marked_entry ? "entry " : "", function_.is_builtin ? "builtin " : "", "fn ", globals_[function_], '(',
               join(params, ", "), ')');
    if (!function_.return_type.is_void()) out += cat(" -> ", to_string(function_.return_type));
    out += option(function_.return_precision) + globals_.true_name(function_);
    if (function_.has_body()) print_region(function_.body(), 0, out);
    out += '\n';
  }

  std::string head(const Instr& instr) const {
    std::string out;
    if (!instr.type.is_void()) out = cat('%', name(&instr), ": ", to_string(instr.type), " = ");
    if (instr.is(OpClass::kConstruct) && !name(&instr).empty()) out = cat(name(&instr), ": ");
    out += cat(instr.info().name, print_options(instr));
    if (instr.is(OpClass::kJump) && instr.target() != nullptr &&
        plain_target(instr.op, instr.parent()) != instr.target()) {
      out += option(name(instr.target()));
    }
    const std::string sources = join(arguments(instr), ", ");
    out += instr.callee != nullptr ? cat(' ', globals_[*instr.callee], '(', sources, ')') : option(sources);
    if (options_.locations && instr.location.line != 0)
      out += cat(" !", instr.location.line, ':', instr.location.column);
    return out;
  }

 private:
  struct Entry {
    std::string name;
    size_t position = 0;
  };

  static bool is_implicit(const Instr* instr) {
    return instr->region() != nullptr && instr->next() == nullptr && instr->op == implicit_jump(*instr->region()) &&
           instr->target() == instr->parent() && instr->num_srcs() == 0;
  }

  static bool needs_label(const Instr* jump) {
    return !is_implicit(jump) && plain_target(jump->op, jump->parent()) != jump->target();
  }

  void name_all(const std::vector<Instr*>& instrs, std::string_view stem) {
    std::vector<std::string> names;
    for (const Instr* instr : instrs) names.push_back(instr->name);
    names = unique_names(std::move(names), stem);
    for (size_t i = 0; i < instrs.size(); ++i) entries_[instrs[i]->id()].name = std::move(names[i]);
  }

  const Entry& entry(const Instr* instr) const {
    static const Entry kStranger;
    return instr != nullptr && instr->id() < entries_.size() ? entries_[instr->id()] : kStranger;
  }
  const std::string& name(const Instr* instr) const { return entry(instr).name; }

  std::string operand(const Operand& source, Type inferred) const {
    std::string out = is_literal(source) ? print_literal(source, inferred) : '%' + name(source.def);
    if (out == "%") out = "%<erased>";
    if (!is_literal(source) &&
        (source.components != source.def->type.components || source.swizzle != Operand().swizzle)) {
      out += '.';
      for (int c = 0; c < source.components; ++c) out += kComponentLetters[source.swizzle[c] % kMaxComponents];
    }
    if (source.abs) out = cat('|', out, '|');
    return source.neg || source.invert ? cat(source.invert ? "~" : "", source.neg ? "-" : "", out) : out;
  }

  std::string path(const Instr& instr) const {
    std::string out = '@' + globals_[*instr.variable];
    const DataType* type = &instr.variable->type;
    const size_t count = index_count(instr);
    for (size_t i = 0; i < count; ++i) {
      const Operand& index = instr.src(i);
      if (instr.variable->storage == Storage::kImage) {
        out += cat(i == 0 ? "[" : ", ", operand(index, kI32), i + 1 == count ? "]" : "");
        continue;
      }
      const uint64_t value = index.def->is_const() && index.type() == kI32 ? index.constant_bits()[0] : ~uint64_t{0};
      const bool field = type->shape == Shape::kStruct && value < type->parts.size();
      if (field && is_word(type->parts[value].name) &&
          &*std::ranges::find(type->parts, type->parts[value].name, &DataType::name) == &type->parts[value]) {
        out += '.' + type->parts[value].name;
      } else if (type->shape == Shape::kValue && value < type->value.components) {
        out += cat('.', kComponentLetters[value]);
      } else {
        out += cat('[', operand(index, kI32), ']');
      }
      if (!type->parts.empty()) type = &type->parts[field ? value : 0];
    }
    return out;
  }

  std::vector<std::string> arguments(const Instr& instr) const {
    std::vector<std::string> out;
    std::vector<Type> known;
    std::vector<size_t> order;
    for (const Operand& source : instr.srcs()) {
      order.push_back(known.size());
      known.push_back(is_literal(source) ? kVoid : source.type());
    }
    if (instr.is_phi()) std::ranges::sort(order, {}, [&](size_t i) { return entry(instr.edge(i)).position; });
    LiteralContext context{instr, known, kVoid, function_.return_type};
    if (instr.variable != nullptr && instr.is(OpClass::kMemory)) {
      out.push_back(path(instr));
      order.erase(order.begin(), order.begin() + static_cast<ptrdiff_t>(index_count(instr)));
      if (!order.empty()) context.stored = resolve_access(instr).value_or(Access{}).type;
    } else if (instr.variable != nullptr) {
      out.push_back('@' + globals_[*instr.variable]);
    }
    if (instr.sampler != nullptr) out.push_back('@' + globals_[*instr.sampler]);
    for (const size_t i : order) {
      const Type inferred = literal_type(context, i);
      std::string word = operand(instr.src(i), inferred);
      if (instr.op == Op::kTexture && i < slot_count(instr.message)) {
        if (word == "0" || word == "0.0") continue;
        word = cat(kSlotWords[static_cast<size_t>(slot_at(instr.message, i))], '=', word);
      }
      if (instr.src(i).type() != inferred || word.ends_with(')')) known[i] = instr.src(i).type();
      out.push_back(std::move(word));
    }
    return out;
  }

  static bool is_blank(const Region& region) { return region.first() == nullptr || is_implicit(region.first()); }

  void print_region(const Region& region, size_t depth, std::string& out) const {
    out += is_blank(region) ? " {" : " {\n";
    for (const Instr& instr : region) {
      if (is_implicit(&instr)) continue;
      out.append(2 * (depth + 1), ' ') += head(instr);
      if (instr.op == Op::kSwitch) print_cases(instr, depth + 1, out);
      for (const Region* inner : instr.regions()) {
        const bool first = inner == instr.regions().front();
        if (instr.op == Op::kSwitch || (!first && is_blank(*inner))) break;
        print_region(*inner, depth + 1, out += first ? "" : " else");
      }
      out += '\n';
    }
    out.append(is_blank(region) ? 0 : 2 * depth, ' ') += '}';
  }

  void print_cases(const Instr& instr, size_t depth, std::string& out) const {
    out += " {\n";
    for (const Region* region : instr.regions()) {
      std::vector<std::string> values;
      for (const uint64_t value : region->cases) {
        values.push_back(print_scalar(instr.num_srcs() != 0 ? instr.src(0).type() : kI64, value));
      }
      out.append(2 * (depth + 1), ' ') += values.empty() ? "default" : "case " + join(values, ", ");
      print_region(*region, depth + 1, out);
      out += '\n';
    }
    out.append(2 * depth, ' ') += '}';
  }

  const Function& function_;
  const Globals& globals_;
  PrintOptions options_;
  std::vector<Entry> entries_;
};

}  // namespace

std::string print_shader(const Shader& shader, const PrintOptions& options) {
  Globals globals;
  globals.add(shader.variables(), "v");
  globals.add(shader.functions(), "f");
  std::string out = cat("lockstep ", kTextVersion, '\n', print_info(shader, options));
  for (const auto& variable : shader.variables()) out += print_variable(*variable, globals);
  for (const auto& function : shader.functions()) {
    const bool marked_entry = function.get() == &shader.entry() && function->name != "main";
    FunctionPrinter(*function, globals, options).print(out += '\n', marked_entry);
  }
  return out;
}

std::string print_instruction(const Instr& instr) {
  if (instr.is_const()) return print_literal(Operand(const_cast<Instr*>(&instr)), kVoid);
  if (instr.region() == nullptr) return instr.name.empty() ? std::string(instr.info().name) : '%' + instr.name;
  return FunctionPrinter(instr.region()->function(), Globals(), {}).head(instr);
}

}  // namespace lockstep
