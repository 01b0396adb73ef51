// The constant folding of the Mesa checkout that $LOCKSTEP_MESA names.
#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <map>
#include <sstream>
#include <stdexcept>

#include "ir/type.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/program.h"

namespace lockstep::nir {

class Folding {
 public:
  struct Place {
    int components = 0;
    Kind kind = Kind::kInt;
    int bits = 0;

    // The widths that Mesa allows there.
    bool allows(int width) const { return kind == Kind::kFloat ? width >= 16 : kind == Kind::kInt || width <= 32; }
  };
  struct Opcode {
    int number = 0;
    std::vector<Place> places;  // The result, and then the sources.
  };

  // Null if there is no checkout.
  static const Folding* get() {
    static const Folding* const kOne = std::getenv("LOCKSTEP_MESA") != nullptr ? new Folding() : nullptr;
    return kOne;
  }

  std::string checkout = std::getenv("LOCKSTEP_MESA");
  std::map<std::string, Opcode> opcodes;

  // `width` is that of the places without one. Only the low `bits` of each result count.
  std::vector<uint64_t> operator()(const Opcode& opcode, int width, int bits, int components,
                                   std::vector<std::vector<uint64_t>> sources) const {
    std::vector<uint64_t*> pointers;
    for (std::vector<uint64_t>& source : sources) pointers.push_back(source.data());
    std::vector<uint64_t> results(components);
    fold_(opcode.number, results.data(), components, width, pointers.data(), 0);
    for (uint64_t& result : results) result &= low_bits(bits);
    return results;
  }

 private:
  Folding() {
    const TemporaryDirectory out = TemporaryDirectory::create().value();
    const Exit made =
        run_program(std::array<std::string, 4>{"python3", "tests/nir/mesa/folding.py", checkout, out.path()}, 600)
            .value();
    if (!made.succeeded()) throw std::runtime_error(made.output);
    void* library = dlopen((out / "folding.so").c_str(), RTLD_LAZY);
    if (library == nullptr) throw std::runtime_error(dlerror());
    fold_ = reinterpret_cast<Fold>(dlsym(library, "nir_eval_const_opcode"));
    std::istringstream table(read_file(out / "opcodes.txt").value());
    for (std::string line; std::getline(table, line);) {
      std::istringstream words(line);
      std::string name;
      words >> name;
      Opcode opcode = {static_cast<int>(opcodes.size())};
      Place place;
      for (std::string type; words >> place.components >> type; opcode.places.push_back(place)) {
        place.kind = type[0] == 'f' ? Kind::kFloat : (type[0] == 'b' ? Kind::kBool : Kind::kInt);
        const size_t digits = type.find_first_of("123456789");
        place.bits = digits == std::string::npos ? 0 : std::stoi(type.substr(digits));
      }
      opcodes[name] = opcode;
    }
  }

  using Fold = void (*)(int, uint64_t*, unsigned, unsigned, uint64_t**, unsigned);
  Fold fold_ = nullptr;
};

}  // namespace lockstep::nir
