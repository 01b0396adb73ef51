// A front end turns `for (...; ...; C) B` into `loop { if (again) C; B }`, where `again` is false on the first trip
// only. nir_opt_if undoes that, so the loops before and after it do not iterate together unless both are read without
// the flag.
#pragma once

#include <optional>
#include <span>

#include "ir/nir/syntax.h"

namespace lockstep::nir {

struct FirstTrip {
  std::span<const Statement> head;   // Has no effect and reads no memory, so it may be read several times.
  std::span<const Statement> first;  // The arm that only the first trip takes. It has no jump.
  std::span<const Statement> later;
  std::span<const Statement> rest;
};

// `entry` is the block before the loop, which is one of the function's.
std::optional<FirstTrip> find_first_trip(const Implementation& function, const Statement& loop, std::string_view entry);
size_t count_first_trips(const Print& print);

}  // namespace lockstep::nir
