#include "app/device/harness.h"

#include <algorithm>

#include "fuzz/driver/buffers.h"
#include "ir/builder.h"
#include "ir/spirv/vocabulary.h"
#include "support/strings.h"

namespace lockstep::device {
namespace {

using Shape = DataType::Shape;

constexpr size_t kMaxSlots = 4096;

void drop_precision(DataType& type) {
  type.precision = Precision::kNone;
  for (DataType& part : type.parts) drop_precision(part);
}

void drop_attributes(DataType& type) {
  type.attributes.clear();
  for (DataType& part : type.parts) drop_attributes(part);
}

class HarnessMaker {
 public:
  HarnessMaker(const Shader& shader, int subgroup_size) : harness_{shader.clone()}, shader_(harness_.shader) {
    shader_.workgroup_size = {static_cast<uint32_t>(subgroup_size), 1, 1};
  }

  Result<Harness> make() {
    if (shader_.stage != Stage::kCompute) return unsupported("only a compute shader can run on a device");
    std::vector<const Variable*> unused;
    const std::vector<bool> used = used_variables();
    for (const auto& variable : shader_.variables()) {
      if (!used[variable->id]) {
        unused.push_back(variable.get());
      } else if (const Result<> moved = rebind(*variable); !moved) {
        return std::unexpected(moved.error());
      }
    }
    if (harness_.slots.size() > kMaxSlots)
      return unsupported(cat("more than ", kMaxSlots, " inputs and outputs on a device"));
    for (const Variable* variable : unused) shader_.remove_variable(variable);
    add_transfers();
    return std::move(harness_);
  }

 private:
  struct Path {
    Variable* variable;
    std::vector<uint32_t> indices;
  };

  std::vector<bool> used_variables() const {
    std::vector<bool> used(shader_.variables().size());
    for (const auto& function : shader_.functions()) {
      for (const Instr* instr : function->instructions()) {
        for (const Variable* variable : {instr->variable, instr->sampler}) {
          if (variable != nullptr) used[variable->id] = true;
        }
      }
    }
    return used;
  }

  Result<> rebind(Variable& variable) {
    if (variable.is_descriptor_array())
      return unsupported(cat("the descriptor array '", variable.name, "' on a device"));
    variable.attributes.clear();
    switch (variable.storage) {
      case Storage::kLocal:
      case Storage::kShared:
        if (size_of(variable.type, 0) <= kMaxBufferBytes) return {};
        return unsupported(cat("the variable '", variable.name, "' of over ", kMaxBufferBytes, " bytes on a device"));
      case Storage::kInput:
      case Storage::kOutput:
      case Storage::kSpec:
        add_slots(variable.type, variable.base_address(), {&variable});
        drop_attributes(variable.type);
        lay_out(variable.type, Storage::kLocal);
        variable = {variable.id, variable.name, Storage::kLocal, variable.type};
        return {};
      case Storage::kPush:
      case Storage::kUniform:
      case Storage::kBuffer:
        harness_.buffers.push_back(variable.id);
        if (variable.storage == Storage::kPush) variable.storage = Storage::kUniform;
        variable.set = 0;
        variable.binding = static_cast<uint32_t>(harness_.buffers.size());
        return {};
      case Storage::kMemory:
        return unsupported("device addresses on a device");
      default:
        return unsupported(cat("the texture or image '", variable.name, "' on a device"));
    }
  }

  void add_slots(const DataType& type, uint64_t offset, const Path& path) {
    const auto below = [&](uint32_t index) {
      Path longer = path;
      longer.indices.push_back(index);
      return longer;
    };
    for (uint32_t i = 0; type.shape == Shape::kStruct && i < type.parts.size(); ++i)
      add_slots(type.parts[i], offset + type.parts[i].offset, below(i));
    for (uint32_t i = 0; type.shape != Shape::kStruct && i < type.length && paths_.size() <= kMaxSlots; ++i)
      add_slots(type.parts[0], offset + (i * type.stride), below(i));
    for (uint32_t c = 0; type.shape == Shape::kValue && c < type.value.components; ++c) {
      const bool is_output = path.variable->storage == Storage::kOutput;
      harness_.slots.push_back({path.variable->id, offset + (c * type.stride), type.value.scalar(), is_output});
      paths_.push_back(type.value.components > 1 ? below(c) : path);
    }
  }

