#!/usr/bin/env bash
# Runs the guides as they stand. An indented line that starts with `$` is a command, which exits 0 unless its comment
# says otherwise. Each indented line below it is the start of a line of its output.
# shellcheck disable=SC2119,SC2317,SC2329
set -u
top=$PWD
export PATH=$top/app/cli:$PATH XDG_CACHE_HOME=$TEST_TMPDIR
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh
lockstep=bash

# follow GUIDE LEAST_COMMANDS
follow() {
  local line is_output=
  while IFS= read -r line; do
    if [[ $line == '    $ '* ]]; then
      is_output=1
      expect "$(sed -nE 's/.*# exits ([0-9])$/\1/p;t;s/.*/0/p' <<<"$line")" -c "${line#'    $ '}" </dev/null
    elif [[ $is_output && $line == '    '* ]]; then
      [[ $'\n'$(cat stdout stderr) == *$'\n'"${line#    }"* ]] || complain "no line starts with: ${line#    }"
    else
      is_output=
    fi
  done <"$top/docs/guides/$1"
  must test "$checks" -ge "$2"
}

test_ci() {
  cp -rL "$top"/examples/optimizer/{shaders,optimize.sh} . && chmod -R u+w .
  follow ci.md 7
}

test_mesa() {
  ln -s "$top/corpus" corpus
  follow mesa.md 5
}

test_unknown() {
  cp -L "$top"/examples/unknown/*.frag .
  follow unknown.md 4
}

run_tests
