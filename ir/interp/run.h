// The path that release 1 gave this header.
#pragma once

#include "ir/interp/machine/run.h"  // IWYU pragma: export
