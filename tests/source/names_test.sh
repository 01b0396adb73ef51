#!/bin/bash
# What has no location or binding is matched by its name.

# shellcheck source=tests/source/sources.sh
source tests/source/sources.sh

version='#version 310 es'

# shader FILE DECLARATIONS EXPRESSION
shader() {
  write "$1" "$version" 'precision highp float;' "$2" 'out vec4 colour;' "void main() { colour = vec4($3); }"
}

# named A B C EXPRESSION: A declares `a`, and so on. Their order and number do not matter, but which is used does.
named() {
  shader before.frag "$1 $2" "$4"
  shader reordered.frag "$2 $1" "$4"
  shader swapped.frag "$2 $1" "$(sed 's/\ba\b/@/g; s/\bb\b/a/g; s/@/b/g' <<<"$4")"
  twins before.frag reordered.frag swapped.frag
  shader more.frag "$3 $1 $2" "$4"
  shader renamed.frag "$3 $2" "$(sed -E 's/\ba\b/c/g' <<<"$4")"
  twins before.frag more.frag renamed.frag
  twins more.frag before.frag renamed.frag
}

test_loose_uniforms() { named 'uniform float a;' 'uniform float b;' 'uniform float c;' 'a - b'; }
test_matrices_and_arrays() { named 'uniform mat3 a[2];' 'uniform mat3 b[3];' 'uniform mat3 c[2];' 'a[1][2].z - b[1][2].z'; }
test_varyings() { named 'in vec2 a;' 'in vec2 b;' 'in vec2 c;' 'a.x - b.x'; }
test_varyings_of_several_locations() { named 'in mat2 a[2];' 'in mat2 b[2];' 'in mat2 c[2];' 'a[1][1].x - b[1][1].x'; }

test_samplers() {
  named 'uniform highp sampler2D a;' 'uniform highp sampler2D b;' 'uniform highp sampler2D c;' \
    'texture(a, vec2(0)) - texture(b, vec2(0))'
}

test_blocks() { named 'uniform A { float x; } a;' 'uniform B { float x; } b;' 'uniform C { float x; } c;' 'a.x - b.x'; }

test_structs_with_samplers() {
  version+=$'\nstruct S { highp float k; highp sampler2D t; };'
  named 'uniform S a;' 'uniform S b;' 'uniform S c;' 'a.k * texture(a.t, vec2(0)) - texture(b.t, vec2(0))'
}

test_attributes() {
  write a.vert 'attribute vec4 a, b; varying vec4 u, v;' 'void main() { gl_Position = a; u = a; v = b; }'
  write good.vert 'attribute vec4 b, a; varying vec4 v, u;' 'void main() { v = b; u = a; gl_Position = a; }'
  write bad.vert 'attribute vec4 b, a; varying vec4 v, u;' 'void main() { gl_Position = b; v = b; u = a; }'
  twins a.vert good.vert bad.vert
  write bad.vert 'attribute vec4 a, b; varying vec4 v, u;' 'void main() { gl_Position = a; v = a; u = b; }'
  expect 1 check a.vert bad.vert
}

test_a_block_goes_by_its_own_name() {
  shader a.frag 'uniform A { float x; } one;' one.x
  shader good.frag 'uniform A { float x; };' x
  shader bad.frag 'uniform B { float x; } one;' one.x
  twins a.frag good.frag bad.frag
}

