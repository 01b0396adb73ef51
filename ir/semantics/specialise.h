// Chooses the values of the specialisation constants that sizes depend on.
#pragma once

#include <string>
#include <vector>

#include "ir/contract.h"
#include "ir/shader.h"
#include "ir/specialisation.h"

namespace lockstep {

// With what to import `shader` again, if anything: the pins on constants that a size depends on. Constants that share
// an id get one value from any application, so where no pin says which, all get their largest default. Where the
// defaults leave an array empty, which no pipeline may do, a constant is raised until it has an element.
Specialisation specialise(const Shader& shader, const std::vector<Assumptions::Pin>& pins_in_force);

// A variable with an array whose length comes to 0, or null. Such an array is imported with one element.
const Variable* find_empty_array(const Shader& shader);

}  // namespace lockstep
