#!/bin/bash
# Versions of GLSL for which glslang writes no SPIR-V keep their meaning.

# shellcheck source=tests/source/sources.sh
source tests/source/sources.sh

# es100 FILE DECLARATIONS STATEMENTS, and es300 with the output `o`.
es100() { write "$1" '// Licence' '#version 100' 'precision mediump float;' "$2" "void main() { $3; }"; }
es300() { write "$1" '#version 300 es' 'precision mediump float; out vec4 o;' "$2" "void main() { $3; }"; }

test_a_port_to_es_300() {
  local samplers='uniform sampler2D t; uniform samplerCube c;'
  es100 a.frag "$samplers varying vec3 v;" 'gl_FragColor = texture2D(t, v.xy, 1.0) + textureCube(c, v) * texture2DProj(t, v)'
  es300 good.frag "$samplers in vec3 v;" 'o = texture(t, v.xy, 1.0) + texture(c, v) * textureProj(t, v)'
  es300 bad.frag "$samplers in vec3 v;" 'o = texture(t, v.xy, 1.0) + texture(c, v) * texture(t, v.xy)'
  twins a.frag good.frag bad.frag
}

test_extensions_that_became_core() {
  write a.frag '#extension GL_EXT_shader_texture_lod : require' '#extension GL_EXT_frag_depth : require' \
    '#extension GL_OES_standard_derivatives : enable' '#extension GL_EXT_draw_buffers : require' \
    'precision mediump float; uniform sampler2D t; varying vec2 v;' \
    'void main() { gl_FragData[1] = texture2DLodEXT(t, v, 2.0); gl_FragData[0] = v.xyxy; gl_FragDepthEXT = dFdx(v.x); }'
  write good.frag '#version 300 es' 'precision mediump float; uniform sampler2D t; in vec2 v;' \
    'layout(location = 0) out vec4 p; layout(location = 1) out vec4 q;' \
    'void main() { q = textureLod(t, v, 2.0); p = v.xyxy; gl_FragDepth = dFdx(v.x); }'
  sed 's/textureLod/texture/' good.frag >bad.frag
  twins a.frag good.frag bad.frag
}

test_an_external_sampler_is_not_an_ordinary_one() {
  es100 a.frag $'#extension GL_OES_EGL_image_external : require\nuniform samplerExternalOES t;' \
    'gl_FragColor = texture2D(t, vec2(0))'
  es300 good.frag $'#extension GL_OES_EGL_image_external_essl3 : require\nuniform samplerExternalOES t;' \
    'o = texture(t, vec2(0))'
  sed 's/vec2(0)/vec2(1)/' good.frag >bad.frag
  twins a.frag good.frag bad.frag
  es300 plain.frag 'uniform sampler2D t;' 'o = texture(t, vec2(0))'
  expect 3 check a.frag plain.frag
}

test_the_preprocessor_sees_the_shaders_own_version() {
  local tests=$'#if __VERSION__ == 100 && defined(GL_ES) && defined(GL_FRAGMENT_PRECISION_HIGH) && !defined(VULKAN)
#define K 1\n#define texture texture2D\n#define in varying\n#else\n#define K 2\n#endif
uniform sampler2D t; in vec2 v;'
  es100 a.frag "$tests" 'gl_FragColor = texture(t, v) * float(K + __VERSION__)'
  es100 good.frag 'uniform sampler2D t; varying vec2 v;' 'gl_FragColor = texture2D(t, v) * 101.0'
  es100 bad.frag 'uniform sampler2D t; varying vec2 v;' 'gl_FragColor = texture2D(t, v) * 312.0'
  twins a.frag good.frag bad.frag
}

test_both_shaders_are_read_for_opengl_if_one_must_be() {
  local head=('#version 450' '#ifdef VULKAN' '#define K 1' '#else' '#define K 2' '#endif' 'layout(location = 0) out int o;')
  write a.frag "${head[@]}" 'void main() { o = K; }'
  write good.frag "${head[@]}" 'uniform int unused;' 'void main() { o = K; }'
  write one.frag "${head[@]}" 'void main() { o = 1; }'
  twins good.frag a.frag one.frag
  expect 0 check a.frag one.frag
  expect 1 check a.frag one.frag --target-env opengl
}

test_names_that_became_keywords() {
  es100 a.frag 'uniform sampler2D texture, sampler; uniform float sample, buffer, uint, VULKAN, own0uint; varying vec2 centroid;
    struct layout { float shared, x; }; float round(float patch) { return patch + 1.0; }
    float smooth(layout precise) { return precise.shared; }' \
    'float step = step(sample, buffer), textureLod = round(uint - own0uint);
     gl_FragColor = texture2D(texture, centroid) * texture2D(sampler, centroid) * smooth(layout(step, VULKAN)) * textureLod'
  sed 's/round/plus_one/g; s/smooth/first/g; s/layout/Pair/g' a.frag >good.frag
  sed 's/patch + 1.0/floor(patch + 0.5)/' a.frag >bad.frag
  twins a.frag good.frag bad.frag
  expect 0 opt a.frag -p dce --error-report --assume sample=0..1
  has stdout '@texture'
  has stdout 'gl_FragColor'
}

