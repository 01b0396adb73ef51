// Two shaders, made ready to be compared on many inputs.
//
// Both first run as written, and equal bits end the matter. Only a difference makes them run again with bounds, to see
// whether some choice that BEFORE leaves open explains it. What both compute alike leaves none.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/interp/compare/compare.h"
#include "ir/interp/machine/machine.h"

namespace lockstep::interp {

class Comparer {
 public:
  Comparer(const Shader& before, const Shader& after, const CompareOptions& options);

  // The observers see the runs as written.
  Comparison compare(const Inputs& inputs, Observer* of_before = nullptr, Observer* of_after = nullptr);

  // In words: a result that BEFORE fixes on these inputs, and that AFTER leaves to a choice. Empty if there is none.
  std::string find_new_choice(const Inputs& inputs, const NarrowingMap& after_narrowing);

  // These refer to the last comparison.
  const World& world() const { return world_; }
  const Outcome& before_outcome() const { return before_.outcome(); }
  // Instructions times lanes, of all comparisons so far.
  uint64_t effort() const { return before_.effort() + after_.effort(); }
  uint64_t steps() const { return before_.outcome().work + after_.outcome().work; }
  // Where the first of its differences is, if that is a value.
  const std::optional<Place>& first_place() const { return first_place_; }
  // Runs both again as they differed.
  void observe(Observer& before, Observer& after);

 private:
  // A place whose final bits differ. A side has no value where it left an output unwritten.
  struct Mismatch {
    Place place;
    Type type;
    int lane;
    uint64_t before;
    std::optional<uint64_t> after;
    bool before_wrote;
    bool after_wrote;
    bool after_undefined;
    ErrorBound bound;  // BEFORE's.
  };

  RunSettings after_settings() const;
  bool rests_on_absent_lanes(const Counterexample& found);
  Comparison confirm_in_workgroup(Comparison partial);
  Inputs possible(Inputs inputs) const;
  bool is_reordering() const;
  Comparison compare_runs(Observer* of_after);
  const Outcome& track_before(const Operations* other);
  void find_mismatches();
  void add_mismatch(const std::optional<Machine::Written>& before, const std::optional<Machine::Written>& after);
  std::string other_difference() const;
  Comparison judge(const std::string& other);
  void track_after(bool half_as_single);
  std::optional<Choice> control_excuse() const;
  std::optional<Choice> excuse(const Mismatch& mismatch);
  Counterexample report(const std::vector<Mismatch>& mismatches) const;

  const Shader& before_shader_;
  AllowedChoices allowed_;
  bool needs_quads_;
  Inputs inputs_;
  const CompareOptions& options_;
  Interface interface_;
  World world_;
  Machine before_;
  Machine after_;

  std::array<Operations, 2> operations_;  // BEFORE's and AFTER's.
  int choice_ = 0;
  std::optional<bool> tracked_after_;  // With which `half_as_single` AFTER last ran, if it was tracked.
  bool undefined_matters_ = false;     // Another choice of AFTER's undefined values might show a difference.
  std::vector<Machine::Written> writes_;
  std::vector<Mismatch> mismatches_;
  std::optional<Place> first_place_;
};

}  // namespace lockstep::interp
