#!/usr/bin/env bash
# The files in v1/ and v2/ are as that version of each format was written. They are frozen: every release must still read them.
# A change of format adds a folder and a test, and never edits these.
set -u
top=$PWD
lockstep=$top/app/cli/lockstep
export XDG_CACHE_HOME=$TEST_TMPDIR
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh

thaw() { cp -rL "$top"/tests/formats/v1/* . && chmod -R u+w .; }

# refuses_newer FILE SED-COMMAND ARGUMENT...
refuses_newer() {
  sed -i "$2" "$1"
  expect 2 "${@:3}"
  has stderr 'reads'
}

test_shader() {
  thaw
  expect 0 opt everything.ssa -p copy_prop -o again.ssa
  expect 0 check scale.ssa scale.ssa
  refuses_newer scale.ssa 's/^lockstep 1/lockstep 2/' run scale.ssa
}

test_inputs() {
  thaw
  expect 0 run scale.ssa --inputs scale.inputs --json
  has stdout '"subgroup_size": 16'
  for value in 3.75 -5.0 7.5; do has stdout "\"text\": \"$value\""; done
  refuses_newer scale.inputs 's/^lockstep-inputs 1/lockstep-inputs 3/' run scale.ssa --inputs scale.inputs
}

test_inputs_of_version_2() {
  cp -L "$top"/tests/formats/v2/* .
  expect 0 run reverse.comp --inputs reverse.inputs --json
  has stdout '"whole_workgroup": true'
  has stdout '"text": "7064"'
}

test_rules() {
  thaw
  expect 0 prove every_form.rules
  has stdout '^7 proved'
  refuses_newer every_form.rules 's/^lockstep-rules 1/lockstep-rules 2/' prove every_form.rules
}

test_known_findings() {
  local audit=(audit scale.ssa --compiler 'false {in} {out}' --known findings.known)
  thaw
  expect 1 "${audit[@]:0:4}"
  expect 0 "${audit[@]}"
  refuses_newer findings.known 's/findings 1/findings 2/' "${audit[@]}"
}

test_corpus_entry() {
  thaw
  expect 0 fuzz --replay campaign/corpus/entry
  expect 0 fuzz --replay twins.ssa
  refuses_newer campaign/corpus/entry 's/^; case: 1/; case: 2/' fuzz --replay campaign/corpus/entry
}

# The finding is one of a compiler that turns subtractions into additions.
test_finding_and_campaign() {
  local finding=campaign/findings/compiler-wrong-result-isub
  local wrong='spirv-dis {in} | sed "s/OpISub /OpIAdd /" | spirv-as --target-env vulkan1.1 - -o {out}'
  thaw
  expect 1 fuzz --replay $finding --compiler "$wrong"
  expect 0 fuzz --replay $finding --compiler 'cp {in} {out}'
  expect 1 check $finding/before.ssa $finding/after.ssa
  expect 0 run $finding/after.ssa --inputs $finding/inputs
  expect 1 fuzz --compiler "$wrong" --out campaign --stop-at-first
  has stdout '^compiler-wrong-result-isub: from an earlier run'
  refuses_newer $finding/format 's/1/2/' fuzz --replay $finding --compiler "$wrong"
  refuses_newer campaign/campaign 's/1/2/' fuzz --engine random --out campaign
}

test_program_and_subject() {
  local wrong='spirv-dis {in} | sed "s/OpISub /OpIAdd /" | spirv-as --target-env vulkan1.1 - -o {out}'
  cp -L "$top"/tests/formats/v2/* . && chmod u+w ./*
  expect 1 fuzz --replay program.txt --compiler "$wrong"
  mkdir -p out/corpus && cp subject out && cp program.txt out/corpus && echo 'lockstep campaign 1' >out/campaign
  "$lockstep" fuzz --out out --time 0.1s >/dev/null 2>log
  has log "^resuming with --compiler 'spirv-opt"
  must cmp subject out/subject
  refuses_newer program.txt 's/^; program: 1/; program: 2/' fuzz --replay program.txt --compiler "$wrong"
  refuses_newer out/subject 's/subject 1/subject 2/' fuzz --out out
}

# Each member of the frozen output is still there, at the same depth.
has_members_of() {
  must test "$(grep '"schema"' "json/$1.json")" = "$(grep '"schema"' stdout)"
  grep -oE '^ *"[a-z_]+":' stdout >members
  ! grep -oE '^ *"[a-z_]+":' "json/$1.json" | grep -vxFf members || complain "$1 has lost members of its JSON"
}

test_json() {
  local name code words
  thaw
  while read -r name code words; do
    eval "expect $code $words --json"
    has_members_of "$name"
  done <json/commands
  must test "$checks" -ge 7
}

run_tests "$@"
