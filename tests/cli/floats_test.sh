#!/usr/bin/env bash
# --assume-finite, --ignore-zero-sign, and `check --error-report` with ranges and images.
# shellcheck disable=SC2016,SC2119,SC2317,SC2329
set -uo pipefail
lockstep=$PWD/app/cli/lockstep
export XDG_CACHE_HOME=$TEST_TMPDIR/cache
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh

floats='layout(location = 0) in vec2 v; layout(binding = 0) uniform sampler2D t; layout(location = 0) out float r;
layout(binding = 1) buffer B { uint bits; float gains[2]; float y; } b;'

# rewrite CODE BEFORE AFTER OPTION...
rewrite() {
  fragment a.frag "$floats" "$2" && fragment b.frag "$floats" "$3"
  expect "$1" check a.frag b.frag --timeout 120 "${@:4}"
}

test_finite_inputs() {
  for x in v.x 'b.gains[1]' 'texture(t, v).y'; do
    rewrite 1 "r = isnan($x) || isinf($x) ? 1.0 : 2.0;" 'r = 2.0;' --float=exact
    rewrite 0 "r = isnan($x) || isinf($x) ? 1.0 : 2.0;" 'r = 2.0;' --float=exact --assume-finite
    has stdout 'assuming finite inputs'
    lacks stdout ' is in '
  done
  rewrite 2 'r = v.x;' 'r = v.x;' --assume-finite --assume v=inf..inf
}

test_finite_inputs_say_nothing_of_results_or_integers() {
  rewrite 1 'r = isinf(v.x * v.y) ? 1.0 : 2.0;' 'r = 2.0;' --float=exact --assume-finite
  rewrite 1 'r = isinf(uintBitsToFloat(b.bits)) ? 1.0 : 2.0;' 'r = 2.0;' --float=exact --assume-finite
  rewrite 1 'r = abs(v.x) > 3.4028233e38 ? 1.0 : 2.0;' 'r = 2.0;' --float=exact --assume-finite
}

test_the_sign_of_a_zero() {
  for to in r b.y; do
    rewrite 1 "$to = v.x == 0.0 ? 0.0 : v.x;" "$to = v.x;" --float=exact
    rewrite 0 "$to = v.x == 0.0 ? 0.0 : v.x;" "$to = v.x;" --float=exact --ignore-zero-sign
    has stdout 'assuming the sign of a zero'
  done
  rewrite 0 'if (v.x == 0.0) b.y = 0.0; else b.y = v.x;' 'b.y = v.x;' --float=exact --ignore-zero-sign
  rewrite 1 'r = v.x * 0.0;' 'r = 0.0;' --float=exact --ignore-zero-sign
  rewrite 1 'r = v.x * 0.0;' 'r = 0.0;' --float=exact --assume-finite
  rewrite 0 'r = v.x * 0.0;' 'r = 0.0;' --float=exact --assume-finite --ignore-zero-sign
}

test_a_sign_that_shows_elsewhere_still_counts() {
  local zero='(v.x == 0.0 ? 0.0 : v.x)'
  rewrite 1 "r = 1.0 / $zero;" 'r = 1.0 / v.x;' --float=exact --ignore-zero-sign
  rewrite 1 "b.bits = floatBitsToUint($zero);" 'b.bits = floatBitsToUint(v.x);' --float=exact --ignore-zero-sign
  rewrite 1 "b.y = $zero; r = 1.0 / b.y;" 'b.y = v.x; r = 1.0 / b.y;' --float=exact --ignore-zero-sign
  rewrite 1 'r = v.x;' 'r = -v.x;' --float=exact --ignore-zero-sign
}

