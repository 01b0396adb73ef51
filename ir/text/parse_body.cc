#include "ir/text/parse_body.h"

#include <algorithm>

#include "ir/access.h"
#include "ir/pipeline.h"
#include "ir/text/parse_operand.h"
#include "support/strings.h"

namespace lockstep::text {
namespace {

using enum Token::Kind;
using Shape = DataType::Shape;

template <typename Table>
std::vector<std::string_view> names_in(const Table& table) {
  std::vector<std::string_view> names;
  for (const auto& entry : table) names.push_back(entry.name);
  return names;
}

// The result type where the text gives none.
Type infer_result(const Instr& instr, Type stored) {
  const OpInfo& entry = instr.info();
  if (instr.callee != nullptr) return instr.callee->return_type;
  if (instr.is(OpClass::kMemory)) return instr.op == Op::kStore || instr.op == Op::kAtomicStore ? kVoid : stored;
  if (const PipelineOp* pipeline = find_pipeline_op(instr.op)) return pipeline->result;
  if (instr.op == Op::kMbcnt) return kI32;
  if (instr.op == Op::kVec && instr.num_srcs() >= 1 && instr.num_srcs() <= kMaxComponents) {
    return instr.src(0).type().with_components(static_cast<int>(instr.num_srcs()));
  }
  if (entry.signature.empty()) return kVoid;
  Type type = fixed_type(entry.result_letter());
  const size_t own = entry.source_letters().find(entry.result_letter());
  if (type.is_void() && own < instr.num_srcs()) type = instr.src(own).type();
  if (type.is_void() || !instr.is(OpClass::kAlu)) return type;
  for (const Operand& source : instr.srcs()) type.components = std::max(type.components, source.components);
  return type;
}

class BodyParser {
 public:
  BodyParser(Tokens& tokens, Declarations& declarations, Function& function)
      : tokens_(tokens), declarations_(declarations), function_(function), operands_(tokens, declarations, function) {
    for (Instr* param : function.params()) operands_.define(param, param->name);
  }

  void run() {
    parse_region(function_.body(), 0);
    for (const auto& [phi, sources] : phis_) finish_phi(*phi, sources);
  }

 private:
  void parse_region(Region& region, int depth) {
    if (depth > kMaxNesting) reject(tokens_.peek(), cat("constructs nest deeper than ", kMaxNesting));
    tokens_.expect("{");
    for (tokens_.skip_newlines(); !tokens_.peek().is("}"); tokens_.skip_newlines()) parse_statement(region, depth);
    close_region(region, tokens_.take().location);
  }

  void close_region(Region& region, Location location) {
    const Instr* last = region.last();
    if (last != nullptr && last->is(OpClass::kJump)) return;
    Op op = implicit_jump(region);
    if (op == Op::kReturn && !function_.return_type.is_void() && last != nullptr && last->is(OpClass::kConstruct) &&
        std::ranges::count(last->jumps(), Op::kBreak, &Instr::op) == 0) {
      op = Op::kUnreachable;
    }
    Instr* jump = function_.create({.op = op}, region.construct());
    jump->location = location;
    region.insert(nullptr, jump);
  }

  void parse_statement(Region& region, int depth) {
    const Token& start = tokens_.peek();
    if (++declarations_.instructions > kMaxInstructions)
      reject(start, cat("the shader has more than the limit of ", kMaxInstructions, " instructions"));
    const bool named = start.kind == kValue;
    const bool labelled = start.kind == kWord && tokens_.peek(1).is(":");
    InstrData data;
    if (named || labelled) tokens_.take();
    if (tokens_.accept(":") && named) data.type = tokens_.expect_type();
    if (named) tokens_.expect("=");
    parse_opcode(data);
    if (labelled && info(data.op).op_class != OpClass::kConstruct) reject(start, "only a construct has a label");
    Instr* instr = function_.create(data, parse_target(data.op, region, start));
    instr->location = start.location;
    if (named || labelled) instr->name = start.text;
    region.insert(nullptr, instr);
    parse_arguments(*instr);
    if (named && instr->type.is_void()) {
      reject(start, cat("'%", start.text, "' has no type: write it as in '%", start.text, ": f32 =', if ",
                        instr->info().name, " has a result"));
    }
    if (named) operands_.define(instr, start.text);
    if (tokens_.accept("!")) {
      Location& origin = declarations_.origins[instr];
      origin.line = tokens_.expect_number(UINT32_MAX);
      tokens_.expect(":");
      origin.column = tokens_.expect_number(UINT32_MAX);
    }
    if (instr->is(OpClass::kConstruct)) {
      parse_regions(*instr, depth + 1);
    } else {
      tokens_.expect_statement_end();
    }
  }

