// What the manual of release 1 said that //ir/interp offers. It is frozen.

#include "ir/interp/compare.h"
#include "ir/interp/error_report.h"
#include "ir/interp/inputs.h"
#include "ir/interp/inputs_file.h"
#include "ir/interp/run.h"

namespace lockstep {

std::string use_the_interpreter(const Shader& before, const Shader& after) {
  const Inputs inputs = parse_inputs("lockstep-inputs 1\n", "file", before).value();
  const CompareOptions options = {.contract = Contract::float_exact(), .narrowing = NarrowingMap{{Narrowing::kNone}}};
  const Comparison comparison = compare(before, after, inputs, options);
  const Search search = search_difference(before, after, options, 1, 0, 10);
  if (search.found || comparison.outcome == Comparison::Outcome::kDifferent) {
    return explain(before, after, search.found.value_or(comparison.counterexample), options).summary;
  }
  return print_inputs(inputs, before) + to_string(run(before, inputs, RunOptions{})) +
         to_string(measure_error(before, after, {}).value());
}

}  // namespace lockstep
