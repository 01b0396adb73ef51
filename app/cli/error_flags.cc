#include "app/cli/error_flags.h"

#include "app/image/image.h"
#include "smt/precision.h"
#include "support/strings.h"

namespace lockstep::cli {

void ErrorFlags::declare(Options& options) {
  options.flag("--error-report", wanted_, "Sample each output's error over the ranges given by --assume");
  options.integer("--samples", samples_, 1, 100'000'000, "Samples for --error-report");
  for (const bool is_srgb : {false, true}) {
    const auto add = [this, is_srgb](const std::string& text) -> Result<> {
      const size_t equals = text.find('=');
      if (equals == 0 || equals >= text.size() - 1) return fail(cat("'", text, "' is not NAME=FILE"));
      textures_.push_back({text.substr(0, equals), text.substr(equals + 1), is_srgb});
      return {};
    };
    options
        .custom(is_srgb ? "--srgb-texture" : "--texture", "NAME=FILE", add,
                is_srgb ? "The same for a PNG whose colours are sRGB"
                        : "For --error-report, a texture's PNG or HDR image; repeatable")
        .repeats = true;
  }
}

Result<> ErrorFlags::require_consistent() const {
  return wanted_ || textures_.empty() ? Result<>()
                                      : fail("an image needs --error-report: a verdict is about all textures");
}

Result<ErrorReport> ErrorFlags::measure(const Shader& before, const Shader& after, const smt::CheckOptions& check,
                                        bool narrows) const {
  ErrorReportOptions options{.samples = samples_};
  options.run.target = check.target;
  options.run.assumptions = check.assumptions;
  if (narrows) {
    options.run.narrowing = smt::permitted_narrowing(before);
    options.after_narrowing = smt::permitted_narrowing(after);
  }
  for (const Texture& texture : textures_) {
    const Result<> shown = load_picture(texture.path, texture.is_srgb).and_then([&](Picture picture) {
      return show_picture(before, texture.name, std::move(picture), options);
    });
    if (!shown) return std::unexpected(shown.error());
  }
  return measure_error(before, after, options);
}

}  // namespace lockstep::cli
