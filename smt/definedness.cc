#include "smt/definedness.h"

#include "ir/builder.h"
#include "smt/refuter.h"
#include "smt/witness.h"

namespace lockstep::smt {
namespace {

constexpr uint32_t kEffort = 4000000;
constexpr int kMaxConstantTrips = 256;

// It has the same interface, does nothing, and so is defined on every input.
Shader idle_twin(const Shader& shader) {
  Shader idle = shader.clone();
  Region& body = idle.entry().body();
  while (body.last() != nullptr) idle.entry().erase(body.last());
  Builder(body).emit({.op = Op::kReturn});
  return idle;
}

}  // namespace

DefinednessCheck check_definedness(const ProofContext& context, const Subject& shader, EncodeOptions way,
                                   CompareOptions runs) {
  const Shader idle = idle_twin(shader.shader);
  runs.narrowing.clear();
  runs.only_undefined = true;
  Budget& budget = context.terms.budget();
  Refuter refuter(idle, shader.shader, runs, budget);
  ProofContext own = context;
  own.replay = [&](int size) {
    for (const Inputs& inputs : witnesses(own.terms, own.solver, own.sizes, size)) refuter.replay(inputs);
  };
  Subject subject{shader.shader, shader.narrowing};
  Stuck stuck;
  DefinednessCheck result;
  const auto proves = [&](const EncodeOptions& options) {
    const Attempt attempt = prove_defined(own, subject, options, kEffort, &stuck);
    result = {.proved = attempt.proved, .subject = stuck.subject, .obstacle = attempt.obstacle};
    return attempt.proved;
  };
  try {
    refuter.try_first();
    way.recalls_last_iteration = true;
    if (!proves(way)) {
      way.fills_arrays = true;
      EncodeOptions unrolled = way;
      unrolled.unroll_constant = kMaxConstantTrips;
      EncodeOptions closed = way;
      closed.closed_forms = true;
      if (proves(way) || proves(closed) || proves(unrolled)) result.assumptions = {"no run-time array is empty"};
    }
    if (!result.proved) refuter.try_more();
  } catch (const Counterexample& found) {
    return {.counterexample = explain(idle, shader.shader, found, refuter.options(), budget.remaining())};
  }
  result.assumptions.emplace_back("AFTER has no data race and no divergent barrier unless BEFORE has");
  return result;
}

}  // namespace lockstep::smt
