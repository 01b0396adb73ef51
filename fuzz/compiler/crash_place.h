// Where another program crashes, which tells one crash from the next.
#pragma once

#include <functional>
#include <string>

namespace lockstep {

// Runs `body` in a process that is traced with all that it starts, up to the first fatal signal. Gives the innermost
// function outside the C and C++ libraries, by llvm-symbolizer, or else its file and offset. Empty if there is none.
std::string crash_place(const std::function<void()>& body, double timeout_seconds);

}  // namespace lockstep
