// Counts what `new` hands out in this program, SPIRV-Tools included. Z3 and thread stacks are not seen.
#pragma once

#include <cstddef>
#include <functional>

namespace lockstep::bench {

// The most bytes that were in use during `work`, beyond those in use at its start.
size_t peak_heap_bytes(const std::function<void()>& work);

}  // namespace lockstep::bench
