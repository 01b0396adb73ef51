#!/usr/bin/env bash
# `lockstep fuzz` on other people's compilers and drivers. The time limits are only bounds: runs stop at a finding.
set -uo pipefail
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh
lockstep=$PWD/app/cli/lockstep
old_campaign=$PWD/tests/formats/v1/campaign
faults=$PWD/corpus/faults
export TMPDIR=$TEST_TMPDIR LOCKSTEP_ENGINES=$TEST_TMPDIR/none
wrong='spirv-dis {in} | sed "s/OpISub /OpIAdd /" | spirv-as --target-env vulkan1.1 - -o {out}'

# A compiler with flags, of which --fold goes wrong once --prepare has run.
write_optimiser() {
  cat >optimiser <<'END'
#!/bin/bash
[[ $1 != --version ]] || exec echo "optimiser 4.2"
[[ " $* " != *" --unknown "* ]] || exit 1
edit=s/OpName.*//
[[ "$*" != *--prepare*--fold* ]] || edit='s/OpISub /OpIAdd /'
spirv-dis --raw-id "${@: -2:1}" | sed "$edit" | spirv-as --target-env "spv1.$(od -An -j5 -N1 -tu1 "${@: -2:1}" | tr -d ' ')" - -o "${@: -1}"
END
  chmod +x optimiser
}

test_flags_are_varied_and_reduced_and_the_report_stands_alone() {
  local finding=out/findings/compiler-wrong-result-fold-isub
  write_optimiser
  expect 1 fuzz --compiler "$PWD/optimiser {flags} {in} {out}" --flags '--prepare --idle --fold --other' --seed 1 --stop-at-first --time 400s --out out
  has $finding/case.* '^; flags: --prepare --fold$'
  has $finding/report.md '^optimiser 4.2$'
  has $finding/report.md '^\| Place \| Lane \| Before \| After \|$'
  has $finding/test.amber '^EXPECT after'
  sed "s|$PWD||" $finding/report.md >text
  lacks text '[Ll]ockstep'
  must spirv-val --target-env vulkan1.1 $finding/before.spv

  # shellcheck disable=SC2016
  sed -n '/^```sh/,/^```$/p' $finding/report.md | grep -v '^```\|^amber' >commands
  (cd $finding && rm before.spv && bash -e "$OLDPWD/commands" >/dev/null) || complain "the report's commands fail"
  expect 1 check $finding/before.spv $finding/after.spv
  eval "expect 1 $(sed -n 's/^  lockstep //p' $finding/report.txt)"
  expect 2 fuzz --replay $finding --compiler "$PWD/optimiser {flags} {in} {out}" --flags --idle
  has stderr "'--prepare', which is not among --flags"
}

test_bad_flags() {
  write_optimiser
  expect 2 fuzz --compiler './optimiser {flags} {in} {out}'
  has stderr 'must say which'
  expect 2 fuzz --compiler './optimiser {in} {out}' --flags --idle
  has stderr 'needs a --compiler with \{flags\}'
  expect 2 fuzz --compiler './optimiser {flags} {in} {out}' --flags '--idle --unknown'
  has stderr 'empty shader with --unknown'
  expect 2 fuzz --device --compiler './optimiser {in} {out}'
  LOCKSTEP_DEVICE=nothing expect 2 fuzz --device
  has stderr 'no device has'
}

# copier IN OUT crashes in one function on a module with OpISub, and in another on one with OpIMul.
build_copier() {
  cat >copier.c <<'END'
#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline)) void fold_subtraction(void) { *(volatile int*)0 = 0; }
__attribute__((noinline)) void fold_product(void) { abort(); }
int main(int argc, char** argv) {
  static unsigned words[1 << 16];
  FILE* in = argc > 2 ? fopen(argv[1], "rb") : NULL;
  if (!in) return 1;
  const size_t count = fread(words, 4, 1 << 16, in);
  for (size_t at = 5; at < count; at += words[at] >> 16) {
    if (CRASHES && (words[at] & 0xffff) == 130) fold_subtraction();
    if (CRASHES && (words[at] & 0xffff) == 132) fold_product();
  }
  return fwrite(words, 4, count, fopen(argv[2], "wb")) != count;
}
END
  must clang "$@" copier.c -o copier
}

