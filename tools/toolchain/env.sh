# shellcheck shell=bash
# Where the checkout and its toolchain are. Sourced by every script; starts no process once the toolchain is there.

lockstep_root=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd -P)
lockstep_cache=${XDG_CACHE_HOME:-${HOME:?set HOME or XDG_CACHE_HOME}/.cache}/lockstep
export LOCKSTEP_PREFIX=${LOCKSTEP_PREFIX:-$lockstep_cache/toolchain}
[[ $LOCKSTEP_PREFIX == /* ]] || LOCKSTEP_PREFIX=$PWD/$LOCKSTEP_PREFIX

# Succeeds if the packages of list $1 were installed completely: each step copies its list into the prefix last.
is_installed() {
  local stamp=$LOCKSTEP_PREFIX/share/lockstep/$1
  [[ -f $stamp && $(<"$stamp") == "$(<"$lockstep_root/tools/toolchain/$1")" ]]
}

# Installs whatever is missing and puts the toolchain first on PATH.
use_toolchain() {
  if ! is_installed conda.lock.txt || ! is_installed debian.txt || ! is_installed python.lock.txt ||
    ! is_installed extras.txt; then
    "$lockstep_root/tools/toolchain/install" >&2 || exit 2
  fi
  export PATH=$LOCKSTEP_PREFIX/bin:$PATH
}

# The same, and what only the linters and the tests of other people's builds need, which is in $ci_tools.
use_ci_tools() {
  use_toolchain
  is_installed ci.lock.txt || "$lockstep_root/tools/toolchain/install" --ci >&2 || exit 2
  # shellcheck disable=SC2034
  ci_tools=$LOCKSTEP_PREFIX/ci
}
