#include "smt/loops/traces.h"

#include <algorithm>

#include "support/random.h"

namespace lockstep::smt {
namespace {

using Samples = Simulation::Samples;

// By how deeply the loop is nested.
constexpr std::array kSteps = {6, 4, 2, 2, 2, 2, 1};

class Tracer {
 public:
  Tracer(Terms& terms, Simulation& simulation, const Encoding& encoding)
      : terms_(terms),
        simulation_(simulation),
        memory_(encoding.memory),
        loops_(encoding.loops),
        traces_(loops_.size()) {}

  std::vector<Trace> run() {
    Samples all;
    all.fill(1);
    run_children(0, 0, all, 0);
    return std::move(traces_);
  }

 private:
  static void append(Column& column, const Samples& samples) {
    column.insert(column.end(), samples.begin(), samples.end());
  }

  void run_children(size_t first, uint64_t parent, const Samples& live, int depth) {
    for (size_t i = first; i < loops_.size(); ++i) {
      if (loops_[i].parent == parent) run_loop(i, live, depth);
    }
  }

  void set_state(const LoopSummary& loop, Term LoopSlot::* from, uint64_t iteration) {
    std::vector<Samples> values;
    for (const LoopSlot& slot : loop.slots) values.push_back(simulation_(slot.*from));
    for (size_t k = 0; k < values.size(); ++k) {
      if (loop.slots[k].symbol != kNoTerm) simulation_.set(loop.slots[k].symbol, values[k]);
    }
    Samples number;
    number.fill(iteration);
    simulation_.set(loop.iteration, number);
  }

  Samples hash_writes(const LoopSummary& loop, const Space& array) {
    Samples hashes{};
    for (const Memory::Entry* entry : memory_.between(array, loop.times[0], loop.times[1])) {
      if (entry->value == kNoTerm) continue;
      const Samples& guards = simulation_(entry->guard);
      const Samples& addresses = simulation_(address_of(terms_, entry->place));
      const Samples& values = simulation_(entry->value);
      for (size_t i = 0; i < hashes.size(); ++i) hashes[i] += guards[i] * mix(addresses[i], values[i]);
    }
    return hashes;
  }

  void run_loop(size_t index, Samples live, int depth) {
    const LoopSummary& loop = loops_[index];
    Trace& trace = traces_[index];
    trace.slots.resize(loop.slots.size());
    trace.firsts.resize(loop.slots.size());
    trace.arrays.resize(loop.arrays.size());
    const int steps = kSteps[std::min<size_t>(depth, kSteps.size() - 1)];
    for (int step = 0; step < steps; ++step) {
      const Samples going = simulation_(step == 0 ? loop.entered : loop.repeats);
      for (size_t i = 0; i < live.size(); ++i) live[i] &= going[i];
      set_state(loop, step == 0 ? &LoopSlot::first : &LoopSlot::next, step);
      append(trace.live, live);
      append(trace.repeats, going);
      for (size_t k = 0; k < loop.slots.size(); ++k) {
        append(trace.slots[k], simulation_(loop.slots[k].value));
        append(trace.firsts[k], simulation_(loop.slots[k].first));
      }
      run_children(index + 1, loop.id, live, depth + 1);
      for (size_t k = 0; k < loop.arrays.size(); ++k) append(trace.arrays[k], hash_writes(loop, loop.arrays[k]));
    }
  }

  Terms& terms_;
  Simulation& simulation_;
  const Memory& memory_;
  const std::vector<LoopSummary>& loops_;
  std::vector<Trace> traces_;
};

}  // namespace

std::vector<Trace> trace_loops(Terms& terms, Simulation& simulation, const Encoding& encoding) {
  return Tracer(terms, simulation, encoding).run();
}

}  // namespace lockstep::smt
