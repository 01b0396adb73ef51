// Writes functions and their instructions.
#pragma once

#include <string>
#include <string_view>

#include "ir/text/names.h"
#include "ir/text/text.h"

namespace lockstep::text {

// A space and the word, or nothing if it is empty.
void append_option(std::string& out, std::string_view word);
void append_option(std::string& out, Precision precision);

void append_function(std::string& out, const Function& function, const Globals& globals, const PrintOptions& options);

}  // namespace lockstep::text
