#include "app/image/image.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "support/files.h"
#include "support/strings.h"

#define STBI_ONLY_PNG
#define STBI_ONLY_HDR
#define STBI_NO_STDIO
#define STBI_FAILURE_USERMSG
#ifndef __clang_analyzer__
#define STB_IMAGE_IMPLEMENTATION
#endif
#include <stb/stb_image.h>

namespace lockstep {
namespace {

constexpr int kChannels = 4;
constexpr int64_t kMostTexels = int64_t{4096} * 4096;

// Past the end of an HDR file the library would make up texels, so the reading is stopped there.
struct CutShort {};

int read_bytes(void* rest, char* out, int wanted) {
  constexpr int kTexelBytes = 4;  // It asks for fewer only to complete a texel.
  std::string_view& bytes = *static_cast<std::string_view*>(rest);
  const int count = static_cast<int>(bytes.copy(out, wanted));
  if (count < wanted && (count == 0 || wanted <= kTexelBytes)) throw CutShort();
  bytes.remove_prefix(count);
  return count;
}

void skip_bytes(void* rest, int count) {
  std::string_view& bytes = *static_cast<std::string_view*>(rest);
  bytes.remove_prefix(std::min<size_t>(count, bytes.size()));
}

constexpr stbi_io_callbacks kReading = {
    read_bytes, skip_bytes, [](void* rest) { return static_cast<std::string_view*>(rest)->empty() ? 1 : 0; }};

// The sRGB EOTF of the Khronos Data Format Specification.
double to_linear(double encoded) {
  return encoded <= 0.04045 ? encoded / 12.92 : std::pow((encoded + 0.055) / 1.055, 2.4);
}

}  // namespace

Result<Picture> load_picture(const std::string& path, bool is_srgb) {
  const Result<std::string> file = read_file(path);
  if (!file) return std::unexpected(file.error());
  const auto* const bytes = reinterpret_cast<const stbi_uc*>(file->data());
  const int size = static_cast<int>(file->size());
  Picture picture;
  int channels = 0;
  if (stbi_info_from_memory(bytes, size, &picture.width, &picture.height, &channels) == 0)
    return fail(cat(path, ": is neither a PNG nor a Radiance HDR image"));
  if (picture.width <= 0 || picture.height <= 0 || int64_t{picture.width} * picture.height > kMostTexels)
    return fail(
        cat(path, ": has ", picture.width, " x ", picture.height, " texels; from 1 to ", kMostTexels, " are read"));
  const bool is_hdr = stbi_is_hdr_from_memory(bytes, size) != 0;
  if (is_hdr && is_srgb) return fail(cat(path, ": is HDR, whose values are linear already"));

  const auto decode = [&]<typename T>(T* (*load)(const stbi_io_callbacks*, void*, int*, int*, int*, int),
                                      double one) -> Result<Picture> {
    std::string_view rest = *file;
    const std::unique_ptr<T, void (*)(void*)> values(
        load(&kReading, &rest, &picture.width, &picture.height, &channels, kChannels), stbi_image_free);
    if (values == nullptr)
      return fail(cat(
          path, ": cannot be decoded: ", stbi_failure_reason() != nullptr ? stbi_failure_reason() : "it is damaged"));
    picture.texels.resize(static_cast<size_t>(picture.width) * picture.height);
    for (size_t i = 0; i < picture.texels.size() * kChannels; ++i) {
      const double value = values.get()[i] / one;
      picture.texels[i / kChannels][i % kChannels] =
          static_cast<float>(is_srgb && i % kChannels != 3 ? to_linear(value) : value);
    }
    return std::move(picture);
  };
  try {
    return is_hdr ? decode(stbi_loadf_from_callbacks, 1) : decode(stbi_load_16_from_callbacks, 0xffff);
  } catch (const CutShort&) {
    return fail(cat(path, ": cannot be decoded: it is cut short"));
  }
}

}  // namespace lockstep
