// A compiler's command as a sequence of flags, which a campaign varies, and shortens to find the one at fault.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/compiler/compiler.h"

namespace lockstep {

inline constexpr std::string_view kFlagsPlaceholder = "{flags}";

class Sequence {
 public:
  // A shell command that Compiler::parse() has accepted. Unless it has {flags}, those that it has itself are taken out
  // if that can be done.
  Sequence(std::string_view command, double timeout_seconds);

  bool is_varied() const { return is_varied_; }
  const std::vector<std::string>& own_flags() const { return own_flags_; }
  // A flag may be several words.
  std::string command(std::span<const std::string> flags) const;
  Compiler compiler(std::span<const std::string> flags, double timeout_seconds) const;
  // What its first program prints for that option. Empty if it fails.
  std::string ask(const std::string& option) const;
  // For spirv-opt, those of its passes that keep a shader's meaning and interface. Otherwise none.
  std::vector<std::string> usual_flags() const;

 private:
  std::string pattern_;
  bool is_varied_;
  std::vector<std::string> own_flags_;
  std::string program_;
};

}  // namespace lockstep
