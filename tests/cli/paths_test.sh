#!/usr/bin/env bash
# No path and no text of a user is trusted: outputs, quoted source, control characters, printed commands.
# shellcheck disable=SC2016,SC2119,SC2317,SC2329
set -uo pipefail
lockstep=$PWD/app/cli/lockstep
export XDG_CACHE_HOME=$TEST_TMPDIR/cache
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh

varyings='layout(location = 0) flat in uvec2 v; layout(location = 0) out uint r;'
pair() { fragment "$1" "$varyings" 'r = v.x + v.y;' && fragment "$2" "$varyings" 'r = v.x - v.y;'; }

test_streams_are_written_to() {
  pair a.frag b.frag
  expect 1 check a.frag b.frag --junit /dev/stdout
  must test "$(head -c 7 stdout)" = refuted
  has stdout '^</testsuites>'
  ln -s /dev/stdout link
  for path in /dev/stdout link log /dev/fd/1; do
    echo earlier >log
    "$lockstep" check a.frag b.frag --junit $path >>log
    must test "$(grep -cE '^(earlier|refuted|</testsuites>)' log)" = 3
  done
  mkfifo fifo
  cat fifo >got &
  expect 0 opt a.frag -o fifo
  wait $!
  must test -p fifo
  has got iadd
  ln -s made.xml dangling
  expect 0 check a.frag a.frag --junit dangling
  must test -L dangling -a -s made.xml
}

