// How far AFTER may depart from BEFORE, and what the user assumes about their inputs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lockstep {

struct Contract {
  bool algebraic = false;  // May rewrite operations without `exact` by identities of the reals.
  bool precision = false;  // May evaluate mediump and lowp in 16 bits, or evaluate wider and round once.
  bool sampler = false;    // May re-encode a message that the target decodes to the same request.
  // Both shaders are evaluated as written, whatever they would permit. Otherwise AFTER must permit no more than BEFORE.
  bool as_written = false;

  // --float=exact and --float=shader.
  static constexpr Contract float_exact() { return {.sampler = true, .as_written = true}; }
  static constexpr Contract float_shader() { return {.algebraic = true, .precision = true, .sampler = true}; }

  // What two steps in a row may do.
  constexpr Contract operator|(const Contract& other) const {
    return {algebraic || other.algebraic, precision || other.precision, sampler || other.sampler,
            as_written && other.as_written};
  }
  constexpr bool operator==(const Contract&) const = default;

  // "exact", or what it allows: "algebraic, precision".
  std::string name() const {
    std::string text;
    if (algebraic) text += ", algebraic";
    if (precision) text += ", precision";
    if (sampler && !as_written) text += ", sampler";
    return text.empty() ? "exact" : text.substr(2);
  }
};

struct Assumptions {
  // Every scalar at or below `path` ("color", "params.gain") lies in [low, high], and is no NaN. Where an array's
  // index is left out ("src.lane.x"), it holds for every element.
  struct Range {
    std::string path;
    double low;
    double high;
    // The ends exactly, where they are whole numbers: a double does not hold every one of 64 bits.
    std::optional<__int128_t> whole_low = std::nullopt;
    std::optional<__int128_t> whole_high = std::nullopt;
  };
  // The specialisation constant with this name or id has this value.
  struct Pin {
    std::string constant;
    double value;
    std::optional<__int128_t> whole = std::nullopt;  // Likewise.
  };

  std::vector<Range> ranges;
  std::vector<Pin> pins;
  // Beyond the end of a buffer's run-time array, a load gives 0 and a store does nothing.
  bool robust_buffers = false;
  // No float that BEFORE is given is an Inf or a NaN. The checker turns this into ranges: see with_finite_ranges().
  bool finite_inputs = false;
  // A float that is left in an output or a buffer may be the other zero.
  bool ignores_zero_sign = false;
};

}  // namespace lockstep