test_how_far_apart() {
  rewrite 1 'r = v.x;' 'r = v.x * 1.5;' --error-report --assume v=0..8 --html report.html
  has stdout '^refuted'
  has stdout 'largest absolute error 4: 8.0 becomes 12.0'
  has stdout 'largest relative error 0.5'
  has report.html 'largest absolute error'
  rewrite 0 'r = v.x * 2.0;' 'r = v.x + v.x;' --error-report --samples 10 --json
  has stdout '"samples": 10'
  rewrite 1 'r = texture(t, v).x;' 'r = 0.0;' --error-report
  has stdout 'Without a range.*: t, v'
  rewrite 1 'r = texture(t, v).x;' 'r = 0.0;' --error-report --assume t=7..7
  has stdout 'largest absolute error 7: '
  expect 2 check a.frag signed_size.comp --error-report
}

test_what_mediump_costs() {
  local body='precision %s float; layout(location = 0) in highp float x; layout(location = 0) out highp float r;'
  fragment high.frag "${body/\%s/highp}" 'float y = x; r = y * y;'
  fragment low.frag "${body/\%s/mediump}" 'float y = x; r = y * y;'
  expect 1 check high.frag low.frag --error-report --assume x=0..1000
  has stdout 'overflows to Inf'
  expect 0 check low.frag low.frag --error-report --assume x=0..1000
  has stdout 'no error seen'
}

# Two texels: (255, 128, 0) and (0, 128, 51).
png() { base64 -d >two.png <<<'iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAIAAAB7QOjdAAAAD0lEQVR4nGP438DA0GAMAAm0AjNduL6eAAAAAElFTkSuQmCC'; }

# sees EXPRESSION VALUE OPTION...: with the image behind `t`, that is the value.
sees() {
  rewrite 1 "r = $1;" 'r = -1.0;' --error-report --samples 3 "${@:3}"
  has stdout "absolute error [0-9.e+]*: $2[0-9]* becomes"
}

test_real_images() {
  png
  sees 'texture(t, vec2(0.25, 0.5)).x' 1.0 --texture t=two.png
  sees 'texture(t, vec2(0.375, 0.5)).x' 0.75 --texture t=two.png
  sees 'texture(t, vec2(-1.0, 9.0)).x' 0.5 --texture t=two.png
  sees 'textureOffset(t, vec2(0.25, 0.5), ivec2(1, 0)).z' 0.2 --texture t=two.png
  sees 'texelFetch(t, ivec2(1, 0), 0).z' 0.2 --texture t=two.png
  sees 'textureGather(t, vec2(0.5), 2).y' 0.2 --texture t=two.png
  sees 'textureGather(t, vec2(0.5), 2).x' 0.0 --texture t=two.png
  sees 'float(textureSize(t, 0).x * 10 + textureSize(t, 0).y)' 21.0 --texture t=two.png
  sees 'texture(t, v).y' 0.5019 --texture t=two.png
  sees 'texture(t, v).y' 0.2158 --srgb-texture t=two.png
  # One texel of 128 * 2^(139 - 136).
  printf '#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x40\x20\x8b' >one.hdr
  sees 'texture(t, v).x' 1024.0 --texture t=one.hdr
  expect 0 opt hdr.frag -p lower_precision --error-report --texture t=one.hdr
  has stdout overflows
}

test_bad_images() {
  png && head -c 50 two.png >cut.png
  printf '#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 90000 +X 90000\n' >huge.hdr
  printf '#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 2\n\x80\x40\x20\x8b' >cut.hdr
  for case in 't=cut.png:cannot be decoded' 't=cut.hdr:cannot be decoded' 't=huge.hdr:90000 x 90000' 't=a.frag:neither a PNG' \
    't=missing.png:cannot read' "tt=two.png:did you mean 't'" 'v=two.png:not a sampled 2D' 'two.png:not NAME=FILE'; do
    rewrite 2 'r = texture(t, v).x;' 'r = 0.0;' --error-report --texture "${case%%:*}"
    has stderr "${case#*:}"
  done
  expect 2 check a.frag b.frag --texture t=two.png
  expect 2 check a.frag b.frag --error-report --texture t=two.png --assume t=0..1
  expect 2 check a.frag b.frag --error-report --texture t=two.png --html two.png
}

run_tests tests/cli/data/* tests/cli/assumed/*
