#!/usr/bin/env bash
# The body of the test macros in defs.bzl and tool_tests.bzl, which set its variables. Its arguments are more options for the tool.
set -euo pipefail

# This shard's part of the files.
files=() index=0
while IFS= read -r file; do
  [[ -n $file ]] || continue
  ((index++ % ${TEST_TOTAL_SHARDS:-1} != ${TEST_SHARD_INDEX:-0})) || files+=("$file")
done <"$LIST"
[[ -z ${TEST_SHARD_STATUS_FILE:-} ]] || touch "$TEST_SHARD_STATUS_FILE"

if [[ $ACTION != fuzz ]]; then
  ((index > 0)) || {
    echo "this test has no files" >&2
    exit 1
  }
  ((${#files[@]} > 0)) || exit 0
fi

outputs=${TEST_UNDECLARED_OUTPUTS_DIR:-$TEST_TMPDIR}
reports=(--junit "${XML_OUTPUT_FILE:-$outputs/test.xml}" --html "$outputs/report.html")

case $ACTION in
  rules)
    exec "$TOOL" prove "${reports[@]}" "$@" "${files[@]}"
    ;;
  corpus)
    status=0
    for file in "${files[@]}"; do
      echo "$file"
      "$TOOL" opt "$file" -p "$PASS" --verify -o "$TEST_TMPDIR/result.ssa" "$@" || status=1
    done
    exit $status
    ;;
  audit)
    exec "$TOOL" audit "${files[@]}" ${COMPILER:+--compiler "$COMPILER"} ${STRICT:+--strict} \
      ${KNOWN:+--known "$KNOWN"} "${reports[@]}" "$@"
    ;;
  fuzz)
    export LOCKSTEP_ENGINES=$TEST_TMPDIR/engines
    mkdir -p "$LOCKSTEP_ENGINES"
    for program in $ENGINES; do ln -sf "$PWD/$program" "$LOCKSTEP_ENGINES"; done
    status=0
    "$TOOL" fuzz --engine "$ENGINE" --pass "$PASS" --time "$TIME" --seed $((${TEST_RANDOM_SEED:-1} + ${TEST_SHARD_INDEX:-0})) \
      --stop-at-first --out "$TEST_TMPDIR/campaign" "${files[@]/#/--corpus=}" "${reports[@]}" "$@" || status=$?
    [[ ! -d $TEST_TMPDIR/campaign/findings ]] || cp -r "$TEST_TMPDIR/campaign/findings" "$outputs"
    exit $status
    ;;
esac
