#!/usr/bin/env bash
# The unpacked release does its jobs with a bare environment, and loads nothing from the toolchain.
set -u
release="$TEST_TMPDIR/un packed"
mkdir "$release"
tar -xzf tools/release/lockstep-linux-x86_64.tar.gz -C "$release" --strip-components=1
lockstep=bare
environment=()
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh

bare() { env -i "${environment[@]}" "$release/bin/lockstep" "$@"; }

test_contents() {
  expect 0 --version
  has "$release/LICENSE" 'MIT License'
  must test -n "$(ls "$release/notices/libz3")"
  ldd "$release/bin/lockstep" "$release"/bin/engines/* | grep '=>' | grep -vF "=> $release/" >outside
  lacks outside '=> (not found|/[^lu])'
  lacks outside 'libz3|SPIRV|glslang|stdc'
}

test_proving() {
  expect 0 check clamp.ssa folded.ssa
  expect 1 check clamp.ssa unclamped.ssa
  expect 0 opt tint.frag --verify -o tint.spv
  expect 0 prove 'ineg(ineg(a)) => a'
  expect 0 audit . --strict
}

test_fuzzing() {
  expect 0 fuzz --engine libfuzzer --pass dce --time 3s --out campaign --json
  has stdout '"runs": [1-9]'
}

test_fuzzing_with_afl() {
  mkdir path && ln -s "$AFL_FUZZ" path/afl-fuzz
  environment=(PATH="$PWD/path:/usr/bin:/bin")
  expect 0 fuzz --engine afl --pass dce --time 3s --json
  has stdout '"runs": [1-9]'
}

test_reducing() {
  expect 0 reduce branch.ssa --test 'grep -q fsat {in}' -o small.ssa
  has small.ssa fsat
  lacks small.ssa fmul
}

run_tests tests/cli/data/*
