// The oracle for the modes that take any bytes. A parser may refuse anything, with a message. What it accepts must be
// valid, and must read the same after it is written out again.
#pragma once

#include <expected>
#include <optional>
#include <string>
#include <string_view>

#include "fuzz/case.h"
#include "fuzz/oracles/failure.h"

namespace lockstep::fuzz {

struct Parsed {
  bool accepted = false;
  std::optional<Failure> failure;  // Without its subject.
};

Parsed judge_parser(Mode mode, std::string_view bytes);

// The shader that printed text parses to. The failure has no subject.
std::expected<Shader, Failure> round_trip(const std::string& text);

// The shader that Mode::kInputs reads its files for. It has every kind of variable that takes a value.
const Shader& shader_for_inputs();

}  // namespace lockstep::fuzz