  void add_transfers() {
    Variable rows{.name = "lanes",
                  .storage = Storage::kBuffer,
                  .type = DataType::structure({DataType::array(DataType::of(kI32), 0)})};
    rows.type.parts[0].name = "words";
    lay_out(rows.type, Storage::kBuffer);
    rows_ = shader_.add_variable(std::move(rows));

    const std::vector<Instr*> original = shader_.entry().instructions();
    Builder b(shader_.entry().body(), shader_.entry().body().first());
    row_ = b.imul(b.op(Op::kLaneId, {}), b.i32(2 * (harness_.slots.size() + 1)));
    Instr* inactive = b.make_if(b.ieq(b.load(rows_, word(b, 0)), b.i32(0)));
    Builder(*inactive->regions()[0]).emit({.op = Op::kReturn});
    Builder(*inactive->regions()[1]).break_to(inactive);
    transfer(b, false);
    for (Instr* instr : original) {
      if (instr->op != Op::kReturn) continue;
      Builder before_return = Builder::before(instr);
      transfer(before_return, true);
    }
  }

  std::vector<Operand> word(Builder& b, size_t index) const { return {b.i32(0), b.iadd(row_, b.i32(index))}; }

  void transfer(Builder& b, bool outputs) const {
    for (size_t i = 0; i < paths_.size(); ++i) {
      if (harness_.slots[i].is_output != outputs) continue;
      std::vector<Operand> indices;
      for (const uint32_t index : paths_[i].indices) indices.emplace_back(b.i32(index));
      if (outputs) {
        write_slot(b, 2 * (i + 1), b.load(paths_[i].variable, indices));
      } else {
        b.store(paths_[i].variable, indices, read_slot(b, 2 * (i + 1), harness_.slots[i].type));
      }
    }
  }

  Instr* read_slot(Builder& b, size_t first, Type type) const {
    Instr* value = b.load(rows_, word(b, first));
    if (type.is_bool()) return b.op(Op::kI2b, {value});
    if (type.bits == 64) value = b.op(Op::kPack64, {value, b.load(rows_, word(b, first + 1))});
    if (type.bits < 32) value = b.op(Op::kU2u, {value}, kI32.with_bits(type.bits));
    return type.is_float() ? b.op(Op::kBitcast, {value}, type) : value;
  }

  void write_slot(Builder& b, size_t first, Instr* value) const {
    const Type type = value->type;
    if (type.is_bool()) value = b.op(Op::kB2i, {value}, kI32);
    if (type.is_float()) value = b.op(Op::kBitcast, {value}, kI32.with_bits(type.bits));
    if (type.bits == 64) b.store(rows_, word(b, first + 1), b.op(Op::kUnpack64High, {value}));
    b.store(rows_, word(b, first), value->type.bits == 32 ? value : b.op(Op::kU2u, {value}, kI32));
  }

  Harness harness_;
  Shader& shader_;
  std::vector<Path> paths_;  // To each slot's scalar.
  Variable* rows_ = nullptr;
  Instr* row_ = nullptr;  // The first word of this lane's row.
};

}  // namespace

Shader as_written(const Shader& shader, const Properties& device) {
  Shader copy = shader.clone();
  copy.open_denormals = copy.open_reduction_order = true;
  copy.open_reconvergence = !device.maximal_reconvergence;
  std::erase_if(copy.attributes, [](const Attribute& entry) { return entry.name != kMemoryModelAttribute; });
  for (const auto& variable : copy.variables()) {
    variable->precision = Precision::kNone;
    drop_precision(variable->type);
  }
  for (const auto& function : copy.functions()) {
    function->return_precision = Precision::kNone;
    for (Instr* param : function->params()) param->precision = Precision::kNone;
    for (Instr* instr : function->instructions()) {
      instr->precision = Precision::kNone;
      instr->flags &= ~(kFlush | kUnsigned);
      if (instr->info().has(kArithmetic) || instr->type.is_float()) instr->flags |= kExact | kPreserve;
    }
  }
  return copy;
}

Result<Harness> make_harness(const Shader& shader, int subgroup_size) {
  return HarnessMaker(shader, subgroup_size).make();
}

}  // namespace lockstep::device