  std::optional<Op> accept_op() {
    const std::optional<Op> op = tokens_.at(kWord) ? find_op(tokens_.peek().text) : std::nullopt;
    if (op) tokens_.take();
    return op;
  }

  void parse_opcode(InstrData& data) {
    const std::optional<Op> op = accept_op();
    if (!op) tokens_.expected("an instruction", names_in(all_ops()));
    data.op = *op;
    if (data.op == Op::kTexture) {
      const std::vector<std::string_view> names = names_in(all_messages());
      const std::optional<size_t> index = tokens_.accept_one_of(names);
      if (!index) tokens_.expected("a sampler message", names);
      data.message = all_messages()[*index].message;
    }
    if (data.op == Op::kBreak || data.op == Op::kContinue) {
      if (find_label(tokens_.peek()) != nullptr && !tokens_.peek(1).is("=")) return;
    }
    const bool reduces = info(data.op).op_class == OpClass::kSubgroup || info(data.op).op_class == OpClass::kMemory;
    while (tokens_.at(kWord) && !tokens_.peek(1).is("(")) {
      if (accept_instr_option(tokens_, data)) continue;
      const std::optional<Op> reduction = reduces && !tokens_.peek().is("undef") ? accept_op() : std::nullopt;
      if (!reduction) break;
      data.reduction = *reduction;
    }
  }

  Instr* find_label(const Token& label) const {
    const auto found = std::find_if(open_.rbegin(), open_.rend(), [&](const Instr* at) { return label.is(at->name); });
    return found != open_.rend() ? *found : nullptr;
  }

  Instr* parse_target(Op op, const Region& region, const Token& start) {
    if (op == Op::kPhi) {
      const Instr* last = region.last();
      Instr* target = last == nullptr ? region.construct() : last->is_phi() ? last->target() : region.last();
      if (target == nullptr || !(last == nullptr ? target->op == Op::kLoop : target->is(OpClass::kConstruct))) {
        reject(start, "a phi must stand directly after a construct, or at the start of a loop");
      }
      return target;
    }
    if (op != Op::kBreak && op != Op::kContinue) return nullptr;
    if (tokens_.at(kWord)) {
      const Token& label = tokens_.take();
      if (find_label(label) == nullptr) reject(label, cat("no construct around this is labelled '", label.text, "'"));
      return find_label(label);
    }
    Instr* target = plain_target(op, region.construct());
    if (target == nullptr)
      reject(start, op == Op::kBreak ? "a break outside a loop or switch needs a label" : "no loop to continue");
    return target;
  }

  bool accept_after_newlines(std::string_view word) {
    tokens_.skip_newlines();
    return tokens_.accept(word);
  }

  void parse_regions(Instr& construct, int depth) {
    open_.push_back(&construct);
    if (construct.op == Op::kSwitch) {
      if (construct.num_srcs() != 1) throw SyntaxError{construct.location, "a switch takes one selector"};
      tokens_.expect("{");
      while (accept_after_newlines("case")) {
        Region& region = *function_.add_region(&construct);
        do {
          region.cases.push_back(tokens_.expect_scalar(construct.src(0).type()));
        } while (tokens_.accept(","));
        parse_region(region, depth);
      }
      parse_optional_region(construct, "default", depth);
      if (!accept_after_newlines("}")) tokens_.expected("'}' (the cases come first, and then the default)");
    } else {
      parse_region(*function_.add_region(&construct), depth);
      if (construct.op == Op::kIf) parse_optional_region(construct, "else", depth);
    }
    open_.pop_back();
  }

