// Vulkan's "Texel Filtering" and "Texel Gathering", for VK_FILTER_LINEAR and VK_SAMPLER_ADDRESS_MODE_REPEAT.
#include "ir/interp/machine/picture.h"

#include <cmath>

namespace lockstep {
namespace {

// The first of the two texels around a position, and the weight of the second.
struct Between {
  int64_t first;
  double weight;

  Between(double position, int extent) {
    const double wrapped = std::isfinite(position) ? std::fmod(position - 0.5, extent) : 0;
    first = static_cast<int64_t>(std::floor(wrapped));
    weight = wrapped - std::floor(wrapped);
  }
};

}  // namespace

double Picture::fetch(int64_t i, int64_t j, int channel) const {
  const auto wrap = [](int64_t index, int extent) { return ((index % extent) + extent) % extent; };
  return texels[(wrap(j, height) * width) + wrap(i, width)][channel];
}

double Picture::filter(double u, double v, int channel) const {
  const Between x(u, width);
  const Between y(v, height);
  const auto row = [&](int64_t j) {
    return std::lerp(fetch(x.first, j, channel), fetch(x.first + 1, j, channel), x.weight);
  };
  return std::lerp(row(y.first), row(y.first + 1), y.weight);
}

double Picture::gather(double u, double v, int component, int channel) const {
  return fetch(Between(u, width).first + (component == 1 || component == 2 ? 1 : 0),
               Between(v, height).first + (component < 2 ? 1 : 0), channel);
}

}  // namespace lockstep
