// The symbolic domain: one lane of a subgroup of unknown size, under an unknown active mask.
//
// An operation across lanes is a single term over its mask and operand, whatever the subgroup's size. Where the operand
// is uniform a lemma gives its value instead; tests/smt/lemma_test.cc proves each by induction over the lanes.
#pragma once

#include "ir/semantics/domain.h"
#include "smt/encode/uniformity.h"
#include "smt/terms/terms.h"

namespace lockstep::smt {

struct SubgroupSizes {
  int least = kMinLanes;
  int most = kMaxLanes;
};

class LaneDomain final : public SubgroupDomain {
 public:
  // Which lanes run the current instruction: those on `path` that are in this iteration of the innermost loop.
  Term path = kTrue;
  bool has_left_out_iteration = false;  // Some term has counted on a loop's lanes staying together.
  bool expands_remainders = false;
  int toward_zero = 0;    // The widths with RoundingModeRTZ.
  bool is_alone = false;  // Its workgroup has no other invocation.

  LaneDomain(Terms& terms, Uniformity& uniformity, SubgroupSizes sizes);

  // With `stays_together`, every lane that enters the loop is in each of its iterations.
  void enter_iteration(Term iteration, uint64_t loop, bool stays_together) {
    iterations_.push_back({iteration, loop, stays_together});
  }
  void leave_iteration() { iterations_.pop_back(); }

  Word word(Term term) { return {this, term, terms_.width(term)}; }

  Word constant(int width, uint64_t bits) override { return word(terms_.constant(width, bits)); }
  Word apply(Prim prim, int width, Word a, Word b, Word c) override;
  Word defined_if(Word condition, Word natural) override;
  Word lane() override { return word(terms_.lane()); }
  Word subgroup_size() override;
  Word ballot(Word condition, int index) override;
  Word any(Word condition) override;
  Word read_first(Word value) override;
  Word read_lane(Word value, Word index) override;
  Word is_active(Word index) override;
  Word fold(const Fold& fold, Word value) override;
  Word derivative(Op op, Word value) override;

  // An undefined value that is independent of all others. They are numbered by `origin`, so that a shader and its
  // rewritten form tend to number theirs alike.
  Term undefined(Term natural, uint64_t origin);
  size_t undefined_count() const { return origins_.size(); }
  void forget_undefined(size_t count);

  // `value` in the other lanes of the quad, as an implicit level of detail sees it.
  Word quad(Word value);
  // Whether `value` differs among the active lanes. Nothing more is known of that.
  Word differs(Word value) { return cross({CrossLaneOp::Kind::kDiffers}, 1, kFalse, value.id); }
  // How many lanes in which `condition` holds a reduction or scan of that kind combines for this lane.
  Word count(Op kind, Word condition);

 private:
  struct Iteration {
    Term number;
    uint64_t loop;
    bool stays_together;
  };

  Term mask();
  Term make_cross(CrossLaneOp cross_op, int width, Term index, Term lanes, Term operand, Permissions permitted);
  Term without_uniform_tests(Term condition, uint64_t loop);
  bool depends_on(Term term, uint64_t loop) const;
  bool is_uniform(Term value) { return is_alone || uniformity_.count_on(value); }
  Word cross(CrossLaneOp cross_op, int width, Term index, Term operand, Permissions permitted = 0);
  Word fold_bools(const Fold& fold, Word value);

  Terms& terms_;
  Uniformity& uniformity_;
  SubgroupSizes sizes_;
  Rewriter shared_part_;  // What a condition implies about the values that all lanes share.
  std::vector<Iteration> iterations_;
  std::vector<uint64_t> origins_;
  std::unordered_map<uint64_t, uint64_t> uses_of_origin_;
};

// What `count` additions or exclusive-ors of `value` come to.
Word repeated(Op reduction, Word count, Word value);

}  // namespace lockstep::smt
