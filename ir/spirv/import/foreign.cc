// Instructions that become those of ir/foreign.h.
#include "ir/foreign.h"

#include <algorithm>

#include "ir/spirv/import/context.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

struct Row {
  std::string_view prefix;        // Of the opcode's name. The first row that fits counts.
  std::optional<uint8_t> traits;  // None for a function of one lane's operands.
};

constexpr Row kRows[] = {
    {"OpRayQueryInitialize", kStartsObject | kIndependent},
    // These give back what the query was started with.
    {"OpRayQueryGetRay", kOnlyResult},
    {"OpRayQueryGetWorldRay", kOnlyResult},
    {"OpRayQueryGet", kOnlyResult | kIndependent},
    {"OpRayQuery", kIndependent},
    {"OpHitObjectGet", kOnlyResult},
    {"OpHitObjectIs", kOnlyResult},
    {"OpHitObject", kRunsShaders},
    {"OpReorderThread", kRunsShaders},
    {"OpCooperativeMatrixLength", std::nullopt},
    {"OpCooperativeMatrixStore", 0},
    // Their callbacks may write memory.
    {"OpCooperativeMatrixPerElement", 0},
    {"OpCooperativeMatrixReduce", 0},
    {"OpCooperativeMatrix", kOnlyResult},
    {"OpTensorWrite", 0},
    {"OpTensorRead", kOnlyResult},
    {"OpTensor", std::nullopt},
    {"OpCreateTensor", std::nullopt},
    {"OpReadClock", kOnlyResult},
};

Operand call(Context& c, const Spelling& spelling, Type result, const Leaves& arguments) {
  return c.emit({.op = Op::kCall, .type = result, .callee = foreign_function(c, spelling, result, arguments)},
                arguments);
}

// The lane's part of a matrix has at least one element.
void require_element(Context& c, Id type, Operand index) {
  if (index.def->is_const() && index.constant_bits()[0] == 0) return;
  const Operand length =
      call(c, {"OpCooperativeMatrixLengthKHR", {{"u32"}, {"$", {c.types.spelling(type)}}}}, kI32, {});
  c.require(c.b.op(Op::kUlt, {index, length}));
}

// One instruction, operand by operand.
class Speller {
 public:
  Speller(Context& c, const Inst& inst, std::optional<uint8_t> traits)
      : c_(c),
        inst_(inst),
        spelling_{inst.name(), {inst.type != 0 ? c.types.spelling(inst.type) : Spelling{"void"}}},
        data_{.op = traits ? Op::kForeign : Op::kCall, .pattern = traits.value_or(0)} {}

  void run() {
    for (size_t at = 0; at < inst_.args.size();) {
      if (std::cmp_equal(at, inst_.memory_operands)) {
        operands_ = read_memory_operands(c_, inst_, at, (data_.pattern & kOnlyResult) == 0);
        add({"%"});
      } else {
        if (at >= 64) refuse(cat(inst_.name(), " with more than 64 operands"));
        ((inst_.ids >> at) & 1) != 0 ? add_id(inst_[at]) : add({cat('=', inst_[at])});
        ++at;
      }
    }
    // Whether a load spells out that it has no memory operands makes no difference.
    if (data_.op == Op::kForeignAccess && inst_.memory_operands < 0) add({"%"});
    // SPV_KHR_ray_query: only the low eight bits of the cull mask are used.
    if (inst_.code == Code::OpRayQueryInitializeKHR) arguments_[2] = c_.b.iand(arguments_[2], c_.b.i32(0xff));
    add_decorations();
    if (spelling_.parts[0].head == "void") {
      emit(spelling_, kVoid);
      return;
    }
    const std::vector<Type> types = c_.types.leaves(inst_.type);
    if (!c_.types.is_leaf(inst_.type) &&
        ((data_.pattern & kOnlyResult) == 0 || !c_.types.is_leaf(c_.types.part(inst_.type, 0))))
      refuse(cat(inst_.name(), " with a nested result"));
    Leaves results;
    for (const Type type : types) {
      Spelling part = spelling_;
      if (!c_.types.is_leaf(inst_.type)) part.parts.push_back({cat('/', results.size())});
      results.emplace_back(emit(part, type));
    }
    c_.define(std::move(results));
  }

 private:
  void add(Spelling part) { spelling_.parts.push_back(std::move(part)); }

  void add_id(Id id) {
    const Inst& operand = c_.module.def(id);
    if (operand.code == Code::OpExtInstImport) return add({'+' + operand.text(0)});
    if (id == callback_of(c_.module, inst_)) return add(spell_callback(c_, id));
    if (operand.code == Code::OpFunction) refuse(cat(inst_.name(), " with a function as an operand"));
    if (operand.type == 0) return add({"$", {c_.types.spelling(id)}});
    if (c_.types.is_handle(operand.type) || c_.types.is_address(operand.type)) return add_pointer(c_.pointer(id));
    add(c_.types.spelling(operand.type));
    arguments_.append_range(c_.leaves(id));
  }

