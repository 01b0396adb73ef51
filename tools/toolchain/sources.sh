# shellcheck shell=bash disable=SC2034,SC2154
# What the formatter, the linter and the editor's database need to know about source files. Source env.sh first.

# Changes to the checkout's root, and sorts the files below the given paths into the arrays cpp, units (the .cc
# files), bazel, shell, python and workflows.
classify_sources() {
  local paths file
  paths=$(realpath -e --relative-to="$lockstep_root" -- "$@") || exit 2
  mapfile -t paths <<<"$paths"
  cd "$lockstep_root" || exit 2
  cpp=() units=() bazel=() shell=() python=() workflows=()
  while IFS= read -r -d '' file; do
    file=${file#./}
    case $file in
      *.cc) cpp+=("$file") units+=("$file") ;;
      *.h) cpp+=("$file") ;;
      *BUILD | *WORKSPACE | *.bzl | *.bazel) bazel+=("$file") ;;
      *.py) python+=("$file") ;;
      .github/workflows/*.yml) workflows+=("$file") ;;
      *.sh) shell+=("$file") ;;
      *) [[ ! -x $file || $(head -c 19 "$file") != '#!/usr/bin/env bash' ]] || shell+=("$file") ;;
    esac
  done < <(find "${paths[@]}" -name .git -prune -o -type f -print0 | sort -z)
}

# Sets the array `flags` to the list of that name in tools/bazel/flags.bzl, for each name given.
read_flags() {
  local name
  flags=()
  for name; do
    mapfile -t -O ${#flags[@]} flags < <(awk "/^$name = /,/]\$/" tools/bazel/flags.bzl | grep -o '"-[^"]*"' | tr -d '"')
  done
}
