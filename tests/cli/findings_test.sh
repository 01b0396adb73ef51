#!/usr/bin/env bash
# What a person does with a wrong shader or an `unknown`: find it, place it, shrink it, keep it.
# shellcheck disable=SC2016,SC2119,SC2317,SC2329
set -u
lockstep=$PWD/app/cli/lockstep
export XDG_CACHE_HOME=$TEST_TMPDIR/cache
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh

# kernel FILE BODY [DECLARATIONS]: the body is line 6.
kernel() {
  printf '#version 450\n%s\n%s\n%s\nvoid main() { uint id = gl_LocalInvocationIndex;\n%s\n}\n' \
    "${3:-layout(local_size_x = 256) in; shared uint cells[256];}" \
    'layout(binding = 0) readonly restrict buffer In { uint a, b, c; float x, y; };' \
    'layout(binding = 1) restrict buffer Out { uint r[]; };' "$2" >"$1"
}

test_a_difference_between_subgroups_is_replayed() {
  kernel before.comp 'cells[id] = a + id; barrier(); r[id] = cells[255u - id];'
  kernel after.comp 'cells[id] = a + id; barrier(); r[id] = cells[254u - min(id, 254u)];'
  expect 1 check before.comp after.comp --save-inputs found.inputs --timeout 120
  has found.inputs '^workgroup$'
  expect 0 run after.comp --inputs found.inputs
}

test_races_and_divergent_barriers() {
  kernel race.comp 'cells[id] = id; r[id] = cells[255u - id];'
  expect 1 run race.comp --workgroup
  has stdout 'races with lane'
  kernel split.comp 'if (id < 128u) barrier(); r[id] = 1u;'
  expect 1 run split.comp --workgroup
  has stdout 'divergent barrier'
}

test_a_hash_that_both_compute_excuses_nothing() {
  kernel before.comp 'if (fract(sin(x * 12.9898) * 43758.5) < 0.5) r[id] = uint(y + 1.0);'
  kernel after.comp 'if (fract(sin(x * 12.9898) * 43758.5) < 0.5) r[id] = uint(y + 2.0);'
  expect 1 check before.comp after.comp --timeout 120
}

test_the_search_passes_guards_on_computed_values() {
  kernel before.comp 'r[id] = a; if (a + b == 77777u) { if (c - a == 4242u) r[id] = 1u; }'
  kernel after.comp 'r[id] = a; if (a + b == 77777u) { if (c - a == 4242u) r[id] = 2u; }'
  expect 1 check before.comp after.comp --timeout 120
}

test_a_stuck_counter_never_ends_though_its_sum_grows() {
  kernel stuck.comp 'uint s = 0u; for (uint i = 0u; i < 9u; i += a) s += 3u; r[id] = s;'
  expect 1 run stuck.comp
  has stdout 'never ends'
  kernel slow.comp 'uint s = 0u; for (uint i = 0u; i < 9u && s < 3000u; i += a) s += 3u; r[id] = s;'
  expect 0 run slow.comp
}

test_an_unknown_says_where() {
  kernel before.comp 'r[id] = a + floatBitsToUint(tan(x));'
  kernel after.comp 'r[id] = a + floatBitsToUint(sin(x) / cos(x + 0.0) * (sin(x) * sin(x) + cos(x) * cos(x)));'
  expect 3 check before.comp after.comp --timeout 120 --html report.html
  has stdout '^  where: the contents of .* line 6'
  has stdout 'before: .*before.comp:6'
  has stdout 'they differ as written'
  has stdout 'try --float=exact'
  expect 3 check before.comp after.comp --timeout 120 --json
  has stdout '"differs_as_written": true'
}

test_a_pair_is_reduced() {
  kernel before.comp 'r[2u * id] = (a * b) ^ (c >> 3u); r[2u * id + 1u] = a - b;'
  kernel after.comp 'r[2u * id] = (a * b) ^ (c >> 3u); r[2u * id + 1u] = a + b;'
  expect 0 reduce before.comp after.comp -o b.ssa --output-after a.ssa
  lacks b.ssa 'ixor'
  lacks a.ssa 'ixor'
  expect 1 check b.ssa a.ssa --timeout 120
}

