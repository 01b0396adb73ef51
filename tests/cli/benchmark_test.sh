#!/usr/bin/env bash
# The benchmarks still run, and still notice a wrong answer. No time is asserted.
set -u
top=$PWD
lockstep=$top/tools/bench/bench
tool=$top/app/cli/lockstep
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh

test_sections() {
  expect 0 --only proofs --pass dce --count 5
  has stdout '^ +dce +5 +100.00%'
  expect 0 --only audit --tool "$tool" --shaders .
  has stdout 'checking / spirv-opt +[0-9]'
  expect 0 --only mutants --shaders . --largest 1 --count 3
  has stdout '^ +all +3 +[1-3] '
  expect 2 --only peers
  has stderr "did you mean 'peer'"
}

test_the_peer_section_checks_verdicts() {
  mkdir -p corpus/peer && cp -L "$top"/corpus/peer/inot_fold.* corpus/peer
  printf 'name\texpected\ninot_fold\tproved\n' >corpus/peer/EXPECTED.tsv
  expect 0 --only peer --only stages --tool "$tool"
  has stdout 'inot_fold +proved, .* proved, .* proved, .* proved, '
  sed -i s/proved/refuted/ corpus/peer/EXPECTED.tsv
  expect 2 --only peer --tool "$tool"
  has stderr 'inot_fold should be refuted'
}

test_rules_in_mesas_notation_are_translated() {
  cat >rules.py <<'END'
   (('iadd', ('ishl', a, 33), ('ineg', a)), a),
   (('bcsel', ('flt', a, b), ('fneg', a), 2.0), a, 'options->never'),
   (('~fadd', a, 1.0), a),
   (('iadd', 'a(is_even)', 1), a),
END
  expect 0 --only mesa --tool "$tool" --rules rules.py --keep problems
  has stdout '^ +integer +1 +1 '
  has stdout '^ +float +1 +1 '
  has problems/1.ll 'and i32 33, 31'
  must "$tool" check problems/1.before.ssa problems/1.after.ssa
}

run_tests tests/cli/data/*
