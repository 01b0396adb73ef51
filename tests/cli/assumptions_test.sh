#!/usr/bin/env bash
# No assumption, and no empty flag, lets a run pass in silence.
# shellcheck disable=SC2016,SC2317,SC2329
set -u
lockstep=$PWD/app/cli/lockstep
export XDG_CACHE_HOME=$TEST_TMPDIR/cache
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh

test_pins_are_exact() {
  expect 1 check pin.{before,after}.ssa --pin k=0x8000000000000001
  expect 0 check pin.{before,after}.ssa --pin k=0x8000000000000000
}

test_pins_that_conflict_or_do_not_fit() {
  expect 2 check gain.{before,after}.frag --pin gain=2 --pin gain=3
  has stderr 'also pinned'
  expect 2 check gain.{before,after}.frag --pin mode=4294967296
  has stderr 'does not fit'
}

test_ranges_bind_texels() {
  expect 0 check texel_range.{before,after}.frag --assume t=0..1
  expect 1 check texel_range.{before,after}.frag --assume t=-3..1
  expect 0 opt hdr.frag -p lower_precision --error-report --assume t=0..1000
  has stdout 'overflow'
}

test_an_audit_fails_on_assumptions_that_are_void() {
  expect 2 audit gain.before.frag --strict --assume x=0..1 --assume x=2..3
  has stdout 'contradicts'
  expect 2 audit gain.before.frag --strict --pin gian=2
  has stderr 'gian'
}

test_an_empty_value() {
  expect 2 fuzz --compiler ''
  has stderr 'empty'
}

test_hard_arithmetic_ends_within_the_limits() {
  local side step
  for side in 'x % y' '(x - x / y * y)'; do
    printf '#version 450\nlayout(binding = 0) buffer B { uint x, y; } b;\nvoid main() {\nuint x = b.x, y = b.y | 1u;\n'
    for ((step = 0; step < 120; ++step)); do echo "x = $side + x * x; y = (y + x) | 1u;"; done
    echo 'b.x = x; }'
  done | csplit --quiet --elide-empty-files --suffix-format=%d.comp - '/^#version/' '{*}'
  expect 0 check xx0.comp xx1.comp --timeout 120 --memory 256
}

test_constants_of_one_id_and_signed_sizes() {
  expect 0 opt shared_spec_id.comp --verify
  expect 0 audit signed_size.comp --round-trip --strict
}

run_tests tests/cli/assumed/*
