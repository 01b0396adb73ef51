// The options of one command, as data. parser.h reads a command line into them.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/result.h"

namespace lockstep::cli {

// Each of these stores into a variable of the caller's, whose first value is the default:
//
//   options.positional("IN", input_, "The shader");
//   options.text("-o,--output", "OUT", output_, "Where to write it");
//   options.integer("--jobs", jobs_, 1, 1024, "Processes to run");
class Options {
 public:
  // Its error need not name the option.
  using Parser = std::function<Result<>(const std::string&)>;

  struct Option {
    std::string names;  // "-o,--output", or "IN" for a positional.
    // What the help calls the value; empty for a flag. Paths are told by it: OUT is written, DIR may be made, and FILE,
    // PATH, NAME=FILE and positionals are read.
    std::string value;
    std::string help;
    Parser parse;
    bool required = false;
    bool repeats = false;
  };

  Option& positional(std::string name, std::string& target, std::string help);
  Option& positionals(std::string name, std::vector<std::string>& target, std::string help);
  Option& flag(std::string names, bool& target, std::string help);
  Option& text(std::string names, std::string value, std::string& target, std::string help);
  Option& texts(std::string names, std::string value, std::vector<std::string>& target, std::string help);
  Option& choice(std::string names, std::string& target, std::vector<std::string> choices, std::string help);
  Option& integer(std::string names, int& target, int low, int high, std::string help);
  // Any 64-bit number, such as a seed.
  Option& integer(std::string names, uint64_t& target, std::string help);
  // "90", "0.5s", "250ms", "10m" or "8h".
  Option& duration(std::string names, double& seconds, std::string help);
  Option& custom(std::string names, std::string value, Parser parse, std::string help);

  std::span<const Option> all() const { return options_; }

 private:
  std::vector<Option> options_;
};

// One value on a command line. A flag's is empty.
struct Argument {
  std::string option;  // As Option::names has it.
  std::string kind;    // As Option::value has it.
  std::string value;

  bool is_positional() const { return !option.starts_with('-'); }
};

// Decimal, or hexadecimal after "0x".
Result<uint64_t> parse_unsigned(std::string_view text);
// In any locale. Not a NaN.
Result<double> parse_real(std::string_view text);
Result<double> parse_duration(std::string_view text);

}  // namespace lockstep::cli
