#include "ir/nir/alu/alu.h"

#include <map>

#include "ir/formulas/expand.h"
#include "ir/formulas/scalars.h"

namespace lockstep::nir {
namespace {

#pragma clang diagnostic ignored "-Wc23-extensions"
constexpr char kText[] = {
#embed "ir/nir/alu/opcodes.formulas" suffix(, 0)
};

}  // namespace

const formulas::Definitions& alu_definitions() {
  static const formulas::Definitions kDefinitions = formulas::Definitions::embedded(kText, "opcodes.formulas");
  return kDefinitions;
}

const AluOpcode* find_alu(std::string_view name) {
  static const std::map<std::string_view, AluOpcode> kOpcodes = [] {
    std::map<std::string_view, AluOpcode> opcodes;
    for (const std::string_view each : alu_definitions().names()) {
      if (each.starts_with('_')) continue;
      AluOpcode& opcode = opcodes[each] = {.name = each, .definition = alu_definitions().find(each).get()};
      for (const formulas::Shape& shape : opcode.definition->parameters)
        opcode.source_components.push_back(shape.components);
    }
    return opcodes;
  }();
  const auto found = kOpcodes.find(name);
  return found != kOpcodes.end() ? &found->second : nullptr;
}

Operand as_kind(Builder& b, Operand value, Kind kind) { return formulas::as_kind(b, value, kind); }

Result<Value> emit_alu(Builder& b, const AluOpcode& opcode, int result_bits, int result_components,
                       std::span<const Value> sources, uint8_t fast_math) {
  return formulas::expand(b, *opcode.definition, result_bits, result_components, sources, fast_math);
}

}  // namespace lockstep::nir
