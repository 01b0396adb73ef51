// A real image behind a texture, for measuring errors. Proofs and counterexamples never see one.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace lockstep {

// One level that repeats in both directions.
struct Picture {
  int width = 0;
  int height = 0;
  std::vector<std::array<float, 4>> texels;  // Row by row, from v = 0.

  double fetch(int64_t i, int64_t j, int channel) const;
  // Positions are in texels, whose centres are at the halves.
  double filter(double u, double v, int channel) const;
  // One of the four texels that filter() weighs, in the order of a gather's components.
  double gather(double u, double v, int component, int channel) const;
};

// By Variable::space().
using Pictures = std::map<std::string, Picture>;

}  // namespace lockstep
