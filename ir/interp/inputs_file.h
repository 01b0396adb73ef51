// The path that release 1 gave this header.
#pragma once

#include "ir/interp/machine/inputs_file.h"  // IWYU pragma: export
