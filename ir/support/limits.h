// The path that release 1 gave this header.
#pragma once

#include "support/limits.h"  // IWYU pragma: export
