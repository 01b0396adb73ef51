// Evaluates one of NIR's opcodes on bit patterns, by way of the instructions that it is written as.
#pragma once

#include <optional>
#include <vector>

#include "ir/formulas/scalars.h"
#include "ir/nir/alu/alu.h"
#include "ir/semantics/evaluate.h"
#include "ir/shader.h"

namespace lockstep::nir {

// Nothing stands for an undefined value.
using Pattern = std::optional<uint64_t>;

class PatternDomain final : public Domain {
 public:
  Word hold(int width, Pattern pattern) {
    values_.push_back(pattern);
    return {this, static_cast<uint32_t>(values_.size() - 1), width};
  }
  Pattern operator[](Word word) const { return values_[word.id]; }

  Word constant(int width, uint64_t bits) override { return hold(width, bits); }
  Word apply(Prim prim, int width, Word a, Word b, Word c) override {
    if (prim == Prim::kIte && values_[a.id]) return values_[a.id] != 0 ? b : c;
    const Pattern x = values_[a.id];
    const Pattern y = values_[b.id];
    const Pattern z = values_[c.id];
    return hold(width, x && y && z ? Pattern(compute(prim, width, a.width, *x, *y, *z)) : std::nullopt);
  }
  Word defined_if(Word condition, Word natural) override {
    return values_[condition.id] == 1 ? natural : hold(natural.width, std::nullopt);
  }

 private:
  std::vector<Pattern> values_{0};  // An empty word reads the first.
};

struct Size {
  int bits;
  int components;
};

// The opcode, written over integer parameters.
class Written {
 public:
  Written(const AluOpcode& opcode, Size result, std::span<const Size> sizes) {
    Builder builder(shader.entry().body());
    builder.flags = kExact | kPreserve;
    std::vector<Value> sources;
    for (const Size size : sizes) {
      Value& source = sources.emplace_back();
      for (int c = 0; c < size.components; ++c) {
        const Type type = formulas::scalar_type(Kind::kInt, size.bits);
        Variable input = {.storage = Storage::kInput, .type = DataType::of(type)};
        input.location = 2 * inputs_.size();
        inputs_.push_back(builder.load(shader.add_variable(std::move(input))));
        source.emplace_back(inputs_.back());
      }
    }
    value = emit_alu(builder, opcode, result.bits, result.components, sources);
    builder.flags = 0;
    builder.emit({.op = Op::kReturn});
  }

  // `inputs` has the components of all sources in a row.
  std::vector<Pattern> operator()(std::span<const uint64_t> inputs) const {
    PatternDomain domain;
    std::vector<Words> words(shader.entry().id_bound());
    const auto read = [&](const Operand& operand) {
      const Instr& def = *operand.def;
      if (def.op == Op::kUndef) return Words{domain.hold(def.type.bits, std::nullopt)};
      return def.is_const() ? Words{domain.constant(def.type.bits, def.bits[0])} : words[def.id()];
    };
    for (size_t i = 0; i < inputs.size(); ++i)
      words[inputs_[i]->id()][0] = domain.constant(inputs_[i]->type.bits, inputs[i]);
    for (const Instr& instr : shader.entry().body()) {
      if (!instr.is(OpClass::kAlu)) continue;
      std::vector<Words> sources;
      for (const Operand& source : instr.srcs()) sources.push_back(read(source));
      words[instr.id()] = evaluate_alu(instr, sources);
    }
    std::vector<Pattern> results;
    for (const Operand& component : *value) results.push_back(domain[read(component)[0]]);
    return results;
  }

  Shader shader;
  Result<Value> value;

 private:
  std::vector<Instr*> inputs_;
};

}  // namespace lockstep::nir
