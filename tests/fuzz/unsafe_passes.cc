// Passes with faults that only ASan sees, for unsafe_test.sh.
#include <cstring>
#include <string>
#include <vector>

#include "passes/registry.h"

namespace lockstep::passes {
namespace {

bool reads_freed_variable(Shader& shader, const PassContext& /*context*/) {
  const Variable* variable = shader.variables().front().get();
  shader.remove_variable(variable);
  return variable->location == 1;
}

bool copies_too_much(Shader& shader, const PassContext& /*context*/) {
  std::vector<char> copy(shader.entry().name.size() - 1);
  std::memcpy(copy.data(), shader.entry().name.data(), shader.entry().name.size());
  return std::string_view(copy).empty() || copy.front() == 0;
}

// Here the faulty read is in the IR's code.
bool walks_freed_function(Shader& shader, const PassContext& /*context*/) {
  const Function& function = shader.add_function("gone");
  shader.remove_function(&function);
  return function.id_bound() == 1;
}

}  // namespace

void add_linked_passes(std::vector<Pass>& passes) {
  passes.push_back({.name = "reads_freed_variable", .run = reads_freed_variable});
  passes.push_back({.name = "copies_too_much", .run = copies_too_much});
  passes.push_back({.name = "walks_freed_function", .run = walks_freed_function});
}

}  // namespace lockstep::passes
