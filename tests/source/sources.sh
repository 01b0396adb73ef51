# shellcheck shell=bash
# What the tests of source languages share.

# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh
# shellcheck disable=SC2034
lockstep=$PWD/app/cli/lockstep

# write FILE LINE...
write() {
  mkdir -p "$(dirname "$1")"
  printf '%s\n' "${@:2}" >"$1"
}

# twins BEFORE GOOD BAD OPTION...: the first rewrite is proved, and the second refuted.
twins() {
  expect 0 check "$1" "$2" "${@:4}"
  has stdout '^proved'
  lacks stdout 'vacuous|nothing is written'
  expect 1 check "$1" "$3" "${@:4}"
}

# compiles FILE OPTION...: it becomes valid SPIR-V, whether or not Lockstep models all that is in it.
compiles() {
  expect 0 audit "$@" --no-cache --compiler "cp {in} {out}" --json
  lacks stdout '"verdict": ?"(unreadable|error|invalid)"'
}
