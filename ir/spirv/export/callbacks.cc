#include "ir/spirv/export/callbacks.h"

#include <algorithm>

#include "ir/builder.h"
#include "ir/copier.h"
#include "ir/spirv/export/emitter.h"

namespace lockstep::spirv {
namespace {

bool is_step(const Instr* instr, std::string_view name) {
  return instr != nullptr && instr->op == Op::kForeign && instr->callee->name.starts_with(name);
}

[[noreturn]] void refuse_shape() { refuse("a callback that keeps state between its calls"); }

// Takes away the test and the jump that make `loop` a loop.
void keep_one_call(Function& function, Instr& loop) {
  Region& body = *loop.regions()[0];
  if (!is_step(body.first(), kCallbackAgain) || body.first()->next()->op != Op::kIf || !loop.exit_phis().empty() ||
      loop.jumps().size() != 2 || body.last()->op != Op::kContinue || !is_step(body.last()->prev(), kCallbackResult))
    refuse_shape();
  function.erase(body.last());
  function.erase(body.first()->next());
  function.erase(body.first());
}

Function& outline(Shader& shader, Function& function, Instr& loop) {
  keep_one_call(function, loop);
  Function& outlined = shader.add_function(cat("callback.", shader.functions().size()));
  Copier copier(function, outlined);
  Builder b(outlined.body());
  std::vector<Instr*> inside;
  collect_instructions(*loop.regions()[0], inside);
  std::set<const Instr*> known(inside.begin(), inside.end());
  for (const Instr* instr : inside) {
    for (const Operand& source : instr->srcs()) {
      Instr* outer = source.def;
      if (outer->is_const() || outer->op == Op::kUndef || !known.insert(outer).second) continue;
      Variable* held = shader.add_variable({.name = "captured", .type = DataType::of(outer->type)});
      lay_out(held->type, held->storage);
      Builder::before(&loop).store(held, {}, outer);
      copier.map(outer, b.load(held));
    }
  }
  copier.copy(*loop.regions()[0], outlined.body());
  function.erase(&loop);
  for (Instr* instr : outlined.instructions()) {
    const bool is_argument = is_step(instr, kCallbackArgument);
    if (is_argument) instr->replace_uses(outlined.add_param(instr->type));
    if (is_step(instr, kCallbackResult)) {
      outlined.return_type = instr->src(0).type();
      b.emit({.op = Op::kReturn}, {instr->src(0)});
    } else if (!is_argument) {
      continue;
    }
    outlined.erase(instr);
  }
  return outlined;
}

// A block that has the size which the spelling gives.
Id block_pointer(Writer& w, const Spelling& pointer) {
  const uint32_t bytes = pointer.parts.back().number();
  const int unit = 1 << std::min(std::countr_zero(bytes), 2);
  w.require(Capability::PhysicalStorageBufferAddresses, "SPV_KHR_physical_storage_buffer", 5);
  const Id element = w.type(kI32.with_bits(8 * unit));
  const bool is_sized = pointer.parts.size() == 1;
  const Id array = is_sized ? w.declare(Code::OpTypeArray, 0, {element, w.u32(bytes / unit)})
                            : w.declare(Code::OpTypeRuntimeArray, 0, {element});
  w.decorate(array, Decoration::ArrayStride, {is_sized ? static_cast<uint32_t>(unit) : bytes});
  const Id block = w.declare(Code::OpTypeStruct, 0, {array});
  w.decorate(block, Decoration::Block);
  w.decorate_member(block, 0, Decoration::Offset, {0});
  return w.pointer(StorageClass::PhysicalStorageBuffer, block);
}

}  // namespace

std::vector<Callback> outline_callbacks(Shader& shader) {
  std::vector<Callback> callbacks;
  Function& entry = shader.entry();
  std::vector<std::pair<Instr*, Spelling>> users;
  for (Instr* instr : entry.instructions()) {
    if (instr->op != Op::kForeign && instr->op != Op::kForeignAccess) continue;
    for (const Spelling& part : spelling_in(instr->callee->name).parts) {
      if (part.head == "^" && !part.parts.empty()) users.emplace_back(instr, part);
    }
  }
  if (users.size() > UINT8_MAX) refuse("more than 255 callbacks");
  for (auto& [user, signature] : users) {
    Instr* loop = user->prev();
    while (loop != nullptr && (loop->is(OpClass::kAlu) || loop->op == Op::kVec)) loop = loop->prev();
    if (loop == nullptr || loop->op != Op::kLoop) refuse_shape();
    user->channel = static_cast<uint8_t>(callbacks.size());
    callbacks.push_back({&outline(shader, entry, *loop), std::move(signature)});
  }
  return callbacks;
}

void emit_callback(Output& output, const Callback& callback, uint32_t id) {
  Emitter e(output, *callback.body);
  e.block = &e.w.functions;
  const std::vector<Spelling>& parts = callback.signature.parts;
  const auto is_pointer = [](const Spelling& type) { return type.head == "OpTypePointer" && !type.parts.empty(); };
  Words types;
  for (const Spelling& type : parts)
    types.push_back(is_pointer(type) ? block_pointer(e.w, type) : output.variables.foreign_type(type));
  e.act(Code::OpFunction, {types[0], id, 0, e.w.shared(Code::OpTypeFunction, 0, types)});
  Words parameters;
  for (const Id type : std::span(types).subspan(1)) parameters.push_back(e.emit(Code::OpFunctionParameter, type, {}));
  e.act(Code::OpLabel, {e.w.new_id()});

  Words call = {output.functions[callback.body]};
  const auto pass = [&](Code convert, Id value, Id type) {
    if (call.size() > callback.body->params().size()) refuse_shape();
    const Id wanted = e.w.type(callback.body->params()[call.size() - 1]->type);
    call.push_back(wanted == type ? value : e.emit(convert, wanted, {value}));
  };
  for (size_t i = 1; i < parts.size(); ++i) {
    if (parts[i].head != "OpTypeArray" || parts[i].parts.size() != 2) {
      if (is_pointer(parts[i])) e.w.decorate(parameters[i - 1], Decoration::Aliased);
      pass(is_pointer(parts[i]) ? Code::OpConvertPtrToU : Code::OpBitcast, parameters[i - 1], types[i]);
      continue;
    }
    const Id element = output.variables.foreign_type(parts[i].parts[0]);
    for (uint32_t at = 0; at < parts[i].parts[1].number(); ++at)
      pass(Code::OpBitcast, e.emit(Code::OpCompositeExtract, element, {parameters[i - 1], at}), element);
  }
  const Id returned = e.w.type(callback.body->return_type);
  const Id result = e.emit(Code::OpFunctionCall, returned, std::move(call));
  e.act(Code::OpReturnValue, {returned == types[0] ? result : e.emit(Code::OpBitcast, types[0], {result})});
  e.act(Code::OpFunctionEnd);
}

}  // namespace lockstep::spirv
