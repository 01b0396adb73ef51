#!/usr/bin/env bash
# The opcode reference is what the table gives.
set -euo pipefail
tests/text/opcode_reference | diff docs/opcodes.md - || {
  echo "run: ./bazelw run //tests/text:opcode_reference > docs/opcodes.md"
  exit 1
}
