// Writes instructions at a cursor, so that a rewrite reads like its formula:
//
//   Builder b = Builder::before(sum);
//   sum->replace_uses(b.imul(b.bit_count(b.ballot(b.boolean(true), kI32)), x));
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "ir/shader.h"

namespace lockstep {

class Builder {
 public:
  // Given to each new instruction.
  uint16_t flags = 0;
  Precision precision = Precision::kNone;
  Location location;

  // Writes before `before`, or at the end of the region.
  explicit Builder(Region& region, Instr* before = nullptr) : region_(&region), before_(before) {}
  // These take the location of `instr`. after() skips the phis that follow it.
  static Builder before(Instr* instr);
  static Builder after(Instr* instr);
  void move_to(Region& region, Instr* before = nullptr);
  Region& region() const { return *region_; }
  Function& function() const { return region_->function(); }

  // Constants, the same in every component.
  Instr* integer(Type type, uint64_t value) const;
  Instr* real(Type type, double value) const;
  Instr* boolean(bool value) const { return integer(kBool, value ? 1 : 0); }
  Instr* i32(uint32_t value) const { return integer(kI32, value); }

  // Any instruction but a phi or a jump to a construct.
  Instr* emit(InstrData data, const Operands& sources = {});
  // An opcode with a signature, whose result type follows from it. Scalar sources of ALU opcodes are widened to match
  // vector ones. `result` is needed only where the signature leaves it open, as for i2f; its components are ignored.
  Instr* op(Op op, Operands sources, Type result = kVoid);

  Instr* mov(Operand a) { return op(Op::kMov, {a}); }
  Instr* bcsel(Operand condition, Operand a, Operand b) { return op(Op::kBcsel, {condition, a, b}); }
  Instr* fadd(Operand a, Operand b) { return op(Op::kFadd, {a, b}); }
  Instr* fsub(Operand a, Operand b) { return op(Op::kFsub, {a, b}); }
  Instr* fmul(Operand a, Operand b) { return op(Op::kFmul, {a, b}); }
  Instr* fdiv(Operand a, Operand b) { return op(Op::kFdiv, {a, b}); }
  Instr* fsat(Operand a) { return op(Op::kFsat, {a}); }
  Instr* iadd(Operand a, Operand b) { return op(Op::kIadd, {a, b}); }
  Instr* imul(Operand a, Operand b) { return op(Op::kImul, {a, b}); }
  Instr* iand(Operand a, Operand b) { return op(Op::kIand, {a, b}); }
  Instr* ior(Operand a, Operand b) { return op(Op::kIor, {a, b}); }
  Instr* inot(Operand a) { return op(Op::kInot, {a}); }
  Instr* ieq(Operand a, Operand b) { return op(Op::kIeq, {a, b}); }
  Instr* bit_count(Operand a) { return op(Op::kBitCount, {a}); }
  Instr* ballot(Operand condition, Type type) { return emit({.op = Op::kBallot, .type = type}, {condition}); }
  Instr* vec(const Operands& scalars);
  Instr* load(Variable* variable, const Operands& indices = {});
  Instr* store(Variable* variable, Operands indices, Operand value);
  Instr* call(Function* callee, const Operands& arguments);

  // Constructs come with their regions, empty. The cursor stays after the construct. A switch has only as many
  // regions as Function::add_region() gives it.
  Instr* make_if(Operand condition) { return construct(Op::kIf, {condition}, 2); }
  Instr* make_switch(Operand selector) { return construct(Op::kSwitch, {selector}, 0); }
  Instr* make_loop() { return construct(Op::kLoop, {}, 1); }
  Instr* make_block() { return construct(Op::kBlock, {}, 1); }
  Instr* break_to(Instr* construct) { return jump(Op::kBreak, construct); }
  Instr* continue_to(Instr* loop) { return jump(Op::kContinue, loop); }
  // A phi without sources, after the last one of that place, wherever the cursor is. See Instr::add_incoming().
  Instr* exit_phi(Instr* construct, Type type);
  Instr* header_phi(Instr* loop, Type type);

 private:
  Instr* construct(Op op, const Operands& sources, int regions);
  Instr* jump(Op op, Instr* target);
  Instr* phi(Instr* target, Type type, Region& region, Instr* first) const;

  Region* region_;
  Instr* before_;
};

}  // namespace lockstep
