#include "tests/wrong/wrong_passes.h"

#include <vector>

namespace lockstep::passes {

#define WRONG(name, ...) Pass name##_pass();
#include "tests/wrong/wrong_passes.def"

namespace {

Pass renamed(Pass pass, std::string_view name, std::string_view summary) {
  pass.name = name;
  pass.summary = summary;
  return pass;
}

}  // namespace

std::span<const WrongPass> wrong_passes() {
  static const std::vector<WrongPass> kWrong = {
#define WRONG(name, base, fault, trap, summary) \
  {renamed(name##_pass(), #name, summary), #base, "tests/passes/" #base "/" #trap ".ssa", WrongPass::Fault::fault},
#include "tests/wrong/wrong_passes.def"
  };
  return kWrong;
}

}  // namespace lockstep::passes
