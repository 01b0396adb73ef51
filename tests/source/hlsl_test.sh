#!/bin/bash
# HLSL, through glslang's front end.

# shellcheck source=tests/source/sources.sh
source tests/source/sources.sh

# pixel FILE DECLARATIONS PARAMETERS EXPRESSION
pixel() { write "$1" "$2" "float4 main($3) : SV_Target { return $4; }"; }

test_macros_includes_and_the_entry() {
  write lib/k.hlsli 'static const uint kShift = SHIFT;'
  kernel() {
    write "$1" '#include "k.hlsli"' 'RWStructuredBuffer<uint> data : register(u0);' \
      "[numthreads(4, 1, 1)] void Run(uint3 id : SV_DispatchThreadID) { data[id.x] = $2; }"
  }
  kernel a.hlsl 'data[id.x] << kShift'
  kernel good.hlsl 'data[id.x] * 4'
  kernel bad.hlsl 'data[id.x] * 5'
  twins a.hlsl good.hlsl bad.hlsl --stage compute --entry Run -Ilib -DSHIFT=2
  expect 2 check a.hlsl bad.hlsl --stage compute -Ilib -DSHIFT=2
  has stderr "no function 'main'; --entry"
  expect 2 opt a.hlsl
  has stderr 'give --stage'
}

test_against_glsl() {
  pixel a.frag '' '[[vk::location(1)]] float4 v : COLOR' 'v * 2'
  write good.frag '#version 450' 'layout(location = 1) in vec4 v; layout(location = 0) out vec4 o;' 'void main() { o = v * 2; }'
  sed 's/location = 1/location = 0/' good.frag >bad.frag
  twins a.frag good.frag bad.frag
}

test_globals_and_textures_go_by_name() {
  pixel a.frag.hlsl 'float a; float b; Texture2D t; Texture2D u; SamplerState s;' '' 't.Sample(s, float2(a, b))'
  pixel good.frag.hlsl 'float b; float a; SamplerState s; Texture2D u; Texture2D t;' '' 't.Sample(s, float2(a, b))'
  pixel bad.frag.hlsl 'float b; float a; Texture2D t; Texture2D u; SamplerState s;' '' 't.Sample(s, float2(b, a))'
  twins a.frag.hlsl good.frag.hlsl bad.frag.hlsl
  pixel bad.frag.hlsl 'float a; float b; Texture2D u; Texture2D t; SamplerState s;' '' 'u.Sample(s, float2(a, b))'
  expect 1 check a.frag.hlsl bad.frag.hlsl
}

test_inputs_go_by_semantic() {
  pixel a.ps '' 'float4 a : TEXCOORD, float4 b : COLOR0' 'a - b'
  pixel good.ps '' 'float4 y : Color, float4 x : TEXCOORD0' 'x - y'
  pixel bad.ps '' 'float4 a : COLOR0, float4 b : TEXCOORD' 'a - b'
  twins a.ps good.ps bad.ps
  expect 0 opt a.ps -o a.spvasm
  lacks a.spvasm GOOGLE
}

test_registers_of_different_kinds_are_apart() {
  local buffers='StructuredBuffer<uint> t : register(t0); RWStructuredBuffer<uint> u : register(u0);
    cbuffer C : register(b0) { uint k; };'
  write a.cs "$buffers" '[numthreads(1, 1, 1)] void main() { u[0] = k; u[0] += t[0]; }'
  write good.cs "$buffers" '[numthreads(1, 1, 1)] void main() { u[0] = k + t[0]; }'
  write bad.cs "$buffers" '[numthreads(1, 1, 1)] void main() { u[0] = k + k; }'
  twins a.cs good.cs bad.cs
}

test_textures_in_structs() {
  local resources='Texture2D t : register(t0); SamplerState s : register(s0);'
  pixel a.ps "$resources struct P { Texture2D t; SamplerState s; }; float4 f(P p) { return p.t.Sample(p.s, 0.5); }
    P make() { P p; p.t = t; p.s = s; return p; }" '' 'f(make())'
  pixel good.ps "$resources" '' 't.Sample(s, 0.5)'
  pixel bad.ps "$resources" '' 't.Sample(s, 0.25)'
  twins a.ps good.ps bad.ps
}

test_errors() {
  pixel a.frag '' '' 'missing'
  expect 2 opt a.frag
  has stderr "a.frag:2:.*'missing'"
  has stderr 'HLSL'
  pixel a.frag '' '[[vk::location(0)]] float4 a : A, float4 b : B' 'a - b'
  expect 3 opt a.frag
  has stderr "'a' and 'b' one location"
  # HLSL would convert this.
  write a.comp 'void main() { float x = true; }'
  expect 2 opt a.comp
  write a.rmiss.hlsl 'struct P { float4 v; }; void main(inout P p) { p.v = 0; }'
  expect 3 opt a.rmiss.hlsl
  has stderr 'unsupported.*DXC'
}

run_tests "$@"
