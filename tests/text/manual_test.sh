#!/usr/bin/env bash
# The references are what their tables give.
set -euo pipefail
for pair in tests/text:opcode_reference=docs/opcodes.md tests/spirv:grammar_reference=docs/grammar.md; do
  target=${pair%=*}
  "${target/://}" | diff "${pair#*=}" - || {
    echo "run: ./bazelw run //$target > ${pair#*=}"
    exit 1
  }
done
