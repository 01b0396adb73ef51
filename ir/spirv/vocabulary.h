// What import and export must agree on: which SPIR-V word stands for which opcode, and the attributes that carry what
// the IR has no field for. An attribute whose name starts with "spirv." does not affect behaviour.
#pragma once

#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/GLSL.std.450.h>

#include <cstdint>
#include <optional>
#include <span>
#include <spirv/unified1/spirv.hpp11>
#include <string>
#include <string_view>
#include <vector>

#include "ir/access.h"
#include "ir/attributes.h"
#include "ir/instr.h"
#include "ir/shader.h"
#include "ir/spirv/grammar.h"
#include "ir/variable.h"

namespace lockstep::spirv {

using Id = uint32_t;
using Code = spv::Op;
using spv::Capability;
using spv::Decoration;
using spv::ExecutionMode;
using spv::StorageClass;

// Abandons a translation from deep within it. import_module() and export_module() turn it into `unsupported`.
struct Refusal {
  std::string feature;
};
[[noreturn]] void refuse(std::string feature);

// An instruction that means just what an opcode does, with the same operands in the same order.
struct Twin {
  Code code;
  Op op;
  bool on_bools = false;
};
std::span<const Twin> plain_twins();
// These take a scope first.
std::span<const Twin> subgroup_twins();
// Here `op` is the reduction.
std::span<const Twin> reduction_twins();
std::span<const Twin> atomic_twins();
const Twin* find_twin(std::span<const Twin> twins, Code code);
const Twin* find_twin(std::span<const Twin> twins, Op op, bool on_bools = false);

// The same for GLSL.std.450.
struct ExtendedTwin {
  GLSLstd450 code;
  Op op;
  bool open_nan = false;
};
std::span<const ExtendedTwin> extended_twins();

// Interpolating an input anew is a call to a builtin without a body, named by one of these and the input's address. Its
// arguments are the input, the fragment's position, and the instruction's own operand if it has one.
struct Interpolation {
  uint32_t code;
  std::string_view prefix;
  std::string_view set = "GLSL.std.450";
};
inline constexpr Interpolation kInterpolations[] = {
    {GLSLstd450InterpolateAtCentroid, "interpolate_at_centroid_"},
    {GLSLstd450InterpolateAtSample, "interpolate_at_sample_"},
    {GLSLstd450InterpolateAtOffset, "interpolate_at_offset_"},
    {1, "interpolate_at_vertex_", "SPV_AMD_shader_explicit_vertex_parameter"}};
// Null unless it is such a call.
const Interpolation* interpolation_of(const Instr& instr);

// The built-in inputs that are opcodes.
struct LaneTwin {
  spv::BuiltIn builtin;
  Op op;
};
std::span<const LaneTwin> lane_twins();

// The execution model of each Stage, in order.
std::span<const spv::ExecutionModel> execution_models();
// These take the same operands, and then any payload.
std::span<const Twin> pipeline_twins();

// The SPIR-V dimension of each Dimension, in order.
std::span<const spv::Dim> dimensions();

// Decorations that ride in an attribute, with their literal operand as its value.
struct Carried {
  Decoration decoration;
  std::string attribute;
};
std::span<const Carried> carried_decorations();

// No enumerant is larger.
inline constexpr uint32_t kEnumerantsEnd = 8192;
// Empty if the grammar's table has a treatment for this enumerant, or for every bit of this mask; otherwise its name.
std::string untreated(WordKind kind, uint32_t value);

// Of a shader.
inline constexpr std::string_view kEntryAttribute = "spirv.entry";
inline constexpr std::string_view kExtensionsAttribute = "spirv.extensions";
// Followed by an instruction's kExact and kPreserve bits, this holds the FPFastMathMode that they stand for.
// Only shaders stored by release 1 have it.
inline constexpr std::string_view kFastMathAttribute = "FPFastMathMode.";

// Of a variable.
inline constexpr std::string_view kBlockAttribute = "spirv.block";  // An input or output block.
inline constexpr std::string_view kDepthAttribute = "spirv.depth";

// Whether float controls apply to it.
bool computes_floats(const Instr& instr);
// The narrowest and the widest float among its result and sources.
struct FloatWidths {
  int narrowest = 0;
  int widest = 0;
};
FloatWidths float_widths(const Instr& instr);
// Whether a relaxed precision declared on this opcode counts; see docs/precision.md.
bool may_be_relaxed(Op op);
// Whether the outermost array of this input or output is one of vertices or primitives, and not of locations.
bool is_arrayed_by_vertex(Stage stage, const Variable& variable);

}  // namespace lockstep::spirv