test_an_output_never_replaces_an_input() {
  local line
  pair in/a.frag in/b.frag
  echo 'lockstep known-findings 1' >known
  ln -s clamp.ssa soft.ssa && ln clamp.ssa hard.ssa
  sha256sum known in/* ./*.ssa >sums
  while read -r line; do
    eval "expect 2 $line"
    has stderr 'would be overwritten'
  done <<'END'
opt clamp.ssa -o clamp.ssa
opt clamp.ssa -o in/../soft.ssa
opt clamp.ssa -o hard.ssa
opt clamp.ssa --verify -o new.ssa --html new.ssa
check in/a.frag in/b.frag --save-inputs in/b.frag
check in/a.frag in/b.frag --junit report --html ./report
audit in --html in/a.frag
audit in --known known --junit known
prove known --junit known
reduce clamp.ssa --test true -o clamp.ssa
reduce clamp.ssa unclamped.ssa -o one.ssa --output-after unclamped.ssa
fuzz --replay clamp.ssa --junit clamp.ssa
END
  must sha256sum --quiet --check sums
}

test_an_output_never_replaces_what_is_read_on_the_way() {
  local line
  fragment in/a.frag '#include "common.h"' ''
  echo '// Shared.' >in/common.h
  # shellcheck disable=SC2016
  printf '#!/bin/sh\ncp "$1" "$2"\n' >compile && chmod +x compile
  mkdir finding && echo 'lockstep finding 1' >finding/format && cp clamp.ssa finding/case.ssa
  sha256sum in/* compile finding/* >sums
  while read -r line; do
    eval "expect 2 $line"
    has stderr 'would be overwritten'
  done <<'END'
check in/a.frag in/a.frag --html in/common.h
audit in --compiler './compile {in} {out}' --junit compile
fuzz --compiler 'true && sh compile {in} {out}' --junit compile
reduce finding --test true -o finding/case.ssa
END
  must sha256sum --quiet --check sums
}

test_a_bad_output_fails_before_the_work() {
  pair in/a.frag in/b.frag
  printf '#!/bin/sh\ntouch ran; cp "$1" "$2"\n' >compiler && chmod +x compiler
  for path in missing/report.xml in clamp.ssa/report.xml; do
    for command in 'audit in' 'fuzz --replay in/a.frag'; do
      eval "expect 2 $command --compiler './compiler {in} {out}' --junit $path"
      has stderr "$path: cannot write"
    done
  done
  must test ! -e ran
  expect 2 opt clamp.ssa --print-after -o out.txt
  lacks stderr '^// '
  expect 0 audit in --keep kept --html kept/report.html
  must test -s kept/report.html
}

# lying NAME: a.spv and b.spv in the folder `modules`, which say that their source is NAME.
lying() {
  local side
  pair a.frag b.frag
  mkdir -p modules
  for side in a b; do
    glslangValidator --quiet -V -g --target-env vulkan1.1 $side.frag -o $side.spv
    spirv-dis $side.spv | sed -e "s|OpString \".*\"|OpString \"$1\"|" -e '/OpSource GLSL/,/^"$/d' |
      spirv-as --target-env vulkan1.1 -o modules/$side.spv -
  done
}

test_a_module_cannot_name_any_file() {
  mkdir modules
  printf 'secret\nsecret\nsecret\n' | tee outside.frag modules/notes.txt >modules/inside.frag
  ln -s ../outside.frag modules/link.frag && ln -s notes.txt modules/notes.frag && mkfifo modules/fifo.frag
  for name in "$PWD/outside.frag" outside.frag ../outside.frag notes.txt link.frag notes.frag fifo.frag; do
    lying "$name"
    expect 1 check modules/{a,b}.spv
    has stdout "before +$name:3$"
    lacks stdout secret
  done
  lying inside.frag
  expect 1 check modules/{a,b}.spv
  has stdout 'inside.frag:3 +secret'
  lying outside.frag
  expect 1 check modules/{a,b}.spv -I .
  has stdout 'outside.frag:3 +secret'
}

test_embedded_source_is_quoted() {
  for options in '-g --target-env vulkan1.0' '-g --target-env vulkan1.2' -gVS; do
    pair a.frag b.frag
    for side in a b; do eval "glslangValidator --quiet -V $options $side.frag -o $side.spv" && rm $side.frag; done
    expect 1 check a.spv b.spv
    has stdout 'after +b.frag:3 +void main\(\) \{ r = v.x - v.y'
  done
}

is_harmless() {
  lacks "$1" '^proved'
  must test "$(LC_ALL=C grep -cP '[\x00-\x08\x0b-\x1f\x7f]|\xc2\x9b|\xe2\x80\xae' "$1")" = 0
}

test_a_name_cannot_forge_a_line() {
  local name=$'x\nproved: \033[2J\r\xc2\x9b\xe2\x80\xae\033[1;32mproved\033[0m.frag' line
  pair "old/$name" "new/$name"
  echo junk | tee "old/$name.spv" "new/$name.spv" >"old/$name.only.spv"
  printf '#!/bin/sh\nprintf "\\033[2J\\rproved: %%s\\n" "$3"; exit 1\n' >compiler && chmod +x compiler
  while read -r line; do
    eval "expect $line"
    cat stdout stderr >both
    has both 'x\\x0aproved: \\x1b'
    is_harmless both
  done <<'END'
1 check {old,new}/"$name" --save-inputs "$name.inputs"
1 check old new
1 audit old --compiler './compiler {in} {out} {name}'
2 check {old,new}/"$name.spv"
2 run "$name.missing"
2 opt "old/$name" --verify --assume "$name=0..1"
2 "$name"
END
}

test_a_module_cannot_forge_a_line() {
  lying 'x\nproved: \x1b[2J'
  expect 1 check modules/{a,b}.spv
  has stdout 'x\\x0aproved: \\x1b'
  is_harmless stdout
  spirv-dis a.spv | sed '/OpEntryPoint/{p;s/"main"/"x\nproved: y"/}' | spirv-as --target-env vulkan1.1 -o two.spv -
  expect 2 check two.spv two.spv
  is_harmless stderr
}

test_a_printed_command_can_be_pasted() {
  local name=$'a b\'$(touch owned)\n.glsl'
  fragment "old $name" "$varyings" 'r = v.x + GAIN;'
  fragment "new $name" "$varyings" 'r = v.x + GAIN + 1u;'
  expect 1 check {old,new}" $name" --stage frag -D 'GAIN=(3u + 4u)' --assume v=5..5 --save-inputs 'my inputs'
  eval "expect 0 $(sed -n 's/^to replay: lockstep //p' stdout)"
  has stdout '\b13\b'
  must test ! -e owned
}

test_an_interrupted_audit_still_reports() {
  local signal code
  pair in/a.frag in/b.frag && cp in/a.frag in/c.frag
  printf '#!/bin/sh\n[ "$3" = a.frag ] || { touch waiting; sleep 6000; }; cp "$1" "$2"\n' >compiler && chmod +x compiler
  for signal in INT TERM HUP; do
    rm -f waiting report.*
    last="audit, and SIG$signal" checks=$((checks + 1)) code=0
    env --default-signal "$lockstep" audit in -j1 --compiler './compiler {in} {out} {name}' --junit report.xml --html report.html \
      >stdout 2>stderr &
    must within 120 test -e waiting
    kill -$signal $!
    wait $! || code=$?
    must test "$(kill -l $code)" = $signal
    has stdout '^3 shaders: 1 proved, 0 refuted, 2 interrupted'
    has report.xml 'tests="3" failures="2"'
    has report.html interrupted
  done
}

run_tests tests/cli/data/*
