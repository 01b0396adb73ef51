#include "fuzz/oracles/failure.h"

#include <algorithm>
#include <cctype>

#include "support/strings.h"

namespace lockstep::fuzz {

std::string Failure::signature() const {
  std::string name = cat(subject, '-', cause).substr(0, 120);
  std::ranges::replace_if(
      name, [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) == 0 && letter != '-'; }, '_');
  return name;
}

}  // namespace lockstep::fuzz
