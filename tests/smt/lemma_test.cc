// Z3 proves what the checker takes for granted about lanes and loops.
#include <gtest/gtest.h>

#include "ir/semantics/evaluate.h"
#include "smt/encode/encoding.h"
#include "smt/refine/lane_axioms.h"
#include "smt/refine/lane_expansion.h"
#include "tests/smt/workbench.h"

namespace lockstep::smt {
namespace {

struct Lanes : Workbench {
  explicit Lanes(int size = kMaxLanes) : domain(terms, uniformity, {size, size}), expansion(terms, size), size(size) {}

  Word word(const std::string& name, int width) { return domain.word(unknown(name, width)); }
  Word per_lane(const std::string& name, int width) {
    const Term lane = terms.lane();
    return domain.word(terms.call({name}, width, {&lane, 1}));
  }
  // In every lane that runs, with the cross-lane operations spelt out.
  bool holds(Term claim) {
    const Term in_range = raw(Prim::kULt, 1, {terms.lane(), terms.constant(32, size)});
    return is_valid(expansion.expand(claim), {in_range, is_launched(terms, terms.lane())});
  }

  Uniformity uniformity{terms};
  LaneDomain domain;
  LaneExpansion expansion;
  int size;
};

// Base and step of an induction over the lanes that contribute, so it holds for any number of them.
TEST(Lemma, RepeatedSumsAndParities) {
  for (const int width : {1, 8, 16, 32, 64}) {
    for (const Op op : {Op::kIadd, Op::kIxor}) {
      if (width == 1 && op == Op::kIadd) continue;
      Lanes l;
      const Word x = l.word("x", width);
      const auto times = [&](Term count) { return repeated(op, l.domain.word(count), x); };
      EXPECT_TRUE(l.are_equal(times(l.terms.constant(32, 0)).id, l.terms.constant(width, identity(op, width))));
      for (int count = 0; count < kMaxLanes; ++count) {
        const Term so_far = times(l.terms.constant(32, count)).id;
        const Term one_more = width == 1 ? l.raw(Prim::kIte, 1, {x.id, l.raw_not(so_far), so_far})
                                         : l.raw(op == Op::kIadd ? Prim::kAdd : Prim::kXor, width, {so_far, x.id});
        ASSERT_TRUE(l.are_equal(one_more, times(l.terms.constant(32, count + 1)).id))
            << info(op).name << width << ' ' << count;
      }
      EXPECT_FALSE(l.are_equal(times(l.terms.constant(32, 2)).id, times(l.terms.constant(32, 3)).id));
    }
  }
}

TEST(Lemma, IdempotentReductionsAndIdentities) {
  for (const OpInfo& op : all_ops()) {
    if (!op.has(kReducible)) continue;
    for (const int width : {8, 16, 32, 64}) {
      const bool on_floats = op.has(kArithmetic);
      if (on_floats && (width == 8 || (width > 16 && !info(op.op).has(kIdempotent)))) continue;
      Lanes l;
      const Word x = l.word("x", width);
      EXPECT_EQ(l.are_equal(combine(op.op, x, x).id, x.id, on_floats), info(op.op).has(kIdempotent))
          << op.name << width;
      if (!on_floats)
        EXPECT_TRUE(l.are_equal(combine(op.op, l.domain.constant(width, identity(op.op, width)), x).id, x.id));
    }
  }
}

// What the domain writes for a fold, against the fold spelt out.
TEST(Lemma, FoldsMatchTheirDefinition) {
  for (const Op kind : {Op::kReduce, Op::kInclusiveScan, Op::kExclusiveScan}) {
    for (const Op op : {Op::kIadd, Op::kIxor, Op::kIand, Op::kIor, Op::kUmin}) {
      for (const int width : {1, 8}) {
        if (width == 1 && (op == Op::kIadd || op == Op::kUmin)) continue;
        Lanes l(4);
        for (const Word x : {l.word("x", width), l.per_lane("v", width)}) {
          const Term plain =
              l.terms.cross({CrossLaneOp::Kind::kFold, kind, op}, width, {l.terms.lane(), kFalse, kTrue, x.id});
          EXPECT_TRUE(l.holds(l.terms.equal(l.domain.fold({kind, op, 0, false}, x).id, plain)))
              << info(kind).name << info(op).name << width;
        }
      }
    }
  }
}

// One word of one count at a time, for any lane and any ballot.
TEST(Lemma, AnInclusiveCountIsTheExclusiveOneAndThisLane) {
  Lanes l;
  const Term bits = l.unknown("ballot", 32);
  for (int word = 0; word < 4; ++word) {
    const auto under = [&](Op mask) { return l.terms.op(Prim::kAnd, bits, lane_mask_word(l.domain, mask, word).id); };
    const Term own = under(Op::kMaskEq);
    EXPECT_TRUE(l.holds(l.terms.equal(under(Op::kMaskLe), l.terms.op(Prim::kOr, under(Op::kMaskLt), own))));
    EXPECT_TRUE(l.holds(l.terms.equal(l.terms.op(Prim::kAnd, under(Op::kMaskLt), own), l.terms.constant(32, 0))));
    EXPECT_FALSE(l.holds(l.terms.equal(under(Op::kMaskLe), under(Op::kMaskLt))));
  }
}

TEST(Lemma, LaneAxiomsHoldAtEverySize) {
  for (int size = kMinLanes; size <= kMaxLanes; size *= 2) {
    Lanes l(size);
    const Word index = l.per_lane("index", 32);
    const Word value = l.per_lane("v", 1);
    Cone query(l.terms);
    for (const Word term : {l.domain.ballot(l.per_lane("c", 1), 0), l.domain.is_active(index),
                            l.domain.read_first(value), l.domain.read_lane(value, index)}) {
      query.add(term.id);
    }
    const std::vector<Term> axioms = lane_axioms(l.terms, query, {size, size});
    ASSERT_GT(axioms.size(), 8U);
    for (const Term axiom : axioms) EXPECT_TRUE(l.holds(axiom)) << size << " lanes: " << to_string(l.terms, axiom, 3);
    EXPECT_FALSE(l.holds(l.terms.equal(l.domain.read_first(value).id, value.id)));
  }
}

TEST(Lemma, ACounterStaysWithinItsBounds) {
  for (const int width : {8, 16, 32, 64}) {
    for (const Prim less : {Prim::kULt, Prim::kSLt}) {
      Workbench b;
      const Term first = b.unknown("first", width);
      const Term counter = b.unknown("counter", width);
      const Term limit = b.unknown("limit", width);
      const auto bounded = [&](Term value) { return counter_bounds(b.terms, less, first, value, limit); };
      const auto plus = [&](int step) { return b.raw(Prim::kAdd, width, {counter, b.terms.constant(width, step)}); };
      const std::vector<Term> repeats = {bounded(counter), b.raw(less, 1, {counter, limit})};
      EXPECT_TRUE(b.is_valid(bounded(first)));
      EXPECT_TRUE(b.is_valid(bounded(plus(1)), repeats));
      EXPECT_FALSE(b.is_valid(bounded(plus(2)), repeats));

      const auto rotated = [&](Term value) { return rotated_counter_bounds(b.terms, less, first, value, limit); };
      EXPECT_TRUE(b.is_valid(rotated(first)));
      EXPECT_TRUE(b.is_valid(rotated(plus(1)), {rotated(counter), b.raw(less, 1, {plus(1), limit})}));
      EXPECT_FALSE(b.is_valid(rotated(plus(2)), {rotated(counter), b.raw(less, 1, {plus(2), limit})}));
    }
  }
}

// These two are asserted of a bit count that is otherwise an unknown function.
TEST(Lemma, BitCounts) {
  for (const int width : {8, 16, 32}) {
    Workbench b;
    const Term x = b.unknown("x", width);
    const Term count = b.raw(Prim::kPopCount, width, {x});
    const auto number = [&](int value) { return b.terms.constant(width, value); };
    EXPECT_TRUE(b.is_valid(b.raw(Prim::kULt, 1, {count, number(width + 1)})));
    EXPECT_FALSE(b.is_valid(b.raw(Prim::kULt, 1, {count, number(width)})));
    EXPECT_TRUE(b.are_equal(b.raw(Prim::kEq, 1, {count, number(0)}), b.raw(Prim::kEq, 1, {x, number(0)})));
  }
}

}  // namespace
}  // namespace lockstep::smt
