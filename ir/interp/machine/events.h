// What a lane hands to its pipeline is recorded in outputs that the shader does not declare, so that it is compared and
// named like any other: `trace_ray[1].origin.x` is of the lane's second event. What comes back is read from inputs
// of the same kind, such as `trace_ray_answer[1].payload[0]`, and `events` counts them.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ir/shader.h"

namespace lockstep::interp {

inline constexpr uint64_t kEventStride = uint64_t{1} << 32;
// Each operand takes this much of an event's record, and each component of it or cell of the payload an eighth.
inline constexpr uint64_t kOperandStride = 64;
inline constexpr uint64_t kEventCellStride = 8;
inline constexpr std::string_view kEventCountSpace = "out.events";

// They last as long as the program.
std::vector<const Variable*> event_variables(Stage stage);
// Whether its operands are recorded. The others only order memory, or add to the next vertex's record.
bool is_recorded(Op op);

}  // namespace lockstep::interp
