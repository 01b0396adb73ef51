// Reads one line of NIR's text from left to right. A fault is thrown as an Error.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lockstep::nir {

class Cursor {
 public:
  Cursor(std::string_view line, std::string_view file, uint32_t number);

  uint32_t line() const { return number_; }
  std::string_view rest() const { return rest_; }
  bool at_end() const { return rest_.empty(); }

  // These also pass the spaces that follow.
  bool accept(std::string_view text);
  void expect(std::string_view text);
  uint64_t number();
  // Up to the first of `stops`, or to the end.
  std::string_view until(std::string_view stops);
  // The same, but not within brackets.
  std::string_view balanced_until(std::string_view stops);
  std::string_view take(size_t count);

  // Whether the last thing read was followed by a space.
  bool follows_space() const { return follows_space_; }

  [[noreturn]] void reject(std::string_view message) const;
  [[noreturn]] void refuse(std::string_view feature) const;

 private:
  std::string_view whole_;
  std::string_view rest_;
  std::string_view file_;
  uint32_t number_;
  bool follows_space_ = false;
};

}  // namespace lockstep::nir
