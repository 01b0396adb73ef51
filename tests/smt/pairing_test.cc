// The guess at which phis of two loops correspond, and that a wrong guess proves nothing.
#include "smt/loops/pairing.h"

#include <gtest/gtest.h>

#include "ir/text/text.h"
#include "smt/refine/prover.h"
#include "support/strings.h"
#include "tests/smt/workbench.h"

namespace lockstep::smt {
namespace {

Shader looping(std::string_view phis, std::string_view steps) {
  return *parse_shader(
      cat("lockstep 1\ninput @n: i32 location=0\noutput @r: i32 location=0\nfn main() {\n%n = load @n\nloop {\n", phis,
          "\n%done = uge %i, %n\nif %done {\nbreak\n}\n%next = iadd %i, 1\n", steps, "\n}\n}\n"));
}

struct PairingTest : testing::Test, Workbench {
  Shader before = looping("%i: i32 = phi 0, %next\n%a: i32 = phi 7, %more", "%more = imul %a, 3\nstore @r, %more");
  EncodeOptions options;

  Pairing guess(const Shader& after, const std::set<Link>& refuted = {}) {
    std::array subjects = {Subject{before}, Subject{after}};
    const Encoding first = encode(terms, subjects[0], options, {});
    return PairingGuesser(terms, first, encode(terms, subjects[1], options, {}, &first)).guess(refuted);
  }

  bool proves(const Shader& after, const Pairing& pairing) {
    std::array subjects = {Subject{before}, Subject{after}};
    const Encoding first = encode(terms, subjects[0], options, pairing);
    const Goals goals =
        collect_goals(terms, first, encode(terms, subjects[1], options, pairing, &first), pairing, true);
    Simulation simulation(terms);
    ProofContext context{terms, solver, simulation, {}, {}, [](int) {}};
    Prover prover(context, goals.list, first.facts, kTrue, 0);
    return goals.mismatch.empty() &&
           std::ranges::all_of(goals.list, [&](const Goal& goal) { return !prover.prove(goal); });
  }
};

TEST_F(PairingTest, TheTraceOutweighsNameAndPosition) {
  const Shader after = looping("%b: i32 = phi 7, %more\n%i: i32 = phi 0, %next", "%more = imul %b, 3\nstore @r, %more");
  Pairing pairing = guess(after);
  ASSERT_EQ(pairing.links.size(), 2);
  for (const Link& link : pairing.links) EXPECT_EQ(link.before_slot, 1 - link.after_slot);
  EXPECT_TRUE(proves(after, pairing));
  for (Link& link : pairing.links) link.before_slot = link.after_slot;
  EXPECT_FALSE(proves(after, pairing));
}

TEST_F(PairingTest, FindsAnInvertedPhiAndNeverOffersARefutedLinkAgain) {
  const Shader after = looping("%i: i32 = phi 0, %next\n%a: i32 = phi -8, %inverse",
                               "%plain = inot %a\n%more = imul %plain, 3\nstore @r, %more\n%inverse = inot %more");
  Pairing pairing = guess(after);
  ASSERT_EQ(pairing.links.size(), 2);
  EXPECT_EQ(pairing.links[1].relation.kind, Relation::Kind::kInverted);
  EXPECT_TRUE(proves(after, pairing));
  const Pairing second = guess(after, {pairing.links[1]});
  EXPECT_FALSE(std::ranges::contains(second.links, pairing.links[1]));
  // The inverse of a is -a - 1.
  ASSERT_EQ(second.links.size(), 2);
  EXPECT_EQ(second.links[1].relation.kind, Relation::Kind::kAffine);
  EXPECT_TRUE(proves(after, second));
  pairing = second;
  pairing.links[1].relation.scale = 1;
  EXPECT_FALSE(proves(after, pairing));
}

}  // namespace
}  // namespace lockstep::smt