  void parse_optional_region(Instr& construct, std::string_view word, int depth) {
    Region& region = *function_.add_region(&construct);
    tokens_.skip_newlines();
    if (!tokens_.peek(1).is(":") && tokens_.accept(word)) {
      parse_region(region, depth);
    } else {
      close_region(region, construct.location);
    }
  }

  Variable* parse_variable() { return look_up(declarations_.variables, tokens_.expect(kGlobal, "a variable"), "@"); }

  Operand parse_member(const DataType& type) {
    const Token& name = tokens_.expect(kWord, "a field or a component");
    std::vector<std::string_view> known;
    if (type.shape == Shape::kStruct) known = names_in(type.parts);
    for (int c = 0; type.shape == Shape::kValue && c < type.value.components; ++c)
      known.push_back(kComponentLetters.substr(c, 1));
    const auto found = std::ranges::find(known, name.text);
    if (found == known.end()) reject(name, cat("there is no '", name.text, "' here", suggestion(name.text, known)));
    return function_.constant(kI32, {static_cast<uint64_t>(found - known.begin())});
  }

  // Adds the indices to `instr`, and returns the type that they reach.
  Type parse_path(Instr& instr) {
    instr.variable = parse_variable();
    const bool image = instr.variable->storage == Storage::kImage;
    const DataType* type = &instr.variable->type;
    const bool by_address = instr.variable->storage == Storage::kMemory;
    bool component = false;
    const auto step = [&](const Operand& index) {
      instr.add_src(index);
      component = type->shape == Shape::kValue && !by_address;
      const uint64_t part = type->shape == Shape::kStruct && index.def->is_const() ? index.constant_bits()[0] : 0;
      if (part < type->parts.size()) type = &type->parts[part];
    };
    while (tokens_.peek().is(".") || tokens_.peek().is("[")) {
      if (tokens_.take().is(".")) {
        step(parse_member(*type));
        continue;
      }
      do {
        step(operands_.resolve(operands_.parse_source(), by_address ? kI64 : kI32));
      } while (tokens_.accept(","));
      tokens_.expect("]");
    }
    if (instr.op == Op::kArrayLength) return kI32;
    if (type->value.is_void()) return kI32;  // The validator will say what is wrong with the path.
    return (image ? instr.op != Op::kLoad && instr.op != Op::kStore : component) ? type->value.scalar() : type->value;
  }

  Sources parse_slots(Instr& tex) {
    tex.variable = parse_variable();
    if (tokens_.peek(1).kind == kGlobal && tokens_.accept(",")) tex.sampler = parse_variable();
    Sources sources;
    sources.resize(slot_count(tex.message));
    SmallVector<std::string_view, kSlotCount> names;
    for (size_t i = 0; i < sources.size(); ++i)
      names.push_back(kSlotWords[static_cast<size_t>(slot_at(tex.message, i))]);
    for (size_t next = 0; tokens_.accept(","); ++next) {
      const Token& start = tokens_.peek();
      if (tokens_.peek(1).is("=")) {
        const std::optional<size_t> index = tokens_.accept_one_of(names);
        if (!index) tokens_.expected(cat("a slot of ", info(tex.message).name), names);
        next = *index;
        tokens_.take();
      }
      if (next >= sources.size() || sources[next].token != nullptr) reject(start, "there is no free slot for this");
      sources[next] = operands_.parse_source();
    }
    return sources;
  }

  Sources parse_variable_and_list(Instr& instr) {
    if (instr.op == Op::kForeignAccess) {
      parse_path(instr);
    } else if (instr.op != Op::kCall && tokens_.at(kGlobal)) {
      instr.variable = parse_variable();
    }
    return instr.variable == nullptr || tokens_.accept(",") ? operands_.parse_list() : Sources();
  }

