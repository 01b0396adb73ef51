// The path that release 1 gave this header.
#pragma once

#include "ir/interp/compare/compare.h"  // IWYU pragma: export
