// `reach [SHADERS]`: prints the table of what that many generated shaders reach. Exits 1 if they miss a cell.
#include <cstdio>

#include "fuzz/generator/generate.h"
#include "ir/text/scalar.h"
#include "tools/reach/table.h"

int main(int argc, char** argv) {
  using namespace lockstep;
  const std::optional<uint64_t> shaders = parse_scalar(kI32, argc > 1 ? argv[1] : "300000");
  if (!shaders || argc > 2) {
    std::fputs("usage: reach [SHADERS]\n", stderr);
    return 2;
  }
  reach::Table table;
  for (uint64_t seed = 0; seed < *shaders; ++seed) table.add(fuzz::generate(seed));
  const std::vector<std::string> missed = table.missed();
  std::printf("%s\n+ reached, ! missed, . invalid or without meaning\n", table.print().c_str());
  for (const std::string& cell : missed) std::printf("missed: %s\n", cell.c_str());
  std::printf("%zu of %zu cells are reached\n", table.allowed() - missed.size(), table.allowed());
  return missed.empty() ? 0 : 1;
}
