// Where the next input comes from: a fresh case, or a mutation of an old one. All engines share this.
#pragma once

#include <string>
#include <string_view>

#include "fuzz/settings.h"
#include "support/random.h"

namespace lockstep::fuzz {

// A shader aimed at one of the passes, with random options and a random target.
Case fresh_case(const Settings& settings, Random& random);
// Mostly a mutation of `parent`; a fresh case now and then, and whenever `parent` is none.
std::string propose(const Settings& settings, std::string_view parent, Random& random);
std::string propose_crossing(const Settings& settings, std::string_view parent, std::string_view other, Random& random);

}  // namespace lockstep::fuzz
