// When one run of barriers orders all that another does.
#pragma once

#include <span>

#include "smt/encode/encoding.h"

namespace lockstep::smt {

// Neither run has an access to memory between its barriers. False if either is empty.
bool orders_as_much(std::span<const Fence> before, std::span<const Fence> after);
// Whether they are the same barriers, but that AFTER's make more writes available or visible.
bool only_adds_availability(std::span<const Fence> before, std::span<const Fence> after);

}  // namespace lockstep::smt
