#!/usr/bin/env bash
# The command line from end to end: exit codes, what goes to which stream, and the files that it leaves.
set -u
lockstep=$PWD/app/cli/lockstep
module=$PWD/MODULE.bazel
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh

test_every_command_has_help_with_an_example() {
  expect 0 --help
  for command in opt check run gen fuzz reduce audit prove passes; do
    expect 0 "$command" --help
    has stdout "^  lockstep $command"
    has stdout '--json'
  done
}

test_version_is_the_modules() {
  expect 0 --version
  has "$module" "version = \"$(cut -d' ' -f2 stdout)\""
}

test_misspellings_get_a_suggestion() {
  expect 2 chek
  has stderr "did you mean 'check'"
  expect 2 opt clamp.ssa --verfy
  has stderr "did you mean '--verify'"
  expect 2 opt clamp.ssa -p opt_fsta
  has stderr "did you mean 'opt_fsat'"
  must test ! -s stdout
}

test_bad_values_name_their_option() {
  for option in --timeout=0 --timeout=1,5 --timeout=nan --subgroup-size=12 --float=fast --target=z80 --assume=x \
    --assume=x=2..1 --pin=k --memory=-1 --stage=mesh; do
    expect 2 check clamp.ssa clamp.ssa "$option"
    has stderr "${option%%=*}"
  done
  expect 2 check clamp.ssa
  has stderr AFTER
  expect 2 check clamp.ssa clamp.ssa clamp.ssa
  expect 2 check clamp.ssa clamp.ssa --assume nothing=0..1
  has stderr nothing
}

test_an_error_is_json_too() {
  expect 2 check clamp.ssa missing.ssa --json
  has stdout '"error": ".*missing.ssa'
}

test_check_proves() {
  expect 0 check clamp.ssa folded.ssa --float=exact
  has stdout '^proved: '
  lacks stdout $'\033'
  expect 0 check clamp.ssa folded.ssa --json
  has stdout '^  "schema": 1,'
  has stdout '^  "verdict": "proved"'
  lacks stdout '^proved'
}

test_a_counterexample_reads_well_and_replays() {
  expect 1 check clamp.ssa unclamped.ssa --save-inputs found.inputs
  has stdout '^refuted: '
  has stdout 'active lanes'
  has stdout ' x +.*\(0x[0-9a-f]{8}\)'
  has stdout 'unclamped.ssa:9 +%clamped: f32 = fmax'
  expect 0 run clamp.ssa --inputs found.inputs
  mv stdout first
  expect 0 run unclamped.ssa --inputs found.inputs
  must test "$(<first)" != "$(<stdout)"
}

test_an_assumption_is_used_and_repeated() {
  expect 0 check clamp.ssa unclamped.ssa --assume x=-1..0.5
  has stdout 'assuming .*x'
  expect 1 check clamp.ssa unclamped.ssa --assume x=-1..0.75
  # No float is either of these ends.
  expect 1 check clamp.ssa unclamped.ssa --assume x=-1..0.50001
  expect 1 check clamp.ssa unclamped.ssa --assume x=0.6
}

test_queries_can_be_dumped() {
  expect 0 check clamp.ssa unclamped.ssa --assume x=-1..0.5 --dump-smt new/queries
  cat new/queries/* >all
  has all 'assert'
}

test_reports_keep_names_as_text() {
  mv unclamped.ssa $'<img src=x>&"\001\xff.ssa'
  expect 1 check clamp.ssa ./\<img*.ssa --junit report.xml --html report.html --json
  has stdout '"verdict": "refuted"'
  must xmllint --noout report.xml
  has report.xml 'tests="1" failures="1"'
  lacks report.html '<img'
  has report.html '<mark>.*fmax'
  has report.html '<mark>.*fsat'
  lacks report.html 'https?://'
}

test_opt_output_with_its_proof_is_still_a_shader() {
  expect 0 opt branch.ssa -p opt_fsat --verify --stats
  must test "$(tail -n 1 stdout | cut -d: -f1)" = '// proved'
  has stdout 'peak live values'
  mv stdout result.ssa
  expect 0 check branch.ssa result.ssa --float=exact
}

test_opt_writes_each_form() {
  for form in ssa spv spvasm; do
    expect 0 opt tint.frag --verify -o "out.$form"
    has stdout '^proved'
    expect 0 run "out.$form"
  done
  must spirv-val out.spv
}

test_opt_names_the_guilty_pass_and_keeps_the_old_output() {
  echo 'fsat(a) => fmax(a, 0.0)' >wrong.rules
  echo precious >out.ssa
  expect 1 opt clamp.ssa -p dce,opt_algebraic --rules wrong.rules --verify -o out.ssa
  has stdout '^refuted: opt_algebraic: '
  has out.ssa precious
}

test_an_output_that_cannot_be_written_is_an_error() {
  expect 2 opt clamp.ssa -o no/such/folder.ssa
  has stderr no/such/folder.ssa
  "$lockstep" opt clamp.ssa >/dev/full 2>stderr
  must test $? = 2
}

test_opt_shows_steps_errors_and_graphs() {
  expect 0 opt branch.ssa -p opt_fsat,opt_fsat --print-after
  has stderr '^// after opt_fsat'
  has stderr '^// opt_fsat: no change'
  expect 0 opt tint.frag -p lower_precision --error-report --assume shade=0..1000 -o out.ssa --json
  has stdout '"overflows": [1-9]'
  expect 0 opt tint.frag -p lower_precision --error-report --assume shade=0..1 -o out.ssa --json
  has stdout '"overflows": 0'
  expect 0 opt branch.ssa -p dce --dot
  has stdout '^digraph'
  has stdout 'bgcolor.*%square: '
  lacks stdout 'bgcolor.*%on: '
}

test_passes_lists_contracts() {
  expect 0 passes
  has stdout '^opt_fsat \[exact\]'
  has stdout '^lower_precision \[precision\]'
}

test_prove() {
  expect 0 prove 'iand(inot(a), inot(b)) => inot(ior(a, b))'
  has stdout '^proved: exact, at i32, i16, i64, i8, bool'
  expect 1 prove 'flt(fsat(a), 0.5) => flt(a, 0.5)'
  has stdout '^refuted: a = NaN'
  has stdout 'it holds for finite values'
  printf '\xef\xbb\xbflockstep-rules 1\r\n// caf\xc3\xa9\r\n\tineg(ineg(a)) => a\r\nisub(a, b) => isub(b, a)' >two.rules
  expect 1 prove two.rules --junit rules.xml
  has stdout '^1 proved, 1 refuted'
  has rules.xml 'two.rules:4'
  echo 'lockstep-rules 2' >new.rules
  expect 2 prove new.rules
  has stderr 'version 2'
}

test_endless_rules_are_refused() {
  printf 'isub(a, b) => iadd(a, ineg(b))\niadd(a, ineg(b)) => isub(a, b)\n' >loop.rules
  expect 2 opt clamp.ssa -p opt_algebraic --rules loop.rules
  has stderr 'never end'
  has stderr 'loop.rules:2: '
}

run_tests tests/cli/data/*
