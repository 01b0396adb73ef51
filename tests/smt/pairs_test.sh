#!/usr/bin/env bash
# Checks the pairs that TABLE lists and whose names start with PREFIX: pairs_test.sh LOCKSTEP TABLE [PREFIX]
set -u
lockstep=$1
table=$2
folder=$(dirname "$table")
checked=0
failed=0

while IFS=$'\t' read -r name expected flags _; do
  [[ $name == "${3:-}"* ]] || continue
  [[ $flags == *--timeout* ]] || flags+=" --timeout 120"
  read -ra options <<<"$flags"
  output=$("$lockstep" check "$folder/$name".before.* "$folder/$name".after.* "${options[@]}" 2>&1)
  status=$?
  # "refuted KIND" also pins the kind, and "proved vacuously" that.
  read -r expected detail <<<"$expected"
  [[ ${output%%$'\n'*} == *"$detail"* ]] || status=mismatch
  case "$expected:${output%%:*}:$status" in
    proved:proved:0 | refuted:refuted:1 | bounded:bounded:3 | unknown:unknown:3 | unsupported:unsupported:3) ;;
    *)
      printf '%s should be %s, but:\n%s\n\n' "$name" "$expected $detail" "$output"
      failed=$((failed + 1))
      ;;
  esac
  checked=$((checked + 1))
done < <(tail -n +2 "$table")

echo "$checked pairs, $failed wrong"
((checked > 0 && failed == 0))
