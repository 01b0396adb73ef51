// The sections of tools/benchmark. docs/benchmarks.md has their method and results.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "app/report/table.h"
#include "ir/contract.h"
#include "support/result.h"

namespace lockstep::bench {

struct Request {
  std::string tool;                         // The `lockstep` program.
  std::string shaders;                      // For the audit and the mutants.
  std::string rules;                        // The nir_opt_algebraic.py of a Mesa checkout.
  std::string passes;                       // With commas, or empty for all.
  std::string keep;                         // A directory for the pairs that are not proved.
  size_t count = 1000;                      // Changed shaders to prove for each pass; mutants.
  size_t largest = 40;                      // How many shaders get mutants.
  uint64_t seed = 0;                        // Picks the mutants.
  std::vector<Assumptions::Pin> pins = {};  // For the shaders that get mutants.
  double timeout = 10;                      // For each proof.
  double seconds = 60;                      // For each fuzzing engine.
};

Result<report::Table> throughput(const Request& request);
Result<report::Table> proofs(const Request& request);
Result<report::Table> peer(const Request& request);
Result<report::Table> mesa(const Request& request);
Result<report::Table> stages(const Request& request);
Result<report::Table> audit(const Request& request);
Result<report::Table> scaling(const Request& request);
Result<report::Table> mutants(const Request& request);

// `values` is not empty.
double percentile(std::vector<double> values, size_t percent);
// "0.25 ms", "31 ms", "2.5 s".
std::string duration(double seconds);

}  // namespace lockstep::bench
