// Runs a query in a process of its own. Z3 can go for many seconds and gigabytes without a look at its limits.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "smt/terms/budget.h"

namespace lockstep::smt {

// The `count` numbers that `work` writes, which start as 0. Nothing else that it does is kept.
// Throws Exhausted as soon as the budget's time or memory is spent.
std::vector<uint64_t> run_isolated(const Budget& budget, size_t count,
                                   const std::function<void(std::span<uint64_t>)>& work);

}  // namespace lockstep::smt
