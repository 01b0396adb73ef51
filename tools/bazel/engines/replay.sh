#!/usr/bin/env bash
# replay.sh TARGET FILE...: runs a libFuzzer program once on each file.
set -euo pipefail
(($# > 1)) || {
  echo "the corpus is empty" >&2
  exit 1
}
exec "$1" -artifact_prefix="${TEST_UNDECLARED_OUTPUTS_DIR:-.}/" "${@:2}"