  void parse_arguments(Instr& instr) {
    Sources sources;
    Type stored;
    if (instr.op == Op::kCall || instr.op == Op::kForeign || instr.op == Op::kForeignAccess) {
      instr.callee = look_up(declarations_.functions, tokens_.expect(kWord, "a function"), "");
      tokens_.expect("(");
      sources = parse_variable_and_list(instr);
      tokens_.expect(")");
    } else if (instr.is(OpClass::kPipeline)) {
      sources = parse_variable_and_list(instr);
    } else if (instr.is(OpClass::kMemory)) {
      stored = parse_path(instr);
      if (tokens_.accept(",")) sources = operands_.parse_list();
      const size_t values =
          instr.op == Op::kAtomicCompare ? 2 : instr.info().has(kEffect) && instr.op != Op::kAtomicLoad;
      if (sources.size() != values)
        reject(tokens_.peek(),
               cat(instr.info().name, " takes ", values, values == 1 ? " value" : " values", " after its variable"));
    } else if (instr.op == Op::kTexture) {
      sources = parse_slots(instr);
    } else {
      sources = operands_.parse_list();
    }
    if (!instr.is_phi()) return add_sources(instr, sources, stored);
    for (const Source& source : sources) {
      const bool known = source.literal != nullptr || (!source.is_bare() && operands_.is_defined(source.token->text));
      if (instr.type.is_void() && known) instr.type = operands_.resolve(source, kVoid).type();
    }
    phis_.emplace_back(&instr, sources);
  }

  void add_sources(Instr& instr, const Sources& sources, Type stored) {
    SmallVector<Type, 16> known;
    for (const Source& source : sources)
      known.push_back(source.is_bare() ? kVoid : operands_.resolve(source, kVoid).type());
    const LiteralContext context{instr, known, stored, function_.return_type};
    for (size_t i = 0; i < sources.size(); ++i) {
      instr.add_src(operands_.resolve(sources[i], sources[i].is_bare() ? literal_type(context, i) : kVoid));
    }
    if (instr.type.is_void()) instr.type = infer_result(instr, stored);
    for (size_t i = 0; i < sources.size() && instr.is(OpClass::kAlu) && instr.type.components > 1; ++i) {
      if (instr.src(i).components == 1) instr.set_src(i, instr.src(i).splat(0, instr.type.components));
    }
  }

  // Jumps were made in the order of the text, so that is their order in the construct's list.
  void finish_phi(Instr& phi, const Sources& sources) {
    const bool header = phi.is_header_phi();
    SmallVector<Instr*, 8> edges;
    if (header) edges.push_back(phi.target());
    for (Instr* jump : phi.target()->jumps()) {
      if ((jump->op == Op::kContinue) == header) edges.push_back(jump);
    }
    if (edges.size() != sources.size()) {
      throw SyntaxError{phi.location,
                        cat("this phi needs ", edges.size(), " sources, not ", sources.size(), ": one for ",
                            header ? "entering the loop, and one for each continue" : "each break to the construct")};
    }
    for (size_t i = 0; i < edges.size(); ++i) phi.add_incoming(edges[i], operands_.resolve(sources[i], phi.type));
  }

  Tokens& tokens_;
  Declarations& declarations_;
  Function& function_;
  OperandParser operands_;
  std::pmr::vector<std::pair<Instr*, Sources>> phis_{&declarations_.memory};
  std::pmr::vector<Instr*> open_{&declarations_.memory};
};

}  // namespace

bool accept_instr_option(Tokens& tokens, InstrData& data) {
  if (const std::optional<size_t> bit = tokens.accept_one_of(kFlagWords)) {
    data.flags |= 1 << *bit;
    return true;
  }
  if (const std::optional<size_t> bit = tokens.accept_one_of(kFastMathWords)) {
    data.fast_math |= 1 << *bit;
    return true;
  }
  if (const std::optional<size_t> clamp = tokens.accept_one_of(kClampWords)) {
    data.clamp = static_cast<Clamp>(*clamp);
    return true;
  }
  for (const auto& [word, member] : kInstrNumbers) {
    if (!tokens.accept_key(word)) continue;
    data.*member = tokens.expect_number(UINT8_MAX);
    return true;
  }
  if (tokens.accept_key("align")) {
    data.alignment = tokens.expect_number(UINT32_MAX);
    return true;
  }
  if (!tokens.accept_key("pattern")) return tokens.accept_precision(data.precision);
  data.pattern = tokens.expect_number(UINT32_MAX);
  return true;
}

void parse_body(Tokens& tokens, Declarations& declarations, Function& function) {
  BodyParser(tokens, declarations, function).run();
}

}  // namespace lockstep::text
