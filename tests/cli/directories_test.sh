#!/usr/bin/env bash
# `lockstep check BEFORE_DIR AFTER_DIR`.
# shellcheck disable=SC2016,SC2119,SC2317,SC2329
set -uo pipefail
lockstep=$PWD/app/cli/lockstep
export XDG_CACHE_HOME=$TEST_TMPDIR/cache
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh

# shader FILE EXPRESSION
shader() {
  fragment "$1" 'layout(constant_id = 0) const uint k = 3u; layout(location = 0) flat in uvec2 v; layout(location = 0) out uint r;' "r = $2;"
}

test_pairs_go_by_path() {
  shader old/a.frag 'v.x * 2u' && shader new/a.frag 'v.x << 1'
  shader old/deep/a.frag 'v.x - v.y' && shader new/deep/a.frag 'v.y - v.x'
  shader old/same.frag v.x && shader new/same.frag v.x
  shader old/gone.frag v.x
  shader new/added.frag v.x
  expect 1 check old new/ --junit report.xml --html report.html
  has stdout '^refuted: old/deep/a.frag: '
  has stdout 'after +new/deep/a.frag:3 +void main\(\) \{ r = v.y - v.x'
  has stdout '^unpaired: old/gone.frag: it has no partner in new/'
  has stdout '^unpaired: new/added.frag: it has no partner in old'
  has stdout '^5 shaders: 2 proved, 1 refuted, 2 unpaired \(2 changed'
  has report.xml 'tests="5" failures="1" errors="0" skipped="2"'
  has report.html isub
  { echo 'lockstep known-findings 1' && sed -n 's/.*as a known finding: //p' stdout; } >known
  expect 0 check old new --known known --json
  has stdout '"partner": "new/deep/a.frag"'
  has stdout '"unpaired": 2'
  expect 3 check old new --known known --strict
  expect 0 check old new --match a.frag --strict
}

test_nothing_checked_is_no_success() {
  shader old/a.frag v.x && shader new/b.frag v.x
  expect 2 check old new
  has stderr 'no shader at the same path'
  expect 2 check old missing
  expect 2 check old new/b.frag
  has stderr 'two of a kind'
  echo junk | tee old/c.spv >new/c.spv
  expect 2 check old new
  expect 2 check old old --error-report
  expect 2 check old/a.frag old/a.frag --strict
  has stderr 'strict is for two directories'
}

test_a_broken_result_is_a_finding() {
  shader old/a.frag v.x && shader new/a.frag 'v.x +'
  shader old/b.frag v.x && fragment new/b.frag 'layout(location = 0) out float r;' 'r = 1.0;'
  expect 1 check old new
  has stdout '^2 shaders: 0 proved, 0 refuted, 2 invalid'
}

test_the_cache_sees_included_files_and_switches() {
  for side in old new; do
    fragment $side/a.frag '#extension GL_GOOGLE_include_directive : require
#include "gain.h"
layout(location = 0) out float r;' 'r = GAIN;'
    echo '#define GAIN 0.0' >$side/gain.h
  done
  expect 0 check old new
  expect 0 check old new
  has stdout '0 changed, 1 from the cache'
  echo '#define GAIN -0.0' >new/gain.h
  expect 0 check old new --float=exact --ignore-zero-sign
  expect 1 check old new --float=exact
  has stdout '1 changed, 0 from the cache'
}

test_assumptions_apply_where_they_fit() {
  shader old/a.frag 'v.x * k' && shader new/a.frag 'v.x * 2u + (k & 0u)'
  for side in old new; do fragment $side/b.frag 'layout(location = 0) out float r;' 'r = 1.0;'; done
  expect 1 check old new
  expect 0 check old new --pin k=2 --strict
  expect 2 check old new --pin k=2 --pin kk=2
}

test_every_entry_point() {
  local side
  shader first.frag v.x && shader old.frag 'v.x + v.y' && shader new.frag 'v.x - v.y'
  glslangValidator --quiet -V first.frag -e first --source-entrypoint main -o first.spv
  for side in old new; do
    mkdir $side
    glslangValidator --quiet -V $side.frag -e second --source-entrypoint main -o second.spv
    spirv-link first.spv second.spv -o $side/both.spv
  done
  expect 1 check old new
  has stdout 'entry point second'
  expect 0 check old new --entry first
}

test_an_audit_of_both_says_that_it_compares_nothing() {
  shader old/a.frag v.x && shader new/a.frag v.y && shader other/b.frag v.x
  expect 0 audit old new
  has stdout '^warning: .*NOT compared.*lockstep check old new$'
  expect 0 audit old other
  lacks stdout warning
}

run_tests