  void add_pointer(Pointer pointer) {
    if (pointer.object != 0) {
      data_.channel = c_.number_of_object(pointer.object);
      return add({"#", {c_.types.spelling(pointer.pointee)}});
    }
    if (pointer.variable != nullptr && pointer.variable->storage == Storage::kPayload && pointer.indices.empty()) {
      data_.variable = pointer.variable;
      return add({"&"});
    }
    if (pointer.pointee == 0 || (pointer.is_by_bytes() && pointer.variable != nullptr))
      refuse(cat(inst_.name(), " through an untyped pointer"));
    if (pointer.is_by_bytes() && !c_.types.is_leaf(pointer.pointee))
      refuse(cat(inst_.name(), " of a composite at an address"));
    Variable scratch;
    DataType one = DataType::array(c_.types.data_type(pointer.pointee, scratch), 1);
    const uint64_t size = lay_out(one, Storage::kBuffer);
    size_t added = 0;
    for (; !c_.types.is_leaf(pointer.pointee); ++added) step_into(c_, pointer, c_.b.i32(0));
    if (pointer.is_by_bytes()) pointer = view_of(c_, pointer, c_.types.leaf(pointer.pointee));
    add({cat('@', added), {{cat(stride_around(pointer, added).value_or(size))}}});
    if (pointer.variable == nullptr) refuse(cat(inst_.name(), " of a built-in"));
    if ((data_.pattern & kOnlyResult) == 0 && pointer.variable->storage == Storage::kUniform)
      pointer.variable->storage = Storage::kBuffer;
    data_.op = Op::kForeignAccess;
    data_.variable = pointer.variable;
    data_.flags = pointer.flags();
    indices_ = pointer.indices;
  }

  // That of the array of which the pointer, less its last indices, picks an element.
  static std::optional<uint64_t> stride_around(const Pointer& pointer, size_t added) {
    if (pointer.variable == nullptr || pointer.indices.size() <= added) return std::nullopt;
    const DataType* type = &pointer.variable->type;
    for (const Operand& index : std::span(pointer.indices).first(pointer.indices.size() - added - 1))
      type = &type->parts[type->shape == DataType::Shape::kStruct ? index.constant_bits()[0] : 0];
    const bool is_array = type->shape == DataType::Shape::kArray && type->stride != kDescriptorStride;
    return is_array ? std::optional(type->stride) : std::nullopt;
  }

  void add_decorations() {
    std::vector<Spelling> all;
    for (const Decorated& each :
         inst_.result != 0 ? c_.module.decorations(inst_.result) : std::span<const Decorated>()) {
      if (each.decoration == Decoration::NonUniform) continue;
      Spelling& spelt = all.emplace_back("!", std::vector<Spelling>{{spv::DecorationToString(each.decoration)}});
      for (const uint32_t literal : each.args) spelt.parts.push_back({cat('=', literal)});
    }
    std::ranges::sort(all, {}, [](const Spelling& each) { return to_string(each); });
    spelling_.parts.append_range(all);
  }

  Instr* emit(const Spelling& spelling, Type result) {
    InstrData data = data_;
    data.type = result;
    data.callee = foreign_function(c_, spelling, result, arguments_);
    Leaves sources = indices_;
    sources.append_range(arguments_);
    return data.op == Op::kForeignAccess ? c_.emit_access(data, operands_, sources) : c_.emit(data, sources);
  }

  Context& c_;
  const Inst& inst_;
  Spelling spelling_;
  InstrData data_;
  MemoryOperands operands_;
  Leaves indices_;
  Leaves arguments_;
};

// Arithmetic on values that the IR only has the bits of, or a token for.
bool computes_on_foreign_values(const Context& c, const Inst& inst) {
  const bool computes = inst.code == Code::OpFConvert || inst.code == Code::OpDot ||
                        inst.code == Code::OpMatrixTimesScalar || inst.code == Code::OpVectorTimesScalar ||
                        inst.code == Code::OpBitcast || find_twin(plain_twins(), inst.code) != nullptr;
  const auto is_foreign = [&](Id type) {
    return c.types.is_matrix(type) || (c.types.is_encoded(type) && inst.code != Code::OpBitcast);
  };
  return computes && (is_foreign(inst.type) || is_foreign(c.module.def(inst[0]).type));
}

}  // namespace

Function* foreign_function(Context& c, const Spelling& spelling, Type result, std::span<const Operand> arguments) {
  const std::string name = to_string(spelling);
  if (Function* known = c.shader.find_function(name)) return known;
  Function& callee = c.shader.add_function(name);
  callee.is_builtin = true;
  callee.return_type = result;
  callee.return_precision = Precision::kHigh;
  for (const Operand& argument : arguments) callee.add_param(argument.type());
  return &callee;
}

Operand matrix_of(Context& c, Id type, Operand scalar) {
  return call(c, {"OpCompositeConstruct", {c.types.spelling(type), c.types.spelling(c.types.part(type, 0))}}, kI64,
              {scalar});
}

Operand matrix_element(Context& c, Id type, Operand matrix, Operand index) {
  require_element(c, type, index);
  const Id element = c.types.part(type, 0);
  return call(c, {"OpCompositeExtract", {c.types.spelling(element), c.types.spelling(type), {"u32"}}},
              c.types.leaf(element), {matrix, index});
}

Operand with_matrix_element(Context& c, Id type, Operand matrix, Operand index, Operand scalar) {
  require_element(c, type, index);
  const Spelling whole = c.types.spelling(type);
  return call(c, {"OpCompositeInsert", {whole, c.types.spelling(c.types.part(type, 0)), whole, {"u32"}}}, kI64,
              {scalar, matrix, index});
}

void import_as_foreign(Context& c, const Inst& inst, std::optional<uint8_t> traits) { Speller(c, inst, traits).run(); }

bool import_foreign(Context& c, const Inst& inst) {
  if (computes_on_foreign_values(c, inst)) {
    Inst all_ids = inst;
    all_ids.ids = ~uint64_t{0};
    import_as_foreign(c, all_ids, std::nullopt);
    return true;
  }
  const std::string_view name = spv::OpToString(inst.code);
  const Row* row = std::ranges::find_if(kRows, [&](const Row& each) { return name.starts_with(each.prefix); });
  if (row != std::end(kRows)) import_as_foreign(c, inst, row->traits);
  return row != std::end(kRows);
}

}  // namespace lockstep::spirv
