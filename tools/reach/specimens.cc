#include "tools/reach/specimens.h"

#include <array>
#include <vector>

#include "ir/attributes.h"
#include "ir/builder.h"
#include "ir/sampler.h"
#include "ir/validate/typing.h"

namespace lockstep::reach {
namespace {

constexpr std::array kScalars = {kBool, kI8, kI16, kI32, kI64, kF16, kF32, kF64};

// Offers instructions that work on one type, and passes on those that are valid.
class Prober {
 public:
  Prober(Type type, bool has_memory_model, const std::function<void(const Shader&, Instr&)>& visit)
      : type_(type), function_(shader_.add_function("probe")), b_(function_.body()), visit_(visit) {
    if (has_memory_model) shader_.attributes.push_back({std::string(kMemoryModelAttribute)});
    function_.return_type = type;
    function_.add_param(type);
  }

  void probe(const OpInfo& entry) {
    if (!entry.signature.empty()) return by_signature(entry);
    if (entry.op_class == OpClass::kMemory) return on_memory(entry.op);
    if (entry.op == Op::kTexture) return on_texture();
    const InstrData data{.op = entry.op, .callee = entry.op == Op::kCall ? &function_ : nullptr};
    offer(data, {});
    offer(data, {of(type_)});
    offer(data, std::vector(type_.components, of(type_.scalar())));
    if (entry.op == Op::kBallot) offer(data, {of(kBool)});
    if (entry.op == Op::kMbcnt) offer(data, {of(type_), of(kI32)});
  }

 private:
  Operand of(Type type) const { return b_.integer(type, 0); }

  void offer(InstrData data, const Operands& sources, Type other_result = kI32) {
    for (const Type result : {type_, kVoid, other_result}) {
      data.type = result;
      Instr* instr = b_.emit(data, sources);
      if (typing_fault(*instr, function_).empty()) visit_(shader_, *instr);
    }
  }

  void by_signature(const OpInfo& entry) {
    const int components = entry.op_class == OpClass::kAlu ? type_.components : 1;
    const Op reduction = !entry.has(kFoldOp) ? Op::kMov : type_.is_float() ? Op::kFadd : Op::kIand;
    for (const Type other : kScalars) {
      Operands sources;
      for (const char letter : entry.source_letters()) {
        const Type scalar = fixed_type(letter).is_void() ? other : fixed_type(letter);
        sources.push_back(of(is_own_type(letter) ? type_ : scalar.with_components(components)));
      }
      offer({.op = entry.op, .reduction = reduction}, sources, other.with_components(components));
    }
  }

  Variable* declare_descriptors(Storage storage, DataType element) {
    DataType type = DataType::array(std::move(element), 2);
    type.stride = kDescriptorStride;
    lay_out(type, storage);
    return shader_.add_variable({.storage = storage, .type = type});
  }

  void on_memory(Op op) {
    Variable* buffer =
        declare_descriptors(Storage::kBuffer, DataType::structure({DataType::array(DataType::of(type_), 0)}));
    const Op reduction = op != Op::kAtomic ? Op::kMov : type_.is_float() ? Op::kFadd : Op::kIadd;
    Operands sources = {of(kI32), of(kI32)};
    for (const Type next : {kI32, type_, type_, kVoid}) {
      offer({.op = op, .reduction = reduction, .variable = buffer}, sources);
      if (!next.is_void()) sources.push_back(of(next));
    }
  }

  void on_texture() {
    Variable* texture = declare_descriptors(Storage::kTexture, DataType::of(type_.with_components(kMaxComponents)));
    Operands sources = std::vector(info(Message::kSampleB).payload.size(), of(kF32));
    for (size_t i = 0; i < kTrailingSlots.size(); ++i) sources.push_back(of(kI32));
    const uint16_t flags = type_.is_bool() ? kResidency : 0;
    offer({.op = Op::kTexture, .flags = flags, .message = Message::kSampleB, .variable = texture}, sources, kBool);
  }

  Type type_;
  Shader shader_;
  Function& function_;
  Builder b_;
  const std::function<void(const Shader&, Instr&)>& visit_;
};

}  // namespace

bool is_untyped(Op op) {
  const OpClass op_class = info(op).op_class;
  return op_class == OpClass::kPipeline || (op_class == OpClass::kJump && op != Op::kReturn) ||
         (op_class == OpClass::kSignal && op != Op::kIsHelper) || op == Op::kLoop || op == Op::kBlock ||
         op == Op::kForeignAccess;
}

void for_each_specimen(const std::function<void(const Shader&, Instr&)>& visit) {
  for (const OpInfo& entry : all_ops()) {
    if (is_untyped(entry.op) || entry.op_class == OpClass::kLeaf) continue;
    for (const Type scalar : kScalars) {
      for (int components = 1; components <= kMaxComponents; ++components) {
        for (const bool has_memory_model : {false, true})
          Prober(scalar.with_components(components), has_memory_model, visit).probe(entry);
      }
    }
  }
}

}  // namespace lockstep::reach
