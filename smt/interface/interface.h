// What must agree between two shaders apart from their code.
#pragma once

#include <string>
#include <vector>

#include "ir/contract.h"
#include "ir/shader.h"
#include "support/result.h"

namespace lockstep::smt {

// Fails if they cannot run in the same pipeline. Otherwise gives what stands in the way of a proof, if anything does.
Result<std::string> compare_interfaces(const Shader& before, const Shader& after, const Contract& contract);

// The assumptions in words. Fails if one names nothing in `before`.
Result<std::vector<std::string>> describe_assumptions(const Shader& before, const Assumptions& assumptions);

}  // namespace lockstep::smt
