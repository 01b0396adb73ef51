// What must agree between two shaders apart from their code.
#pragma once

#include <map>
#include <string>

#include "ir/coherence.h"
#include "ir/contract.h"
#include "ir/shader.h"
#include "support/result.h"

namespace lockstep::smt {

struct InterfaceChanges {
  std::string fault;       // Why AFTER cannot stand in for BEFORE, whatever it computes.
  std::string float_mode;  // The same, where a run may show what it does to a result.
  std::string obstacle;    // What may be harmless, but stands in the way of a proof.
  // See EncodeOptions::least_coherent.
  std::map<AccessGroup, Coherence> least_coherent = {};

  // Each keeps the first that it is given.
  void add(bool is_fault, std::string text) { keep(is_fault ? fault : obstacle, std::move(text)); }
  static void keep(std::string& first, std::string text) {
    if (first.empty()) first = std::move(text);
  }
};

// Fails if the two are not even of one kind.
Result<InterfaceChanges> compare_interfaces(const Shader& before, const Shader& after, const Contract& contract);

}  // namespace lockstep::smt
