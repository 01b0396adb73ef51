#!/usr/bin/env bash
# `lockstep audit` as a person uses it: on our example shaders with spirv-opt, and with compilers that go wrong.
# shellcheck disable=SC2016,SC2119,SC2317,SC2329
set -uo pipefail
lockstep=$PWD/app/cli/lockstep
examples=$PWD/corpus/shaders
reach=$PWD/corpus/reach
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh
export XDG_CACHE_HOME=$TEST_TMPDIR/cache

# shader FILE EXPRESSION
shader() {
  mkdir -p "$(dirname "$1")"
  printf '#version 450\nlayout(constant_id = 0) const uint k = 3u;\n%s\n%s\n' \
    'layout(location = 0) flat in uvec2 v; layout(location = 0) out uint r;' "void main() { r = $2; }" >"$1"
}

# compiler BODY: a script named `compiler` that is given the two files.
compiler() {
  printf '#!/usr/bin/env bash\n%s\n' "$1" >compiler
  chmod +x compiler
}

own='./compiler {in} {out}'
adds_for_subtracts='spirv-dis "$1" | sed s/OpISub/OpIAdd/ | spirv-as --target-env vulkan1.1 -o "$2" -'

test_examples_are_proved() {
  expect 0 audit "$examples" --compiler 'spirv-opt -O {in} -o {out}' --strict --timeout 120
  has stdout '^8 shaders: 8 proved, 0 refuted \(8 changed'
  expect 0 audit "$examples" --strict --timeout 120 --json
  has stdout '"proved": 8'
  expect 0 audit "$examples" --round-trip --strict --timeout 120
}

test_every_stage_and_pointer_goes_through_export_and_the_passes() {
  expect 0 audit "$reach" --match '*_right.before.*' --round-trip --strict --timeout 120
  expect 0 audit "$reach" --match '*_right.before.*' --strict --timeout 120
}

test_other_forms_of_the_examples() {
  mkdir forms
  glslangValidator --quiet -V -gVS --target-env vulkan1.3 "$examples/cull_objects.comp" -o forms/debug.spv
  glslangValidator --quiet -V -g0 --target-env vulkan1.0 "$examples/blur_tiles.comp" -o forms/old.spv
  spirv-dis forms/old.spv | sed 's/$/\r/' >forms/text.spvasm
  expect 0 opt "$examples/lit_surface.frag" -o forms/ours.spv
  expect 0 audit forms --compiler 'spirv-opt -O {in} -o {out}' --strict --timeout 120
  has stdout '^4 shaders: 4 proved'
  expect 0 audit forms --round-trip --strict --timeout 120
}

test_a_wrong_result_is_found_and_can_be_known() {
  shader in/sum.frag 'v.x + v.y'
  shader 'in/deep/a b;$(touch owned).frag' 'v.x - v.y'
  compiler "$adds_for_subtracts"
  expect 1 audit in --compiler "$own" --junit report.xml --html report.html
  has stdout '^refuted: in/deep/a b;'
  has stdout '^2 shaders: 1 proved, 1 refuted'
  has report.xml '<failure'
  has report.html 'isub'
  must test ! -e owned
  {
    printf 'lockstep known-findings 1\r\n'
    sed -n 's/.*as a known finding: //p' stdout
  } >known
  expect 0 audit in --compiler "$own" --known known --strict
  has stdout '1 known finding'
  printf 'crash * sum.frag\nrefuted * gone.frag\nrefuted --ccp the cause of a campaign\n' >>known
  expect 0 audit in --compiler "$own" --known known
  has stdout '^stale: known:3: '
  has stdout '^stale: known:4: '
  lacks stdout 'known:[25]'
  expect 3 audit in --compiler "$own" --known known --strict
  echo 'lockstep known-findings 2' >known
  expect 2 audit in --known known
  has stderr 'known:1: .*version 1'
}

test_a_known_finding_may_have_a_comment() {
  shader in/a.frag 'v.x - v.y'
  shader 'in/b #2.frag' 'v.y - v.x'
  compiler "$adds_for_subtracts"
  printf 'lockstep known-findings 1  # ours\nrefuted * a.frag\t# see #7\nrefuted * b #2.frag\n' >known
  expect 0 audit in --compiler "$own" --known known --strict
  has stdout '2 known findings'
  printf 'lockstep known-findings 1\nrefuted * gone.frag # a.frag\nrefuted * b #2.frag # too\n' >known
  expect 1 audit in --compiler "$own" --known known
  has stdout '^refuted: in/a.frag'
  has stdout '^refuted \(known\): in/b #2'
  has stdout "^stale: known:2: .* gone.frag'"
}

