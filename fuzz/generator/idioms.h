// The statements that shaders are made of.
#pragma once

#include "fuzz/generator/writer.h"

namespace lockstep::fuzz {

// One for each part of the IR.
void write_arithmetic(Writer& w);
void write_any_opcode(Writer& w);
void write_vector(Writer& w);
void write_branch(Writer& w);
void write_switch(Writer& w);
void write_loop(Writer& w);
void write_block(Writer& w);
void write_call(Writer& w);
void write_output(Writer& w);
void write_memory(Writer& w);
void write_accesses(Writer& w);
void write_effect(Writer& w);
void write_lane_operation(Writer& w);
void write_derivative(Writer& w);
void write_sample(Writer& w);
void write_pointers(Writer& w);
void write_pipeline(Writer& w);
void write_ray_query(Writer& w);
void write_matrices(Writer& w);
void write_sized_array(Writer& w);
void write_extension(Writer& w);

// What the entry point of each stage must start and end with.
void begin_stage(Writer& w);
void end_stage(Writer& w);

// What passes look for, and what only nearly is.
void write_saturated_web(Writer& w);
void write_uniform_subgroup(Writer& w);
void write_modifier_chain(Writer& w);
void write_inverted_logic(Writer& w);
void write_relaxed_region(Writer& w);
void write_round_trip(Writer& w);
void write_constant_expression(Writer& w);
void write_constant_chain(Writer& w);
void write_repeat(Writer& w);
void write_hazard(Writer& w);
void write_copies(Writer& w);
void write_dead_code(Writer& w);
void write_rule(Writer& w);

// Parts that several idioms share.
Instr* sample(Writer& w);
// `entry` is of the class kSubgroup, and its signature allows the source.
Instr* cross_lane(Writer& w, const OpInfo& entry, Operand source);
Instr* call(Writer& w, bool builtin);
// The instruction with this spelling (ir/foreign.h), which is declared on first use.
Instr* emit_foreign(Writer& w, const std::string& spelling, InstrData data, const Operands& arguments,
                    Operands indices = {});

// Values from `leaf` that meet in phis of branches and loops. `use` is given some of them on the way.
struct Web {
  Type type;
  Owner owner;
  MakeValue leaf;
  std::function<void(Operand)> use;
};
Operand weave(Writer& w, const Web& web, int depth);

}  // namespace lockstep::fuzz
