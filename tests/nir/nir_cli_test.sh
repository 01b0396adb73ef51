#!/usr/bin/env bash
# Mesa's logs and single prints as a person uses them. The logs are of Mesa 24.3; lavapipe gives today's text.
# shellcheck disable=SC2119,SC2317,SC2329
set -uo pipefail
lockstep=$PWD/app/cli/lockstep
logs=$PWD/corpus/nir
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh
export XDG_CACHE_HOME=$TEST_TMPDIR/cache

# audit CODE LOG FLAG...
audit() { expect "$1" audit --nir-log "$2" --timeout 120 "${@:3}"; }

test_a_wrong_pass_is_named_with_its_own_lines() {
  audit 1 "$logs/fsat_phi_cache.log" --html report.html --junit report.xml
  has stdout '^  at or before: brw_nir_opt_fsat$'
  has stdout 'after .*fsat_phi_cache.log:1335 +32 +%44 = fsat %12'
  has stdout '^  nir_opt_dce +2 +- '
  has stdout '^11 steps: 10 proved, 1 refuted'
  has stdout '^some verdicts assume: the text has no offsets'
  has report.html '<mark> *32 +%44 = fsat %12</mark>'
  has report.xml 'tests="11" failures="1"'
  audit 1 "$logs/clustered_sum.log" --json
  has stdout '"culprit": "nir_opt_uniform_subgroup"'
  has stdout '"skipped": 1'
}

test_a_drivers_lowerings_are_skipped_and_the_rest_proved() {
  audit 0 "$logs/radv_sum.log" --strict
  has stdout '^  radv_nir_apply_pipeline_layout +- +- +1 '
  has stdout '^  nir_lower_system_values +1 '
  audit 0 "$logs/radv_sum.log" --match '*/nir_opt_dce' -j 1
  has stdout '^([0-9]+) steps: \1 proved, 0 refuted \(\1 changed, \1 from the cache'
  audit 3 "$logs/radv_sum.log" --match '*apply_pipeline_layout'
}

test_what_linking_changed_is_not_refuted() {
  audit 0 "$logs/radv_flip.log"
  has stdout 'the prints differ, but linking'
  has stdout '^  nir_lower_io +[1-9] '
  audit 3 "$logs/radv_flip.log" --strict
}

test_a_log_may_be_piped_joined_or_saved_by_windows() {
  audit 1 - < <(cat "$logs/radv_sum.log" "$logs/fsat_phi_cache.log" "$logs/radv_sum.log")
  has stdout '^refuted: <stdin>:'
  has stdout '%44 = fsat %12'
  has stdout ' proved, 1 refuted, '
  sed 's/$/\r/' "$logs/fsat_phi_cache.log" | iconv -t UTF-16 >wide.log
  audit 1 wide.log
  has stdout 'wide.log:1335 '
  has stdout '^11 steps: 10 proved, 1 refuted'
}

test_a_finding_may_be_known_or_kept() {
  printf 'lockstep known-findings 1\nrefuted brw_nir_opt_fsat *\n' >known
  audit 0 "$logs/fsat_phi_cache.log" --known known --keep kept
  has stdout '1 known finding'
  expect 1 check kept/*/before.nir kept/*/after.nir --save-inputs found.inputs
  has stdout 'after.nir:[0-9]+ +32 +%44 = fsat'
  expect 0 run kept/*/after.nir --inputs found.inputs
  has stdout 'dst.raw'
  expect 0 opt kept/*/before.nir -p opt_fsat --verify -o own.ssa
  expect 0 check kept/*/before.nir own.ssa
  expect 0 audit kept --strict
  expect 0 reduce kept/*/before.nir kept/*/after.nir
  has stdout 'fsat'
}

# through KIND HEADER: a print that hands each lane's number through that kind of memory to a buffer.
through() {
  cat >"$1.nir" <<END
shader: MESA_SHADER_COMPUTE
workgroup_size: 8, 1, 1
${2:-}
decl_function main (0 params)
impl main {
32 %0 = load_const (0x00000000)
32 %1 = load_const (0x00000004)
32 %2 = @load_subgroup_invocation
32 %3 = imul %2, %1
@store_$1 (%2, %3) (base=0, wrmask=x, align_mul=4, align_offset=0)
32 %4 = @load_$1 (%3) (base=0, align_mul=4, align_offset=0)
32x2 %5 = @vulkan_resource_index (%0) (desc_set=0, binding=0, desc_type=SSBO)
32x2 %6 = deref_cast (Out *)%5 (ssbo Out)  (ptr_stride=0, align_mul=0, align_offset=0)
32x2 %7 = deref_struct &%6->data (ssbo uint[])
32x2 %8 = deref_array &(*%7)[%2] (ssbo uint)
@store_deref (%8, %4) (wrmask=x, access=none)
}
END
}

test_a_print_is_exported_or_refused_by_name() {
  through scratch 'scratch: 32'
  expect 0 opt scratch.nir -o scratch.spv
  expect 0 audit scratch.nir --round-trip --strict
  expect 0 run scratch.nir --device
  has stdout 'Out.data\[7\] = 7'
  through shared
  expect 3 opt shared.nir -o shared.spv
  has stderr "addressed by byte offsets \('shared'\)"
  sed 's/@load_scratch.*/@load_scalar_arg_amd (base=1)/' scratch.nir >vendor.nir
  expect 3 run vendor.nir --device
  has stderr 'unsupported: .*load_scalar_arg_amd'
}

test_memory_without_a_size_never_reaches_a_driver() {
  for memory in shared scratch; do
    through $memory
    expect 0 run $memory.nir
    expect 3 run $memory.nir --device
    has stderr "unsupported: the variable '$memory' of over"
  done
}

test_a_log_without_steps_is_bad_input() {
  echo 'the test passed' >empty.log
  audit 2 empty.log
  has stderr 'has no NIR.*NIR_DEBUG=print'
  audit 2 missing.log
  has stderr 'missing.log: cannot read'
  head -n 1250 "$logs/fsat_phi_cache.log" | head -n -3 >cut.log
  audit 2 cut.log
  has stdout '^unreadable: cut.log:[0-9]+: '
  audit 2 "$logs/radv_sum.log" "$logs"
  cp "$logs/radv_sum.log" whole.nir
  expect 2 opt whole.nir
}

test_the_text_of_today() {
  LP_DEBUG=cs MESA_SHADER_CACHE_DISABLE=true expect 0 run "$logs/clustered_sum.comp" --device
  sed -n '/^shader: /,/^}/p' stderr >today.nir
  has today.nir '\(entrypoint\)'
  expect 0 check today.nir today.nir
  sed 's/reduction_op=iadd/reduction_op=ixor/' today.nir >wrong.nir
  expect 1 check today.nir wrong.nir --timeout 120
}

run_tests
