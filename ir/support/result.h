// The path that release 1 gave this header.
#pragma once

#include "support/result.h"  // IWYU pragma: export
