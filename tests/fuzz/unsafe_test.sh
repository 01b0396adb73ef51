#!/usr/bin/env bash
# The fuzzer of passes spares the harness ASan's allocator, but not a pass, nor the IR while a pass runs.
set -uo pipefail
printf 'lockstep 1\ninput @x: f32\nfn main() {}\n' >"$TEST_TMPDIR/case.ssa"
status=0
while read -r pass report; do
  output=$(LOCKSTEP_FUZZ_PASS=$pass ASAN_OPTIONS=symbolize=0 tests/fuzz/unsafe_libfuzzer "$TEST_TMPDIR/case.ssa" 2>&1)
  [[ $output == *"$report"* ]] && continue
  echo "$pass: no '$report' in: $output"
  status=1
done <<END
reads_freed_variable AddressSanitizer: heap-use-after-free
copies_too_much AddressSanitizer: heap-buffer-overflow
walks_freed_function AddressSanitizer: heap-use-after-free
dce Executed
END
exit $status
