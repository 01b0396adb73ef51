// Reads PNG and Radiance HDR files. Only image.cc sees stb_image.
#pragma once

#include <string>

#include "ir/interp/machine/picture.h"
#include "support/result.h"

namespace lockstep {

// A PNG's values lie from 0 to 1, as in a UNORM format. With `is_srgb` its colours are made linear, as in an SRGB
// format.
Result<Picture> load_picture(const std::string& path, bool is_srgb);

}  // namespace lockstep
