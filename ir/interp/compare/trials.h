// The sequence of inputs on which two shaders are tried. It spends lanes and odd masks only where they can matter.
#pragma once

#include <vector>

#include "ir/interp/compare/compare.h"

namespace lockstep::interp {

// What the two shaders use.
class Survey {
 public:
  bool sees_lanes = false;
  bool needs_quads = false;
  bool has_textures = false;
  bool has_loops = false;
  bool sees_lengths = false;
  bool has_aliases = false;
  bool sees_helpers = false;
  bool has_loose_marks = false;   // NonUniform stands somewhere on the way to a descriptor, but not on it.
  bool shares_memory = false;     // It has a barrier or shared memory, or reads the id of its subgroup.
  std::vector<Scalar> constants;  // With their neighbours.

  void add(const Shader& shader, bool with_constants);

 private:
  void add(const Region& region);
  void add(Type type, uint64_t bits);

  bool with_constants_ = false;
  SmallVector<Scalar, 64> seen_;
};

inline constexpr int kFirstTrialWithConstants = 4;

Inputs trial_inputs(const Shader& before, const Survey& survey, const CompareOptions& options, uint64_t seed,
                    int trial);
// Makes them those of the whole workgroup, in subgroups of about that size.
void run_whole_workgroup(Inputs& inputs, const Shader& before, const CompareOptions& options, int subgroup_size);

// The subgroup size nearest to `wanted` that the options allow.
int allowed_size(int wanted, const CompareOptions& options);

}  // namespace lockstep::interp
