#!/bin/bash
# -D, -I, --target-env, the stages' extensions, and loading glslang.

# shellcheck source=tests/source/sources.sh
source tests/source/sources.sh

# kernel FILE EXPRESSION LINE...
kernel() {
  write "$1" '#version 450' "${@:3}" 'layout(local_size_x = 1) in;' 'layout(binding = 0) buffer B { uint x; };' \
    "void main() { x = $2; }"
}

test_macros() {
  kernel a.comp 'x * N'
  kernel four.comp 'x << 2'
  expect 0 check a.comp four.comp -D N=4
  expect 0 check a.comp four.comp -DN=5 -DN=4
  expect 1 check a.comp four.comp -DN=5
  expect 2 check a.comp four.comp
  has stderr "a.comp:4:[0-9]+: 'N' : undeclared"
  kernel b.comp 'TWICE(TWICE(x)) EMPTY' '#ifndef EMPTY' '#error' '#endif'
  expect 0 check b.comp four.comp -D 'TWICE(v)=(v + v)' -D EMPTY
  for wrong in '=1' '1N' 'A B' $'N=1\n#error' GL_ES; do
    expect 2 opt a.comp -D "$wrong"
    has stderr '^lockstep opt: -D: '
  done
}

test_every_command_takes_the_options() {
  kernel shaders/a.comp 'x * N + M' '#include <m.h>'
  write lib/m.h '#define M 3u'
  local options=(-DN=4 -Ilib --target-env vulkan1.2)
  expect 0 opt shaders/a.comp "${options[@]}"
  expect 0 run shaders/a.comp --workgroup "${options[@]}"
  has stdout 'x = 3'
  expect 0 audit shaders --strict --no-cache "${options[@]}"
  expect 0 reduce shaders/a.comp --test true --time 2 "${options[@]}"
  expect 0 fuzz --replay shaders/a.comp "${options[@]}"
  expect 2 fuzz --replay shaders/a.comp
}

test_includes() {
  kernel src/a.comp 'scaled(x)' '#include "sub/scale.h"' '#include "sub/../sub/scale.h"'
  write src/sub/scale.h '#pragma once' '#include "factor.h"' 'uint scaled(uint v) { return v * FACTOR; }'
  write four/factor.h '#define FACTOR 4u'
  write five/factor.h '#define FACTOR 5u'
  kernel four.comp 'x << 2'
  expect 0 check src/a.comp four.comp -I four -Ifive
  expect 1 check src/a.comp four.comp -I five -Ifour
  write src/factor.h '#define FACTOR 4u'
  expect 0 check src/a.comp four.comp -I five
  rm src/factor.h
  expect 2 opt src/a.comp
  has stderr 'scale.h:2.*factor.h; -I DIR'
  expect 2 opt src/a.comp -I nowhere
  has stderr "'nowhere' is not a directory"
  kernel loop.comp x '#include "loop.h"'
  write loop.h '#include "loop.h"'
  expect 2 opt loop.comp
}

test_the_audits_cache_sees_macros_and_headers() {
  kernel shaders/a.comp 'x / (N + M)' '#include "m.h"'
  write one/m.h '#define M 1u'
  write zero/m.h '#define M (x - x)'
  local audit=(audit shaders --cache cache --require-defined --compiler 'cp {in} {out}')
  expect 0 "${audit[@]}" -DN=0u -Ione
  expect 1 "${audit[@]}" -DN=x -Ione
  expect 1 "${audit[@]}" -DN=0u -Izero
}

