// The path that release 1 gave this header.
#pragma once

#include "support/small_vector.h"  // IWYU pragma: export
