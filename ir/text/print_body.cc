// Fuzzers print several shaders for each input, so all of this appends to one string.
#include "ir/text/print_body.h"

#include <algorithm>

#include "ir/access.h"
#include "ir/text/syntax.h"
#include "support/strings.h"

namespace lockstep {
namespace text {
namespace {

using Shape = DataType::Shape;

void append_options(std::string& out, const InstrData& instr) {
  if (instr.op == Op::kTexture) append_option(out, info(instr.message).name);
  if (instr.reduction != Op::kMov) append_option(out, info(instr.reduction).name);
  for (size_t bit = 0; bit < kFlagWords.size() && instr.flags >> bit != 0; ++bit) {
    if (((instr.flags >> bit) & 1) != 0) append_option(out, kFlagWords[bit]);
  }
  for (size_t bit = 0; instr.fast_math >> bit != 0; ++bit) {
    if (((instr.fast_math >> bit) & 1) != 0) append_option(out, kFastMathWords[bit]);
  }
  append_option(out, instr.precision);
  append_option(out, kClampWords[static_cast<size_t>(instr.clamp)]);
  for (const auto& [word, member] : kInstrNumbers) {
    if (instr.*member != 0) append(out, ' ', word, '=', instr.*member);
  }
  if (instr.alignment != 0) append(out, " align=", instr.alignment);
  if (instr.pattern != 0) append(out, " pattern=", hex(instr.pattern));
}

bool is_literal(const Operand& operand) { return operand.def->is_const() || operand.def->op == Op::kUndef; }

// Without its modifiers, and with its swizzle applied.
void append_literal(std::string& out, const Operand& operand, Type inferred) {
  const auto bits = [&](int c) { return operand.def->bits[operand.swizzle[c] % kMaxComponents]; };
  int count = std::min<int>(operand.components, 1);
  for (int c = 1; c < operand.components; ++c) {
    if (bits(c) != bits(0)) count = operand.components;
  }
  const bool is_bare = count == 1 && operand.type() == inferred && !operand.has_modifier();
  if (!is_bare) append(out, to_string(operand.type()), '(');
  for (int c = 0; c < count; ++c)
    append(out, c == 0 ? "" : ", ", operand.def->is_const() ? print_scalar(operand.def->type, bits(c)) : "undef");
  if (!is_bare) out += ')';
}

bool is_implicit(const Instr* instr) {
  return instr->region() != nullptr && instr->next() == nullptr && instr->op == implicit_jump(*instr->region()) &&
         instr->target() == instr->parent() && instr->num_srcs() == 0;
}

bool needs_label(const Instr* jump) {
  return !is_implicit(jump) && plain_target(jump->op, jump->parent()) != jump->target();
}

bool is_blank(const Region& region) { return region.first() == nullptr || is_implicit(region.first()); }

class FunctionPrinter {
 public:
  FunctionPrinter(std::string& out, const Function& function, const Globals& globals, PrintOptions options)
      : out_(out), function_(function), globals_(globals), options_(options), entries_(function.id_bound(), &memory_) {
    const std::vector<Instr*> all = function.instructions();
    std::pmr::vector<Instr*> values(function.params().begin(), function.params().end(), &memory_);
    std::pmr::vector<Instr*> labelled(&memory_);
    values.reserve(values.size() + all.size());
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

  void print() {
    append(out_, function_.is_builtin ? "builtin " : "", "fn ", globals_[function_], '(');
    for (const Instr* param : function_.params()) {
      append(out_, param == function_.params().front() ? "%" : ", %", name(param), ": ", to_string(param->type));
      append_options(out_, *param);
    }
    out_ += ')';
    if (!function_.return_type.is_void()) append(out_, " -> ", to_string(function_.return_type));
    append_option(out_, function_.return_precision);
    out_ += globals_.true_name(function_);
    if (function_.has_body()) print_region(function_.body(), 0);
    out_ += '\n';
  }

  void print_head(const Instr& instr) {
    if (instr.is(OpClass::kConstruct) && !name(&instr).empty()) {
      append(out_, name(&instr), ": ");
    } else if (!instr.type.is_void()) {
      append(out_, '%', name(&instr), ": ", to_string(instr.type), " = ");
    }
    out_ += instr.info().name;
    append_options(out_, instr);
    if (instr.is(OpClass::kJump) && instr.target() != nullptr &&
        plain_target(instr.op, instr.parent()) != instr.target()) {
      append_option(out_, name(instr.target()));
    }
    if (instr.callee != nullptr) append(out_, ' ', globals_[*instr.callee], '(');
    print_arguments(instr);
    if (instr.callee != nullptr) out_ += ')';
    if (options_.locations && instr.location.line != 0)
      append(out_, " !", instr.location.line, ':', instr.location.column);
  }

 private:
  struct Entry {
    std::string_view name;
    size_t position = 0;
  };

  void name_all(std::span<Instr* const> instrs, std::string_view stem) {
    if (instrs.empty()) return;
    std::pmr::vector<std::string_view> names(instrs.size(), &memory_);
    for (size_t i = 0; i < instrs.size(); ++i) names[i] = instrs[i]->name;
    make_unique(names, stem, memory_);
    for (size_t i = 0; i < instrs.size(); ++i) entries_[instrs[i]->id()].name = names[i];
  }

  Entry entry(const Instr* instr) const {
    return instr != nullptr && instr->id() < entries_.size() ? entries_[instr->id()] : Entry();
  }
  std::string_view name(const Instr* instr) const { return entry(instr).name; }

  void print_operand(const Operand& source, Type inferred) {
    if (source.invert) out_ += '~';
    if (source.neg) out_ += '-';
    if (source.abs) out_ += '|';
    if (is_literal(source)) {
      append_literal(out_, source, inferred);
    } else {
      append(out_, '%', name(source.def).empty() ? "<erased>" : name(source.def));
      if (source.components != source.def->type.components || source.swizzle != Operand().swizzle) {
        out_ += '.';
        for (int c = 0; c < source.components; ++c) out_ += kComponentLetters[source.swizzle[c] % kMaxComponents];
      }
    }
    if (source.abs) out_ += '|';
  }

  void print_indices(const Instr& instr) {
    const DataType* type = &instr.variable->type;
    const size_t count = index_count(instr);
    const bool is_image = instr.variable->storage == Storage::kImage;
    for (size_t i = 0; i < count; ++i) {
      const Operand& index = instr.src(i);
      const bool is_known = !is_image && index.def->is_const() && index.type() == kI32;
      const uint64_t value = is_known ? index.constant_bits()[0] : ~uint64_t{0};
      const bool field = type->shape == Shape::kStruct && value < type->parts.size();
      if (field && is_word(type->parts[value].name) &&
          &*std::ranges::find(type->parts, type->parts[value].name, &DataType::name) == &type->parts[value]) {
        append(out_, '.', type->parts[value].name);
      } else if (type->shape == Shape::kValue && value < type->value.components) {
        append(out_, '.', kComponentLetters[value]);
      } else {
        out_ += is_image && i != 0 ? ", " : "[";
        print_operand(index, instr.variable->storage == Storage::kMemory ? kI64 : kI32);
        if (!is_image || i + 1 == count) out_ += ']';
      }
      if (!type->parts.empty()) type = &type->parts[field ? value : 0];
    }
  }

  void print_arguments(const Instr& instr) {
    const bool has_path = instr.variable != nullptr && instr.is(OpClass::kMemory);
    SmallVector<Type, 16> known;
    SmallVector<uint32_t, 16> order;
    for (uint32_t i = 0; i < instr.num_srcs(); ++i) {
      if (!has_path || i >= index_count(instr)) order.push_back(i);
      known.push_back(is_literal(instr.src(i)) ? kVoid : instr.src(i).type());
    }
    if (instr.is_phi()) std::ranges::sort(order, {}, [&](size_t i) { return entry(instr.edge(i)).position; });
    LiteralContext context{instr, known, kVoid, function_.return_type};
    if (has_path && !order.empty()) context.stored = resolve_access(instr).value_or(Access{}).type;

    std::string_view separator = instr.callee != nullptr ? "" : " ";
    for (const Variable* variable : {instr.variable, instr.sampler}) {
      if (variable == nullptr) continue;
      append(out_, std::exchange(separator, ", "), '@', globals_[*variable]);
      if (has_path && variable == instr.variable) print_indices(instr);
    }
    for (const uint32_t i : order) {
      const Type inferred = literal_type(context, has_path ? i - index_count(instr) : i);
      const bool is_slot = instr.op == Op::kTexture && i < slot_count(instr.message);
      const size_t start = out_.size();
      out_ += std::exchange(separator, ", ");
      if (is_slot) append(out_, kSlotWords[static_cast<size_t>(slot_at(instr.message, i))], '=');
      print_operand(instr.src(i), inferred);
      if (is_slot && (out_.ends_with("=0") || out_.ends_with("=0.0"))) {
        out_.resize(start);
      } else if (instr.src(i).type() != inferred || out_.ends_with(')')) {
        known[i] = instr.src(i).type();
      }
    }
  }

  void print_region(const Region& region, size_t depth) {
    out_ += is_blank(region) ? " {" : " {\n";
    for (const Instr& instr : region) {
      if (is_implicit(&instr)) continue;
      out_.append(2 * (depth + 1), ' ');
      print_head(instr);
      if (instr.op == Op::kSwitch) print_cases(instr, depth + 1);
      for (const Region* inner : instr.regions()) {
        const bool first = inner == instr.regions().front();
        if (instr.op == Op::kSwitch || (!first && is_blank(*inner))) break;
        if (!first) out_ += " else";
        print_region(*inner, depth + 1);
      }
      out_ += '\n';
    }
    out_.append(is_blank(region) ? 0 : 2 * depth, ' ') += '}';
  }

  void print_cases(const Instr& instr, size_t depth) {
    out_ += " {\n";
    for (const Region* region : instr.regions()) {
      out_.append(2 * (depth + 1), ' ') += region->cases.empty() ? "default" : "case ";
      for (const uint64_t& value : region->cases) {
        append(out_, &value == region->cases.data() ? "" : ", ",
               print_scalar(instr.num_srcs() != 0 ? instr.src(0).type() : kI64, value));
      }
      print_region(*region, depth + 1);
      out_ += '\n';
    }
    out_.append(2 * depth, ' ') += '}';
  }

  std::string& out_;
  const Function& function_;
  const Globals& globals_;
  PrintOptions options_;
  std::pmr::monotonic_buffer_resource memory_{8 << 10};
  std::pmr::vector<Entry> entries_;
};

}  // namespace

void append_option(std::string& out, std::string_view word) {
  if (!word.empty()) append(out, ' ', word);
}

void append_option(std::string& out, Precision precision) {
  append_option(out, kPrecisionWords[static_cast<size_t>(precision)]);
}

void append_function(std::string& out, const Function& function, const Globals& globals, const PrintOptions& options) {
  FunctionPrinter(out, function, globals, options).print();
}

}  // namespace text

std::string print_instruction(const Instr& instr) {
  std::string out;
  if (instr.is_const()) {
    text::append_literal(out, Operand(const_cast<Instr*>(&instr)), kVoid);
  } else if (instr.region() == nullptr) {
    out = instr.name.empty() ? std::string(instr.info().name) : '%' + instr.name;
  } else {
    text::FunctionPrinter(out, instr.region()->function(), text::Globals(), {}).print_head(instr);
  }
  return out;
}

}  // namespace lockstep