test_targets() {
  kernel a.comp 'x + 1'
  local version env
  for version in :1.3 vulkan1.0:1.0 vulkan1.2:1.5 vulkan1.3:1.6 vulkan1.4:1.6 spirv1.4:1.4 opengl:1.3; do
    env=${version%:*}
    expect 0 opt a.comp ${env:+--target-env "$env"} -o a.spvasm
    has a.spvasm "Version: ${version#*:}"
  done
  expect 0 opt a.comp --target-env vulkan1.1 --target-env spirv1.4 -o a.spvasm
  has a.spvasm 'Version: 1.4'
  expect 2 opt a.comp --target-env vulkan12
  has stderr "did you mean 'vulkan1.2'"

  kernel later.comp 'subgroupBroadcast(x, x)' '#extension GL_KHR_shader_subgroup_ballot : require'
  expect 0 opt later.comp -o a.spvasm
  has a.spvasm 'Version: 1.5'
  expect 2 opt later.comp --target-env vulkan1.1
}

test_every_stage() {
  local ray=('#version 460' '#extension GL_EXT_ray_tracing : require' 'void main() {}') extension
  local mesh=('#version 460' '#extension GL_EXT_mesh_shader : require' 'layout(local_size_x = 1) in;')
  for extension in rgen rint rahit rchit rmiss rcall.glsl; do write "all/a.$extension" "${ray[@]}"; done
  write all/a.task "${mesh[@]}" 'void main() { EmitMeshTasksEXT(1, 1, 1); }'
  write all/a.mesh "${mesh[@]}" 'layout(points, max_vertices = 1, max_primitives = 1) out;' 'void main() {}'
  write all/a.geom '#version 330' 'layout(points) in; layout(points, max_vertices = 1) out;' 'in vec4 v[];' \
    'void main() { gl_Position = v[0]; EmitVertex(); }'
  write all/a.tesc '#version 400' 'layout(vertices = 3) out;' 'patch out float p;' 'void main() { p = 1; }'
  write all/a.tese '#version 400' 'layout(quads) in;' 'patch in float p;' 'void main() { gl_Position = vec4(p); }'
  for extension in vs vsh VERT; do write "all/a.$extension" 'void main() { gl_Position = vec4(1); }'; done
  for extension in fs fsh fs.glsl; do write "all/a.$extension" 'void main() { gl_FragColor = vec4(1); }'; done
  kernel all/a.cs 'x + 1'
  write all/a.ps.hlsl 'float4 main() : SV_Target { return 1; }'
  write all/header.glsl 'no shader'
  write all/header.hlsl 'no shader'
  compiles all
  must test "$(grep -oE 'a\.[a-zA-Z.]+"' stdout | sort -u | wc -l)" = 19
  lacks stdout header

  # glslang refuses each for any other stage. Whether Lockstep models the stage is another matter.
  cp all/a.tesc patch.glsl
  local stage
  for stage in tess_control tesc; do
    "$lockstep" opt patch.glsl --stage $stage >stdout 2>stderr
    lacks stderr 'patch.glsl:[0-9]|--stage'
  done
  expect 2 opt patch.glsl --stage geometry
  has stderr 'patch.glsl:2'
  expect 2 opt patch.glsl --stage geometri
  has stderr "did you mean 'geometry'"
  printf 'mesh\0\1\2\3 and more' >model.mesh
  expect 2 opt model.mesh
  has stderr 'model.mesh: is not text'
}

test_pipes() {
  write a.frag 'uniform lowp vec4 a, b;' 'void main() { gl_FragColor = a; }'
  expect 0 check --stage frag <(cat a.frag) <(sed 's/a, b/b, a/' a.frag)
  expect 1 check --stage frag <(cat a.frag) <(sed 's/= a/= b/' a.frag)
}

test_libraries_load_when_everything_is_bound_at_the_start() {
  kernel a.comp 'x * 4'
  kernel good.comp 'x << 2'
  kernel bad.comp 'x << 3'
  expect 0 opt a.comp -o a.spv
  export LD_BIND_NOW=1
  twins a.spv good.comp bad.comp
  expect 0 audit a.spv --cache cache --strict
}

test_libraries_are_not_loaded_unless_they_are_needed() {
  LD_BIND_NOW=1 LD_DEBUG=files expect 0 passes
  has stderr 'libc\.so'
  lacks stderr 'libglslang|libcrypto'
}

run_tests "$@"
