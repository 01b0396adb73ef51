// What the XML and HTML writers share.
#pragma once

#include <string>
#include <string_view>

namespace lockstep::report {

// Makes any bytes safe as text or as a quoted attribute. What XML 1.0 cannot hold becomes U+FFFD.
std::string escape(std::string_view text);

}  // namespace lockstep::report