test_constants_that_size_arrays_are_specialised() {
  local sizes='layout(local_size_x_id = 0) in; layout(constant_id = 0) const uint N = 32u; shared uint cells[N];'
  kernel before.comp 'cells[id] = a + id; barrier(); r[id] = cells[N - 1u - id];' "$sizes"
  kernel after.comp 'cells[id] = a + id; barrier(); r[id] = cells[(N - 1u - id) % 16u];' "$sizes"
  expect 1 check before.comp after.comp --timeout 120
  has stdout 'assuming specialisation constant 0, which has two defaults, is given a value, such as 32'
  expect 0 check before.comp after.comp --pin N=16 --timeout 120
  expect 0 audit before.comp --compiler 'spirv-opt -O {in} -o {out}' --pin N=8 --strict --timeout 120
}

test_the_guilty_step_of_any_compiler_is_kept() {
  cat >compiler <<'END'
#!/usr/bin/env bash
[[ " $* " == *" --two "* ]] && edit=s/OpISub/OpIAdd/ || edit=
spirv-dis "$1" | sed "$edit" | spirv-as --target-env vulkan1.1 -o "$2" -
END
  chmod +x compiler && mkdir shaders
  kernel shaders/first.comp 'r[id] = a - b;'
  kernel shaders/second.comp 'r[id] = c - a;'
  expect 1 audit shaders --compiler './compiler {in} {out} --one --two --three' --keep kept --timeout 120
  has stdout 'first guilty: --two'
  has stdout '2 shaders have this cause'
  expect 1 check kept/*_first.comp/before.spv kept/*_first.comp/after.spv --timeout 120
}

# scaled NAME PRODUCT: a fragment shader that multiplies its input by these constants.
scaled() {
  printf '#version 450\nlayout(location = 0) in float x;\nlayout(location = 0) out float r;\nvoid main() { r = x * %s; }\n' "$2" >"$1.frag"
  glslangValidator --quiet -V "$1.frag" -o "$1.spv"
}

test_a_compiler_is_proved_step_by_step() {
  scaled whole '1.1 * 1.3 * 1.7 * 1.9 * 2.3 * 2.9 * 3.1 * 3.7'
  scaled half '4.61889982 * 2.3 * 2.9 * 3.1 * 3.7'
  scaled folded '353.368469'
  scaled wrong '2.0'
  expect 3 check whole.spv folded.spv --timeout 120
  # shellcheck disable=SC2016
  printf '#!/usr/bin/env bash\nlast=${*: -1}\n(($# > 2)) && cp "%s/${last#--}.spv" "$2" || cp "$1" "$2"\n' "$PWD" >compiler
  chmod +x compiler
  expect 0 audit whole.spv --compiler './compiler {in} {out} --half --folded' --strict --timeout 120 --json
  has stdout 'in 2 steps'
  expect 3 audit whole.spv --compiler './compiler {in} {out} --half --wrong --folded' --strict --timeout 120 --json
  has stdout 'step by step, it is proved up to --wrong'
}

test_a_robustness_pass_must_leave_nothing_undefined() {
  printf '#version 450\nlayout(binding = 0) buffer B { int i; float r, a[4], rest[]; };\nvoid main() { r = a[i] * rest[i]; }\n' >in.comp
  expect 0 check in.comp in.comp
  expect 1 check in.comp in.comp --require-defined --json
  has stdout '"kind": "undefined"'
  glslangValidator --quiet -V --target-env vulkan1.1 in.comp -o in.spv
  spirv-opt --graphics-robust-access in.spv -o out.spv
  expect 0 check in.spv out.spv --require-defined --timeout 120
  has stdout 'no run-time array is empty'
  expect 0 audit in.spv --compiler 'spirv-opt --graphics-robust-access {in} -o {out}' --require-defined --strict --timeout 120
  expect 1 audit in.spv --compiler 'spirv-opt -O {in} -o {out}' --require-defined --timeout 120
}

test_the_limits_bind_the_reading_of_a_shader() {
  {
    printf '#version 450\nlayout(binding = 0) buffer B { uint r; };\n#define M0 r = r * r + 1u;\n'
    for level in 1 2 3 4 5 6 7 8 9; do echo "#define M$level M$((level - 1)) M$((level - 1)) M$((level - 1)) M$((level - 1)) M$((level - 1))"; done
    echo 'void main() { M9 }'
  } >huge.comp
  expect 3 check huge.comp huge.comp --memory 64 --timeout 120 --json --junit junit.xml
  has stdout '"reason": "ran out of memory \(64 MB\)"'
  has junit.xml 'ran out of memory'
  expect 3 check huge.comp huge.comp --timeout 200ms
  has stdout '^unknown: ran out of time'
  expect 3 audit huge.comp --memory 64 --timeout 120 --strict
  has stdout 'ran out of memory'
}

run_tests
