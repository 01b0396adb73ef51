// The path that release 1 gave this header.
#pragma once

#include "ir/interp/compare/error_report.h"  // IWYU pragma: export
