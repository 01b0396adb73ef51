#!/usr/bin/env bash
# `lockstep gen`, `fuzz` and `reduce` as a person uses them. The time limits are only bounds: runs stop at a finding.
set -uo pipefail
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh
lockstep=$PWD/tests/fuzz/lockstep_wrong
variants=$PWD/tests/wrong/wrong_passes.def
registry=$PWD/passes/passes.def
engines=$PWD/tests/fuzz
export TMPDIR=$TEST_TMPDIR LOCKSTEP_ENGINES=$TEST_TMPDIR/none
wrong=fold_modifiers_invert_store

# until_true COMMAND...: waits for something that a campaign in the background does.
until_true() {
  for _ in {1..1200}; do
    "$@" && return
    sleep 0.1
  done
  complain "never true: $*"
}
has_more_files() { (($(find "$1" -type f 2>/dev/null | wc -l) > $2)); }
has_other_child() { worker=$(<"/proc/$1/task/$1/children") && [[ -n $worker && $worker != "$2" ]]; }

test_gen() {
  expect 0 gen --seed 5 --pass opt_fsat -o a.ssa
  expect 0 gen --seed 5 --pass opt_fsat
  must cmp a.ssa stdout
  expect 0 gen --seed 5 -o a.spv
  must spirv-val a.spv
  expect 2 gen --pass opt_fast
  has stderr "did you mean 'opt_fsat'"
}

test_bad_usage() {
  expect 2 fuzz --compiler spirv-opt
  has stderr '\{in\} and \{out\}'
  expect 2 fuzz --compiler 'false {in} {out}'
  has stderr 'fails on an empty shader'
  expect 2 fuzz --engine afl
  has stderr 'instrumented programs are not'
  mkdir mine && echo precious >mine/notes
  expect 2 fuzz --engine random --out mine
  has stderr 'holds no campaign'
  mkdir newer && echo 'lockstep campaign 2' >newer/campaign
  expect 2 fuzz --engine random --out newer
  has stderr 'reads only'
  printf '; passes: nothing\nlockstep 1\nfn main() {}\n' >case.ssa
  expect 2 fuzz --replay case.ssa
  has stderr 'case.ssa: .*nothing'
}

test_every_wrong_variant_is_caught_and_reduced() {
  local name
  while read -r name; do
    expect 1 fuzz --engine random --seed 1 --pass "$name" --stop-at-first --time 120s --out "$name"
    has stdout "^$name-.* ([0-9]|1[0-5]) instructions$"
  done < <(sed -n 's/^WRONG(\([a-z0-9_]*\),.*/\1/p' "$variants")
}

test_both_engines_catch_a_wrong_pass() {
  local engine
  for engine in libfuzzer afl; do
    LOCKSTEP_ENGINES=$engines expect 1 fuzz --engine $engine --seed 1 --pass $wrong --stop-at-first --time 200s --out $engine
    has stdout "^$wrong-wrong-result: .*'interpreter'"
  done
}

test_a_finding_replays_and_is_kept() {
  local finding=out/findings/$wrong-wrong-result
  expect 1 fuzz --engine random --seed 1 --pass $wrong --stop-at-first --time 120s --out out
  expect 1 fuzz --replay $finding
  expect 1 check $finding/before.ssa $finding/after.ssa
  expect 0 run $finding/after.ssa --inputs $finding/inputs
  expect 0 reduce $finding/original
  has stdout "^; passes: $wrong"

  # Once the pass is mended, it is a regression that passes.
  sed -i "s/$wrong/fold_modifiers/" $finding/case.ssa
  mkdir regressions
  expect 0 fuzz --keep $finding --into regressions
  expect 0 fuzz --replay regressions/passes/fold_modifiers-*.ssa
  expect 2 reduce $finding
  has stderr 'nothing to reduce'
}

test_a_thousand_hits_are_one_finding() {
  local hits=0 seed=0
  while ((hits < 1000)); do
    expect 1 fuzz --engine random --seed $((++seed)) --pass $wrong --time 2s --out out --json
    hits=$((hits + $(sed -n 's/.*"hits": \([0-9]*\).*/\1/p' stdout | head -1)))
    [[ $(ls out/findings) == "$wrong-wrong-result" ]] || break
  done
  must test "$(ls out/findings)" = $wrong-wrong-result

  printf 'lockstep known-findings 1\nwrong-result %s *\n' $wrong >known
  expect 0 fuzz --engine random --pass $wrong --time 0.2s --out out --known known
  has stdout '^  known$'
}

