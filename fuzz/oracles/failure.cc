#include "fuzz/oracles/failure.h"

#include <algorithm>
#include <cctype>

#include "support/strings.h"

namespace lockstep::fuzz {

std::string_view Failure::neighbourhood() const {
  const auto last_name = [](std::string_view path) { return path.substr(path.rfind(':') + 1); };
  const size_t end = place.rfind("::");
  const std::string_view scope = last_name(std::string_view(place).substr(0, end == std::string::npos ? 0 : end));
  return !scope.empty() && std::isupper(static_cast<unsigned char>(scope[0])) != 0 ? scope : last_name(place);
}

std::string Failure::signature() const {
  std::string name = cat(subject, '-', cause).substr(0, 120);
  std::ranges::replace_if(
      name, [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) == 0 && letter != '-'; }, '_');
  return name;
}

}  // namespace lockstep::fuzz
