#!/usr/bin/env bash
# Runs the quick examples of the README as they stand there: its indented lines that start with `./lockstep`.
set -u
top=$PWD
lockstep=$top/app/cli/lockstep
export LOCKSTEP_ENGINES=$top/fuzz XDG_CACHE_HOME=$TEST_TMPDIR
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh

# A comment that starts with a verdict, as in `# refuted: a = NaN`, is the start of the output.
test_examples() {
  local line said code
  ln -s "$top/corpus" corpus
  while IFS= read -r line; do
    said=$(sed -nE 's/.*# ((proved|refuted).*)/\1/p' <<<"$line") code=0
    [[ $said != refuted* ]] || code=1
    eval "expect $code ${line/--time 60s/--time 2s}"
    [[ $(<stdout) == "$said"* ]] || complain "the output does not start with: $said"
  done < <(sed -n 's/^    \.\/lockstep //p' "$top/README.md")
  must test "$checks" -ge 4
}

# Each line that the README shows below a `$` is a line of the real output.
test_the_counterexample_is_real() {
  ln -s "$top/corpus" corpus
  eval "expect 1 $(sed -n 's/^    \$ \.\/lockstep //p' "$top/README.md")"
  sed -n '/^    \$ /,/^    \.\.\.$/{/^    [$.]/d;s/^    //p}' "$top/README.md" >shown
  has shown '^refuted: '
  ! grep -vxFf stdout shown || complain "the README shows lines that are not printed"
}

run_tests "$@"