test_crashes_are_grouped_by_their_place() {
  build_copier -DCRASHES=1
  "$lockstep" fuzz --compiler './copier {in} {out}' --seed 1 --time 1h --out out >log 2>&1 &
  must within 400 test -d out/findings/compiler-crash-fold_subtraction -a -d out/findings/compiler-crash-fold_product
  kill -INT $!
  wait $!
  must test "$(find out/findings -name report.md | wc -l)" = 2
  expect 1 fuzz --replay out/findings/compiler-crash-fold_product --compiler './copier {in} {out}'
  has stdout 'signal 6'
}

test_crashes_within_one_class_are_one_finding() {
  echo 'namespace { struct Folder { static void Subtract(); static void Multiply(); }; }' >folder.h
  build_copier -DCRASHES=1 -x c++ -include folder.h -D'fold_subtraction=Folder::Subtract' -D'fold_product=Folder::Multiply'
  mkdir -p out/inbox && echo 'lockstep campaign 1' >out/campaign
  for sign in - '*'; do
    printf '; program: 1\n; form: comp\n#version 460\nint x;\nvoid main() {\n  x = (x %s 3);\n}\n' "$sign" >"out/inbox/failure-$sign"
  done
  "$lockstep" fuzz --compiler './copier {in} {out}' --time 1h --out out >log 2>&1 &
  must within 400 test ! -e 'out/inbox/failure-*' -a ! -e out/inbox/failure--
  kill -INT $!
  wait $!
  must test "$(ls out/findings)" = compiler-crash-Folder
  expect 1 fuzz --replay out/findings/compiler-crash-Folder --compiler './copier {in} {out}'
  has stdout '^in Folder::'
}

edges() { sed -n 's/.*"edges": \([0-9]*\).*/\1/p' stdout; }

# It copies its input, so nothing new can be seen from outside.
test_a_compilers_own_coverage_counts() {
  local runtime
  runtime=$(find "$(dirname "$(command -v clang)")/.." -name afl-compiler-rt.o -print -quit)
  build_copier -DCRASHES=0
  expect 2 fuzz --compiler './copier {in} {out}' --time 3s --json
  must test "$(edges)" = 0
  for library in -fsanitize=undefined "-fno-sanitize-link-runtime $runtime"; do
    # shellcheck disable=SC2086
    build_copier -DCRASHES=0 -fsanitize-coverage=trace-pc-guard $library
    rm -rf out
    "$lockstep" fuzz --compiler './copier {in} {out}' --time 1h --out out >log 2>&1 &
    within 200 compgen -G 'out/corpus/*' >/dev/null || complain "nothing is kept with $library"
    kill -INT $!
    wait $!
  done
}

test_a_seed_is_tested_with_its_locals_shown() {
  fragment seeds/dead.frag '' 'int a = int(gl_FragCoord.x); a = a - 3;'
  glslang -V --quiet seeds/dead.frag -o seeds/dead.spv && rm seeds/dead.frag
  expect 0 fuzz --replay seeds/dead.spv --compiler "$wrong"
  "$lockstep" fuzz --compiler "$wrong" --corpus seeds --time 0.1s --out out >log 2>&1
  expect 1 fuzz --compiler "$wrong" --replay "$(grep -l 'OpVariable.*Output' out/corpus/* | head -1)"
}

test_a_module_is_reduced_as_it_is() {
  expect 0 gen --glsl --seed 5 -o big.spv
  expect 0 reduce big.spv --compiler 'spirv-dis {in} | grep -q OpIMul && kill -SEGV $$; cp {in} {out}' -o small.spvasm
  must test "$(grep -c OpIMul small.spvasm)" = 1
  must test "$(wc -l <small.spvasm)" -lt 45
}

