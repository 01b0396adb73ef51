#!/usr/bin/env bash
# The installer on systems that it does not support, the fuzzing image's base, and the release's notes.
# shellcheck disable=SC2016,SC2119,SC2317,SC2329
set -u
top=$PWD
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh

# fake NAME BODY: a program that the installer finds first.
fake() { mkdir -p bin && rm -f "bin/$1" && printf '#!/bin/sh\n%s\n' "$2" >"bin/$1" && chmod +x "bin/$1"; }
install_here() { PATH=$PWD/bin HOME=$PWD LOCKSTEP_PREFIX=$PWD/prefix "$top/tools/toolchain/install"; }

# A Debian 12 on which conda only notes that it was asked for the download.
debian() {
  local program
  lockstep=install_here
  rm -rf bin downloaded && mkdir bin
  for program in bash cat dirname flock head id ls mkdir sort touch; do ln -s "$(command -v $program)" bin; done
  for program in apt-get apt-cache dpkg; do fake $program true; done
  fake uname 'echo Linux x86_64'
  fake getconf 'echo glibc 2.36'
  fake micromamba 'touch downloaded; exit 1'
}

refused() {
  expect 2
  has stderr "$1"
  must test ! -e downloaded
}

test_an_unsupported_system_is_told_before_the_download() {
  debian && expect 2 && must test -e downloaded
  debian && fake uname 'echo Linux aarch64' && refused 'this is Linux aarch64'
  debian && fake getconf 'echo glibc 2.31' && refused 'needs glibc 2.34 .* has glibc 2.31'
  debian && fake getconf 'echo glibc 2.4' && refused 'has glibc 2.4'
  debian && fake getconf 'exit 1' && refused 'another C library'
  debian && rm bin/apt-get && refused 'no apt-get here'
  debian && fake apt-cache 'case "$*" in *bazel-skylib) exit 100 ;; esac' && refused 'no package bazel-skylib'
  debian && rm bin/micromamba && refused 'none of micromamba'
}

test_the_fuzzing_image_can_hold_the_toolchain() {
  local base workflow
  declare -A glibc=(["ubuntu-20-04"]=31 ["ubuntu-24-04"]=39)
  lockstep='sed'
  expect 0 -n 's/^base_os_version: //p' "$top/.clusterfuzzlite/project.yaml"
  base=$(<stdout)
  has "$top/.clusterfuzzlite/Dockerfile" "^FROM .*/base-builder:$base$"
  expect 0 -n 's/^sysroot_linux-64=2\.\([0-9]*\)=.*/\1/p' "$top/tools/toolchain/conda.lock.txt"
  must test "${glibc[$base]}" -ge "$(<stdout)"
  for workflow in "$top"/.github/workflows/fuzz_*; do
    expect 0 -n '/uses:/{p;q}' "$workflow"
    has stdout actions/checkout
  done
}

test_a_release_has_its_notes_and_its_tag() {
  lockstep=$top/tools/release/notes
  expect 0 "v$("$top/app/cli/lockstep" --version | cut -d' ' -f2)"
  has stdout '^- '
  lacks stdout '^## |The first release'
  expect 2 v0.1.0
}

run_tests