test_reduce_with_a_command() {
  expect 0 gen --seed 11 --pass opt_uniform_subgroup -o big.ssa
  expect 0 reduce big.ssa --test "grep -q 'store @' {in}" -o small.ssa
  must test "$(grep -c '^  ' small.ssa)" = 1
  expect 2 reduce big.ssa --test false
  has stderr 'must exit 0'
}

test_a_wrong_compiler_is_caught() {
  local command='spirv-dis {in} | sed "s/OpISub /OpIAdd /" | spirv-as --target-env vulkan1.1 - -o {out}'
  expect 1 fuzz --compiler "$command" --seed 1 --stop-at-first --time 200s --out out
  has stdout '^compiler-wrong-result'
  spirv-dis out/findings/*/before.spv >module
  has module OpISub
}

test_a_campaign_survives_a_killed_worker_and_an_interrupt() {
  local campaign worker="" files real
  real=$(sed -n 's/^PASS(\(.*\))/\1/p' "$registry" | paste -sd,)
  LOCKSTEP_ENGINES=$engines "$lockstep" fuzz --seed 1 --pass "$real" --time 1h --out out --json >first 2>&1 &
  campaign=$!
  until_true has_more_files out/corpus 10
  expect 2 fuzz --engine random --out out
  has stderr 'another campaign'
  until_true has_other_child $campaign ""
  kill -KILL "${worker% }"
  until_true has_other_child $campaign "$worker"
  kill -INT $campaign
  must wait $campaign
  has first '"restarts": 1'
  has first '"interrupted": true'

  # Minimising drops a file that is there twice, and keeps the rest.
  files=(out/corpus/*)
  cp "${files[0]}" out/corpus/twice
  LOCKSTEP_ENGINES=$engines expect 0 fuzz --engine random --seed 1 --pass "$real" --time 0.1s --out out --minimize
  must has_more_files out/corpus 5
  ! has_more_files out/corpus ${#files[@]} || complain "the corpus did not shrink"
}

test_minimising_for_one_pass_keeps_the_others_inputs() {
  mkdir -p out/corpus
  local pass
  for pass in opt_fsat cse; do
    expect 0 gen --seed 1 --pass $pass
    { echo "; passes: $pass" && cat stdout; } >out/corpus/$pass
  done
  { echo '; mode: compiler' && cat stdout; } >out/corpus/foreign
  cp out/corpus/cse out/corpus/twice
  LOCKSTEP_ENGINES=$engines expect 0 fuzz --engine random --pass dce --time 0.1s --out out --minimize
  must test -f out/corpus/opt_fsat -a -f out/corpus/cse -a -f out/corpus/foreign -a ! -f out/corpus/twice
  expect 0 fuzz --engine random --time 0.1s --out out
  has stderr '^resuming with --mode passes --pass dce$'
}

descendants() {
  local child
  # shellcheck disable=SC2013
  for child in $(cat /proc/"$1"/task/*/children 2>/dev/null); do echo "$child" && descendants "$child"; done
}
has_descendants() { (($(descendants "$1" | wc -l) >= $2)); }
is_gone() { [[ ! -e /proc/$1 ]] || grep -q '^State:.*Z' "/proc/$1/status"; }
made_no_memory() { awk -v maker="$1" '$5 == maker { exit 1 }' /proc/sysvipc/shm; }

test_a_killed_afl_campaign_leaves_nothing() {
  local campaign processes victims process
  for victims in 1 2; do
    LOCKSTEP_ENGINES=$engines "$lockstep" fuzz --engine afl --pass dce --time 1h --out out >log 2>&1 &
    campaign=$!
    until_true has_descendants $campaign 3
    mapfile -t processes < <(echo $campaign && descendants $campaign)
    kill -KILL "${processes[@]:0:victims}"
    wait $campaign
    for process in "${processes[@]}"; do until_true is_gone "$process"; done
    until_true made_no_memory "${processes[1]}"
  done
  expect 0 fuzz --engine random --time 0.1s --out out
}

test_a_sanitizer_that_cannot_start_is_no_finding() {
  expect 0 gen --seed 1 --pass dce
  { echo '; passes: dce' && cat stdout; } >case.ssa
  ulimit -v 8000000
  LOCKSTEP_ENGINES=$engines expect 0 fuzz --replay case.ssa
  has stderr 'sanitizers do not run here'
  LOCKSTEP_ENGINES=$engines expect 2 fuzz --pass dce --time 60s --out out
  has stderr 'does not start'
  must test -z "$(ls out/findings)"
}

run_tests "$@"
