# shellcheck shell=bash
# For tests that use the tool as a person would. Runs each function named test_*, in a directory of its own.

checks=0

complain() {
  printf 'FAILED in %s: %s\n  after: %s\n--- stdout\n%s\n--- stderr\n%s\n' "$current" "$1" "$last" "$(<stdout)" "$(<stderr)"
  exit 1
}

# expect CODE ARGUMENT...: runs $lockstep, keeping its output in the files `stdout` and `stderr`.
expect() {
  local wanted=$1 code=0
  shift
  last="lockstep $*" checks=$((checks + 1))
  "${lockstep:?}" "$@" >stdout 2>stderr || code=$?
  ((code == wanted)) || complain "exit code $code, not $wanted"
}

# has FILE PATTERN, lacks FILE PATTERN: extended regular expressions.
has() { grep -qE -- "$2" "$1" || complain "$1 has no line like: $2"; }
lacks() { if [[ ! -f $1 ]] || grep -qE -- "$2" "$1"; then complain "$1 is missing or has a line like: $2"; fi; }
must() { "$@" || complain "not true: $*"; }

# fragment FILE DECLARATIONS BODY: a fragment shader whose `main` is on line 3.
fragment() {
  mkdir -p "$(dirname -- "$1")"
  printf '#version 450\n%s\nvoid main() { %s }\n' "$2" "$3" >"$1"
}

# within SECONDS COMMAND...: waits for the command to succeed.
within() {
  local tries
  for ((tries = 0; tries < $1 * 20; ++tries)); do
    "${@:2}" && return
    sleep 0.05
  done
  return 1
}

# run_tests FILE...: each test starts with a copy of the files.
run_tests() {
  local status=0
  for current in $(compgen -A function test_); do
    mkdir "$TEST_TMPDIR/$current"
    (($# == 0)) || cp -L "$@" "$TEST_TMPDIR/$current"
    if (cd "$TEST_TMPDIR/$current" && chmod -R u+w . && "$current" && ((checks > 0))); then
      echo "ok $current"
    else
      echo "not ok $current"
      status=1
    fi
  done
  return $status
}
