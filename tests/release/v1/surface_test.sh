#!/usr/bin/env bash
# shellcheck disable=SC2119
# The command line of release 1: every command, flag, exit code and JSON member. The lists beside this file are frozen.
set -u
top=$PWD
frozen=$top/tests/release/v1
lockstep=$top/app/cli/lockstep
export XDG_CACHE_HOME=$TEST_TMPDIR LOCKSTEP_ENGINES=$top/fuzz
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh

# The path of each member of the JSON in `stdout`, as in counterexample.inputs.name. It relies on one member a line.
members() {
  awk '{ match($0, /^ */); depth = RLENGTH; for (deeper in path) if (deeper + 0 >= depth) delete path[deeper] }
    match($0, /^ *"[^"]*":/) {
      path[depth] = substr($0, depth + 2, RLENGTH - depth - 3)
      whole = ""
      for (i = 0; i <= depth; ++i) if (i in path) whole = whole (whole == "" ? "" : ".") path[i]
      print whole
    }' stdout | sort -u
}

start_afresh() {
  cd "$(mktemp -d "$TEST_TMPDIR/case.XXXXXX")" || exit 1
  cp -rL "$top"/tests/formats/v1/* "$frozen"/data/* . && chmod -R u+w .
}

test_each_command_line() {
  local name code words
  while read -r name code words; do
    start_afresh
    eval "expect $code $words" </dev/null
    while read -r made; do must test -e "$made"; done < <(grep -oE 'made\.(ssa|spv|inputs|xml|html|cache|campaign)' <<<"$words")
    eval "expect $code $words --json" </dev/null
    has stdout '^  "schema": 1,'
    members >found
    must test -s "$frozen/members/$name"
    ! grep -vxFf found "$frozen/members/$name" || complain "$name has lost these members of its JSON"
  done < <(grep -v '^#' "$frozen/commands")
}

# Each flag is still documented, and some line of `commands` uses it.
test_each_flag() {
  local command flags flag
  while read -r command flags; do
    expect 0 "$command" --help
    grep -E "^[a-z_]+ [0-9] $command( |\$)" "$frozen/commands" >used
    for flag in $flags; do
      has stdout "(^|[ ,])$flag([ ,]|\$)"
      [[ $flag == --json ]] || has used " $flag([ =]|\$)"
    done
  done <"$frozen/flags"
}

test_each_choice() {
  local choice
  start_afresh
  for choice in passes pipelines prover checker export text import rules inputs options; do
    expect 0 fuzz --mode $choice --engine random --time 100ms --seed 1
  done
  for choice in afl both; do expect 0 fuzz --engine $choice --pass dce --time 1s --seed 1; done
  expect 0 passes --json
  while read -r choice; do has stdout "\"name\": \"$choice\""; done <"$frozen/pass_names"
}

test_the_top_level() {
  for word in --help -h help; do expect 0 $word; done
  expect 0 help check
  expect 0 --version
  has stdout '^lockstep [0-9]'
  expect 2
  expect 2 nothing
}

run_tests
