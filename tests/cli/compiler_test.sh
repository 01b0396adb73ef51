#!/usr/bin/env bash
# `audit`, `fuzz` and `reduce` treat an outside compiler alike.
# shellcheck disable=SC2016
set -u
lockstep=$PWD/app/cli/lockstep
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh

commands=('audit tint.frag --no-cache' 'fuzz --replay tint.frag' 'reduce tint.frag --time 1')
own='./compiler {in} {out}'

compiler() { printf '#!/usr/bin/env bash\n%s\n' "$1" >compiler && chmod +x compiler; }

# each CODES ARGUMENT...: runs the three commands, whose exit codes are the digits of CODES. Each one's JSON must match $said.
each() {
  local i words
  for i in 0 1 2; do
    read -ra words <<<"${commands[i]}"
    expect "${1:i:1}" "${words[@]}" "${@:2}" --json
    [[ -z ${said:-} ]] || has stdout "$said"
  done
}

test_a_missing_program_is_bad_usage() {
  said="cannot run 'no-such-tool'" each 222 --compiler 'no-such-tool {in} -o {out}'
  for command in 'cat {in} | no-such-tool >{out}' 'no-such-tool {in} | cat >{out}' 'true && no-such-tool {in} {out}'; do
    for words in fuzz 'fuzz --replay tint.frag' 'reduce tint.frag --time 1'; do
      eval "expect 2 $words --compiler '$command'"
      has stderr no-such-tool
    done
  done
}

test_the_time_limit() {
  compiler 'sleep 600'
  said='no result after 0.2 s' each 110 --compiler "$own" --compiler-timeout 200ms
}

test_the_last_lines_are_kept() {
  compiler 'seq 500000; echo "it went wrong" >&2; exit 4'
  said='exit status 4: it went wrong' each 110 --compiler "$own"
  has stdout '499999'
  lacks stdout '\| 499000'
}

test_the_output_is_validated() {
  compiler 'spirv-dis "$1" | grep -v OriginUpperLeft | spirv-as --target-env vulkan1.1 -o "$2" -'
  said='invalid' each 110 --compiler "$own"
}

test_a_file_name_is_never_shell_text() {
  export TMPDIR="$PWD/a b'\"\$(touch owned)"
  mkdir "$TMPDIR"
  for command in 'cp {in} {out}' 'cat "{in}" | cat >"{out}"' "cp '{in}' '{out}'" 'test {name} = shader.spv && cp {in} {out}'; do
    expect 0 fuzz --replay tint.frag --compiler "$command"
  done
  expect 0 reduce clamp.ssa --test 'grep -q fsat "{in}"'
  must test ! -e owned
}

is_gone() { [[ $(cut -d' ' -f3 "/proc/$1/stat" 2>/dev/null) == @(|Z) ]]; }

test_a_signal_leaves_no_process() {
  local command signal words id
  compiler 'sleep 6000 & first=$!; setsid sleep 6000 & echo $$ $first $! >ids.new && mv ids.new ids; wait'
  set -m # Without job control, a command in the background ignores SIGINT.
  for command in "${commands[@]}" 'fuzz --time 1h'; do
    for signal in INT TERM KILL; do
      read -ra words <<<"$command"
      rm -f ids
      last="$command, and SIG$signal" checks=$((checks + 1))
      "$lockstep" "${words[@]}" --compiler "$own" --compiler-timeout 1h >stdout 2>stderr &
      must within 120 test -e ids
      kill -$signal $!
      for id in $! $(<ids); do must within 120 is_gone "$id"; done
    done
  done
}

run_tests tests/cli/data/*
