#!/usr/bin/env bash
# `run --device` and `check --device`, on lavapipe.
set -u
lockstep=$PWD/app/cli/lockstep
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh

# shader FILE STATEMENT...: a compute shader that stores %r, given the uniform %k and the per-lane %a.
shader() {
  local file=$1
  shift
  {
    printf '%s\n' 'lockstep 1' 'push @p: { k: i32 }' 'input @a: i32' 'input @id: u32x3 builtin=GlobalInvocationId'
    printf '%s\n' 'buffer @out: { r: [i32] }' 'fn main() {' '%k = load @p.k' '%a = load @a' '%id = load @id.x' "$@"
    printf '%s\n' 'store @out.r[%id], %r' '}'
  } >"$file"
}

test_run_honours_inputs_and_active_lanes() {
  shader sum.ssa '%s = reduce iadd %a' '%r = imul %s, %k'
  printf '%s\n' 'lockstep-inputs 1' 'subgroup_size 16' 'active 1,9,15' 'p.k = 10' 'a = 1' 'a @ 9 = 5' >sum.inputs
  expect 0 run sum.ssa --inputs sum.inputs --device
  has stdout '^out.r\[9\] = 70$'
  lacks stdout 'out.r\[0\]'
  has stdout 'ran on llvmpipe.*3 of 3 results'
  expect 0 run sum.ssa --inputs sum.inputs --device --json
  has stdout '"compared": 3'
}

test_run_says_what_a_device_cannot_do() {
  shader plain.ssa '%r = mov %a'
  expect 3 run plain.ssa --device --subgroup-size 64
  has stderr 'a subgroup of 64 lanes on llvmpipe.*offers is 16'
  VK_DRIVER_FILES=$PWD/none.json expect 3 run plain.ssa --device
  has stderr 'no Vulkan driver'
  LOCKSTEP_DEVICE=abacus expect 3 run plain.ssa --device
  has stderr "'abacus' in its name; there is: llvmpipe"
  printf '%s\n' 'lockstep 1' 'shader fragment' 'fn main() {' '}' >pixel.ssa
  expect 3 run pixel.ssa --device
  has stderr 'only a compute shader'
}

test_a_shader_that_hangs_never_reaches_the_device() {
  shader hang.ssa 'loop {' '%c = ieq %k, 1' 'if %c {' 'break' '}' '}' '%r = mov %a'
  expect 1 run hang.ssa --device
  has stdout 'never ends'
  has stdout 'not run on the device'
}

test_check_confirms_a_counterexample() {
  shader before.ssa '%r = reduce iadd %k'
  shader by_size.ssa '%n = subgroup_size' '%r = imul %n, %k'
  expect 1 check before.ssa by_size.ssa --device
  has stdout '^confirmed on llvmpipe'
  expect 1 check before.ssa by_size.ssa --device --json
  has stdout '"confirmed": true'
}

test_check_keeps_its_verdict_without_a_device() {
  shader before.ssa '%r = reduce iadd %k'
  shader low_word.ssa '%m: i32 = ballot true' '%n = bit_count %m' '%r = imul %n, %k'
  expect 1 check before.ssa low_word.ssa --device
  has stdout 'not tried on a device.*a subgroup of 64 lanes'
}

test_fuzzing_mutants_says_whether_a_driver_took_part() {
  local campaign=(fuzz --mode mutants --engine random --time 1s --seed 1)
  expect 0 "${campaign[@]}" --out with
  has stdout '^[0-9]+ proved pairs were also run on llvmpipe'
  lacks stderr 'skipped'
  VK_DRIVER_FILES=$PWD/none.json expect 0 "${campaign[@]}" --out without --junit report.xml
  has stderr "^warning: the driver's oracle is skipped.*no Vulkan driver"
  has stdout "^the driver's oracle is skipped.*no Vulkan driver"
  has report.xml '<skipped'
  VK_DRIVER_FILES=$PWD/none.json expect 0 "${campaign[@]}" --out without --json
  has stdout '"device": null'
  printf '%s\n' '; mode: mutants' 'lockstep 1' 'fn main() {' '}' >case.ssa
  VK_DRIVER_FILES=$PWD/none.json expect 0 fuzz --replay case.ssa
  has stderr "^warning: the driver's oracle is skipped"
}

run_tests "$@"