test_a_campaign_remembers_its_subject() {
  expect 1 fuzz --compiler "$wrong" --seed 1 --stop-at-first --time 400s --out out
  cp out/findings/*/original out/inbox/failure-waiting
  expect 2 fuzz --mode passes --engine random --out out
  has stderr 'await triage'
  expect 1 fuzz --out out --time 1s --json
  has stdout '"mode": "compiler"'
  has stdout '"unconfirmed": 0'
  printf 'lockstep subject 2\n' >out/subject
  expect 2 fuzz --out out
  has stderr 'reads only'
}

test_an_old_campaign_gets_its_subject_and_its_failures_back() {
  cp -rL "$old_campaign" old && chmod -R u+w old
  mkdir old/unconfirmed
  cp old/findings/*/original old/unconfirmed/failure-lost
  expect 1 fuzz --out old --time 1s
  has stderr '^resuming with --compiler .*OpISub'
  has old/subject OpISub
  must test ! -e old/unconfirmed/failure-lost

  mkdir -p bare/inbox && cp old/campaign bare && cp old/findings/*isub/original bare/inbox/failure-1
  expect 2 fuzz --out bare
  has stderr 'give it with --compiler'
  expect 1 fuzz --out bare --compiler "$wrong" --stop-at-first --time 400s
}

test_a_campaign_that_compares_nothing_fails() {
  expect 2 fuzz --compiler 'cp {in} {out}' --time 0.5s
  has stderr 'compared nothing'
  # Were the compiler waited for, the test would run out of time. It is slow on any shader, so no hang is suspected yet.
  # shellcheck disable=SC2016
  expect 2 fuzz --compiler 'sleep 0.2; test $(wc -c <{in}) -lt 300 || sleep 9999; cp {in} {out}' --compiler-timeout 2h --time 1s
}

test_a_hang_is_a_finding() {
  # shellcheck disable=SC2016
  expect 1 fuzz --compiler 'test $(wc -c <{in}) -lt 300 || sleep 9999; cp {in} {out}' --compiler-timeout 1s --time 12s
  has stdout '^compiler-hang: '
}

test_the_faults_of_other_projects_are_still_found() {
  local file flags cause
  while IFS=$'\t' read -r file flags cause; do
    if [[ $flags == device ]]; then
      expect 1 fuzz --replay "$faults/$file" --device
    else
      expect 1 fuzz --replay "$faults/$file" --compiler "spirv-opt $flags {in} -o {out}"
    fi
    has stdout ": (compiler|device): $cause$"
  done < <(tail -n +2 "$faults/EXPECTED.tsv")
}

test_a_lost_update_is_one_finding_whatever_it_computes() {
  mkdir seeds && cp "$faults/ssa_rewrite_loses_a_store.comp" seeds/sum.comp
  sed 's/sum += 1/sum -= 1/' seeds/sum.comp >seeds/difference.comp
  local seed
  for seed in seeds/*; do
    expect 1 fuzz --compiler 'spirv-opt --ssa-rewrite {in} -o {out}' --corpus "$seed" --seed 1 --stop-at-first --time 400s
    has stdout '^compiler-wrong-result-ssa-rewrite: '
  done
}

test_a_driver_is_fuzzed() {
  fragment right.frag 'layout(location = 0) out int o;' 'o = int(gl_FragCoord.x) * 3;'
  expect 0 fuzz --replay right.frag --device
  expect 1 fuzz --device --corpus "$faults/lavapipe_wrapping_counter.comp" --seed 1 --stop-at-first --time 600s --out out
  has stdout ' shaders were run on llvmpipe'
  cat out/findings/*/report.md >text
  has text '^llvmpipe Mesa'
  has text '^amber '
}

run_tests "$@"