test_the_compiler_is_told_the_name() {
  shader 'in/deep/{out} $(touch owned).frag' 'v.x'
  shader in/-rf.frag 'v.x'
  compiler 'echo "$3" >>names; cp "$1" "$2"'
  expect 0 audit in --compiler "$own {name}" -j1
  must test "$(<names)" == './-rf.frag'$'\n''deep/{out} $(touch owned).frag'
  must test ! -e owned
}

test_the_guilty_flag_is_named() {
  shader in/spec.frag 'v.x * k'
  expect 1 audit in --compiler 'spirv-opt --strip-debug --freeze-spec-const -O {in} -o {out}'
  has stdout 'first guilty: --freeze-spec-const'
  # One that goes wrong within -O.
  compiler 'spirv-opt "$@" || exit; [[ " $* " != *" -O "* && " $* " != *" --if-conversion "* ]] || kill -SEGV $$'
  mv compiler spirv-opt-faulty
  expect 1 audit in --compiler './spirv-opt-faulty -O {in} -o {out}'
  has stdout 'first guilty: --if-conversion'
}

test_each_failure_is_a_finding_and_the_run_goes_on() {
  shader in/crash.frag 'v.x - v.y'
  shader in/hang.frag 'v.x * v.y'
  shader in/failed.frag 'v.x / v.y'
  shader in/invalid.frag 'v.x % v.y'
  shader in/silent.frag 'v.x ^ v.y'
  shader in/good.frag 'v.x + v.y'
  compiler 'case $(spirv-dis "$1") in
    *OpISub*) kill -SEGV $$ ;; *OpIMul*) sleep 600 ;; *OpUDiv*) echo "no division" >&2; exit 4 ;;
    *OpUMod*) head -c 100 "$1" >"$2" ;; *OpBitwiseXor*) ;; *) cp "$1" "$2" ;; esac'
  expect 1 audit in --compiler "$own" --compiler-timeout 5s
  has stdout '^crash: in/crash.frag: signal 11'
  has stdout '^hang: in/hang.frag'
  has stdout '^failed: in/failed.frag: exit status 4: no division'
  has stdout '^invalid: in/invalid.frag'
  has stdout '^invalid: in/silent.frag: .*wrote no module'
  has stdout '^6 shaders: 1 proved'
}

test_the_cache_follows_content_options_and_the_compiler() {
  shader in/a.frag 'v.x - v.y'
  compiler 'cp "$1" "$2"'
  local audit=(audit in --compiler "$own" --cache verdicts)
  expect 0 "${audit[@]}"
  has stdout ' 0 from the cache'
  expect 0 "${audit[@]}"
  has stdout ' 1 from the cache'
  expect 0 "${audit[@]}" --float=exact
  has stdout ' 0 from the cache'
  expect 0 "${audit[@]}" --no-cache
  has stdout ' 0 from the cache'
  truncate -s 30 verdicts/*
  expect 0 "${audit[@]}"
  has stdout ' 0 from the cache'
  compiler "$adds_for_subtracts"
  expect 1 "${audit[@]}"
  expect 1 "${audit[@]}"
  has stdout '1 refuted .* 1 from the cache'
}

test_inconclusive_shaders_fail_only_when_strict() {
  shader in/good.frag 'v.x'
  printf '#version 450\nlayout(location = 0, xfb_offset = 0) out float r;\nvoid main() { r = 1.0; }\n' |
    tee in/one.vert >in/two.vert
  echo 'not a module' >in/junk.spv
  echo 'float helper();' >in/common.glsl
  ln -s . in/again
  expect 0 audit in
  has stdout '^ +2  capability TransformFeedback'
  has stdout '^unreadable: in/junk.spv: not SPIR-V'
  has stdout '^4 shaders: 1 proved, 0 refuted, 2 unsupported, 1 unreadable'
  expect 3 audit in --strict
  expect 0 audit in --strict --match 'g*.frag'
  expect 0 audit in --strict --shard 0/4
  has stdout '^1 shader: 1 proved'
  expect 2 audit in/junk.spv in/good.frag
}

test_bad_usage() {
  mkdir empty
  shader in/a.frag 'v.x'
  expect 2 audit missing
  expect 2 audit empty
  has stderr 'no shaders'
  expect 2 audit in --compiler 'spirv-opt -O {in}'
  has stderr 'no \{out\}'
  expect 2 audit in --compiler 'no-such-compiler {in} {out}'
  has stderr 'not on PATH'
  expect 2 audit in --compiler 'cat {in} > {out}'
  has stderr 'no shell'
  expect 2 audit in --shard 2/2
}

run_tests