test_default_precisions() {
  es100 a.frag 'varying float v;' 'gl_FragColor = vec4(v * v)'
  expect 0 opt a.frag -p lower_precision --verify --error-report --assume v=0..1
  has stdout 'f16'
  write a.vert 'attribute float v;' 'void main() { gl_Position = vec4(v * v); }'
  expect 0 opt a.vert -p lower_precision
  lacks stdout 'f16'
  # gl_FragCoord is mediump only in 1.00.
  es100 a.frag '' 'gl_FragColor = gl_FragCoord * gl_FragCoord'
  expect 0 opt a.frag -p lower_precision
  has stdout 'f16.* = fmul|fmul.*f16'
  es300 a.frag '' 'o = gl_FragCoord * gl_FragCoord'
  expect 0 opt a.frag -p lower_precision
  lacks stdout 'f16.* = fmul|fmul.*f16'
}

test_vertex_builtins() {
  write a.vert '#version 300 es' 'void main() { gl_Position = vec4(gl_VertexID, gl_InstanceID, 0, 1); }'
  write good.vert '#version 310 es' 'void main() { gl_Position = vec4(gl_VertexIndex, gl_InstanceIndex, 0, 1); }'
  write bad.vert '#version 300 es' 'void main() { gl_Position = vec4(gl_InstanceID, gl_VertexID, 0, 1); }'
  twins a.vert good.vert bad.vert
}

test_invariance() {
  write a.vert '#pragma STDGL invariant(all)' 'attribute vec4 p;' 'void main() { gl_Position = p; }'
  write good.vert 'attribute vec4 p; invariant gl_Position;' 'void main() { gl_Position = p; }'
  write bad.vert 'attribute vec4 p;' 'void main() { gl_Position = p; }'
  twins good.vert a.vert bad.vert
  es100 a.frag 'invariant gl_FragCoord; invariant varying float v; varying float w; invariant w; uniform float u; float k = u * 2.0;' \
    'gl_FragColor = gl_FragCoord * v * k * gl_DepthRange.far'
  expect 0 opt a.frag
}

test_desktop_versions() {
  write a.vert '#version 120' 'void main() { gl_Position = ftransform(); gl_TexCoord[0] = gl_MultiTexCoord0 * 2; }'
  write good.vert '#version 150 compatibility' \
    'void main() { gl_TexCoord[0] = gl_MultiTexCoord0 * 2.0; gl_Position = gl_ModelViewProjectionMatrix * gl_Vertex; }'
  sed 's/ModelViewProjection/Projection/' good.vert >bad.vert
  twins a.vert good.vert bad.vert
  write a.frag 'uniform sampler2DShadow t; varying vec3 v;' 'void main() { gl_FragColor = shadow2D(t, v).rgba; }'
  write good.frag '#version 330 core' 'uniform sampler2DShadow t; in vec3 v; out vec4 o;' \
    'void main() { float d = texture(t, v); o = vec4(d, d, d, 1); }'
  sed 's/d, 1/d, d/' good.frag >bad.frag
  twins a.frag good.frag bad.frag
}

test_lines_stay_right() {
  local version
  write lib.h '// One' '#define TWO(a, b) a + b' 'float f(float x) {' '  return x * WRONG;' '}'
  for version in 100 '300 es' 120 330; do
    write a.vert "#version $version" '/* Two' 'three */' 'uniform float u;' '#include "lib.h"' 'void main() {' \
      '  float x = TWO(u,' '    u);' '  gl_Position = vec4(f(x) + ALSO);' '}'
    expect 2 opt a.vert -DALSO=1.0
    has stderr "lib.h:4:.*'WRONG'"
    expect 2 opt a.vert -DWRONG=1.0
    has stderr "a.vert:9:.*'ALSO'"
    write a.vert "#version $version" '' 'uniform float u;' 'void main() {' '  gl_Position = vec4(u + 1.0);' '}'
    sed 's/+/-/' a.vert >b.vert
    expect 1 check a.vert b.vert
    has stdout 'a.vert:5'
  done
}

test_encodings() {
  es100 a.frag 'uniform vec4 u;' 'gl_FragColor = u'
  { printf '\xef\xbb\xbf' && sed 's/$/\r/' a.frag; } >windows.frag
  iconv -t UTF-16 a.frag >wide.frag
  sed 's/= u/= -u/' windows.frag >bad.frag
  twins wide.frag windows.frag bad.frag
}

test_errors_say_what_to_change() {
  write a.frag '#version 100' 'varying vec4 v;' 'void main() { gl_FragColor = v; }'
  expect 2 opt a.frag
  has stderr 'a.frag:2:'
  has stderr 'precision mediump float;'
  es100 a.frag 'vec2 pow(vec2 v, float e) { return pow(v, vec2(e)); }' 'gl_FragColor = pow(vec2(1), 2.0).xyxy'
  expect 2 opt a.frag
  has stderr "give your own 'pow' another name"
  es300 a.frag '#extension GL_EXT_shader_pixel_local_storage : require' 'o = vec4(0)'
  expect 2 opt a.frag
  has stderr 'a.frag:3:'
  has stderr 'declare what is read as .in.'
  write a.vert '#version 110' 'void main() { gl_Position = gl_LightSource[0].position; }'
  expect 2 opt a.vert
  has stderr 'declare a uniform in its place'
  es100 a.frag 'uniform float sample;' 'gl_FragColor = sample.q.z'
  expect 2 opt a.frag
  has stderr '#version 100 is read as 310 es'
  lacks stderr own0
  write a.frag '#version 200' 'void main() {}'
  expect 2 opt a.frag
  has stderr '#version 200 is no version'
  write a.frag 'int x;' '#version 100' 'void main() {}'
  expect 2 opt a.frag
  has stderr '#version must come once'
}

run_tests "$@"
