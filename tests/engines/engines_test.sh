#!/usr/bin/env bash
# Both engines get coverage, the custom mutator and AddressSanitizer from one fuzz target.
set -euxo pipefail
here=$PWD/tests/engines
cd "$TEST_TMPDIR"
mkdir seeds
printf z >seeds/z

if "$here/maze_libfuzzer" -seed=1 -runs=1000000 2>log; then exit 1; fi
grep heap-buffer-overflow log

AFL_CUSTOM_MUTATOR_LIBRARY=$here/maze_mutator.so AFL_CUSTOM_MUTATOR_ONLY=1 AFL_BENCH_UNTIL_CRASH=1 AFL_DISABLE_TRIM=1 \
  AFL_NO_UI=1 AFL_NO_AFFINITY=1 AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 \
  afl-fuzz -s 1 -E 1000000 -t 10000 -i seeds -o out -- "$here/maze_afl"
grep '^target_mode.*persistent' out/default/fuzzer_stats
if "$here/maze_afl" out/default/crashes/id:000000* 2>log; then exit 1; fi
grep heap-buffer-overflow log