test_members_go_by_name_unless_the_layout_is_given() {
  shader a.frag 'uniform A { float x; float y; };' x
  shader by_name.frag 'uniform A { float y; float x; };' x
  shader by_offset.frag 'uniform A { float y; float x; };' y
  twins a.frag by_name.frag by_offset.frag
  sed -i 's/^uniform/layout(std140) uniform; uniform/' ./*.frag
  twins a.frag by_offset.frag by_name.frag
}

test_an_array_may_change_its_length() {
  shader a.frag 'uniform vec4 a[2]; uniform vec4 b;' 'a[1] - b'
  shader good.frag 'uniform vec4 a[3]; uniform vec4 b;' 'a[1] - b'
  shader bad.frag 'uniform vec4 a[3]; uniform vec4 b;' 'a[1] - a[2]'
  twins a.frag good.frag bad.frag
}

test_explicit_places_stay() {
  shader a.frag 'layout(location = 0) in float z; in float a; layout(binding = 0) uniform lowp sampler2D t;' \
    'texture(t, vec2(z, a))'
  shader good.frag 'layout(location = 0) in float y; in float a; layout(binding = 0) uniform lowp sampler2D s;' \
    'texture(s, vec2(y, a))'
  shader bad.frag 'layout(location = 1) in float z; in float a; layout(binding = 0) uniform lowp sampler2D t;' \
    'texture(t, vec2(z, a))'
  twins a.frag good.frag bad.frag
  expect 0 opt bad.frag -p dce
  has stdout '@z.*location=1'
}

test_a_place_that_only_one_shader_gives() {
  shader a.frag 'in float a; in float b;' 'a - b'
  shader good.frag 'layout(location = 3) in float a; layout(location = 0) in float b;' 'a - b'
  shader bad.frag 'layout(location = 0) in float b; layout(location = 1) in float a;' 'b - a'
  twins a.frag good.frag bad.frag
  shader taken.frag 'layout(location = 3) in float c; in float a; in float b;' 'a - b'
  expect 3 check good.frag taken.frag
  has stdout "^unsupported.*'a'.*'c'"
}

test_a_uniform_with_a_location_goes_by_that() {
  shader a.frag 'layout(location = 0) uniform float a; layout(location = 1) uniform float b;' 'a - b'
  shader good.frag 'layout(location = 1) uniform float a; layout(location = 0) uniform float b;' 'b - a'
  shader bad.frag 'layout(location = 1) uniform float a; layout(location = 0) uniform float b;' 'a - b'
  twins a.frag good.frag bad.frag
  shader loose.frag 'uniform float b, a;' 'a - b'
  twins loose.frag bad.frag good.frag
}

test_each_kind_has_its_own_bindings() {
  local both='layout(binding = 0) uniform U { uint u; }; layout(binding = 0) buffer B { uint b; }; uniform uint k;'
  write a.comp "$version" "$both" 'void main() { b = k; b += u; }'
  write good.comp "$version" "$both" 'void main() { b = k + u; }'
  write bad.comp "$version" "$both" 'void main() { b = k + k; }'
  twins a.comp good.comp bad.comp
}

test_atomic_counters_go_by_offset() {
  counters() {
    write "$1" "$version" "layout(binding = 0, offset = $2) uniform atomic_uint a;" \
      "layout(binding = 0, offset = $3) uniform atomic_uint b;" 'layout(binding = 0) buffer B { uint x; };' \
      "void main() { x = $4; }"
  }
  counters a.comp 0 4 'atomicCounterIncrement(a)'
  counters good.comp 4 0 'atomicCounterIncrement(b)'
  counters bad.comp 4 0 'atomicCounterIncrement(a)'
  twins a.comp good.comp bad.comp
  counters a.comp 0 4 'atomicCounterDecrement(a)'
  expect 0 run a.comp --workgroup
  has stdout 'B.x = -1 '
}

test_what_cannot_be_matched_is_not_proved() {
  version='#version 330'
  shader a.frag 'uniform float a = 1.0;' a
  shader b.frag 'uniform float a = 2.0;' a
  expect 3 check a.frag b.frag
  has stdout "^unsupported.*'a'.*=1.0.*=2.0"
  shader a.frag 'uniform float a;' a
  shader b.frag 'uniform int a;' 'intBitsToFloat(a)'
  expect 3 check a.frag b.frag
  has stdout "^unsupported.*'a'.*f32.*i32"
  shader a.frag 'uniform struct S { float x, y; } a;' a.x
  shader b.frag 'uniform struct S { float y, x; } a;' a.y
  expect 3 check a.frag b.frag
  shader a.frag '' gl_FragCoord
  shader b.frag 'layout(origin_upper_left) in vec4 gl_FragCoord;' gl_FragCoord
  expect 3 check a.frag b.frag
}

test_a_loose_uniform_is_assumed_by_its_name() {
  shader a.frag 'uniform int gain;' 'min(gain, 4)'
  shader b.frag 'uniform int gain;' gain
  expect 0 check a.frag b.frag --assume gain=0..4
  expect 1 check a.frag b.frag --assume gain=0..5
  expect 0 audit a.frag --no-cache --assume gain=0..4
  expect 2 audit a.frag --no-cache --assume gains=0..4
}

test_against_a_module() {
  local declarations='uniform float z; uniform float a; in float y; in float b; uniform Block { float m; } block;
    uniform highp sampler2D t; uniform highp sampler2D s;' form
  shader a.frag "$declarations" 'texture(t, vec2(z - a, y - b)) * block.m - texture(s, vec2(0))'
  shader bad.frag "$declarations" 'texture(t, vec2(a - z, y - b)) * block.m - texture(s, vec2(0))'
  shader more.frag "uniform float c; in float A; $declarations" \
    'texture(t, vec2(z - a, y - b)) * block.m - texture(s, vec2(0))'
  for form in spv ssa; do
    expect 0 opt a.frag -o "a.$form"
    twins "a.$form" more.frag bad.frag
    expect 0 check more.frag "a.$form"
  done
  glslangValidator -V -R --amb --aml a.frag -o theirs.spv >/dev/null
  twins theirs.spv a.frag bad.frag
  spirv-opt --strip-debug a.spv -o stripped.spv
  twins stripped.spv a.frag bad.frag
}

test_vulkans_glsl_without_bindings() {
  version=$'#version 450\n#ifndef VULKAN\n#define a b\n#endif\nlayout(set = 1) uniform sampler s;'
  named 'layout(set = 1) uniform texture2D a;' 'layout(set = 1) uniform texture2D b;' \
    'layout(set = 1) uniform texture2D c;' 'texture(sampler2D(a, s), vec2(0)) - texture(sampler2D(b, s), vec2(0))'
}

run_tests "$@"
