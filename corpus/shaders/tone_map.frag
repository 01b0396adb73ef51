#version 310 es
// A mobile tone mapper: mostly mediump, reading the previous subpass.
precision mediump float;
precision mediump int;

layout(input_attachment_index = 0, set = 0, binding = 0) uniform mediump subpassInput scene;
layout(set = 0, binding = 1) uniform mediump sampler2D bloom;
layout(set = 0, binding = 2) uniform Grading { highp float exposure; vec3 tint; int curve; uint steps; } grading;
layout(location = 0) in highp vec2 uv;
layout(location = 0) out vec4 color;

vec3 filmic(vec3 x) { return clamp(x * (2.5 * x + 0.03) / (x * (2.4 * x + 0.6) + 0.14), 0.0, 1.0); }

void main() {
  vec3 light = (subpassLoad(scene).rgb + texture(bloom, uv).rgb * grading.tint) * grading.exposure;
  switch (grading.curve + 1) {
    case 1:
      light *= 0.6;  // Falls through.
    case 2:
      light = filmic(light);
      break;
    case 3:
    case 4:
      light /= 1.0 + light;
      break;
    default:
      light = min(max(light, 0.0), 1.0);
  }
  float steps = float(grading.steps / 2u + 1u);
  color = vec4(floor(light * steps) / steps, 1.0 - fwidth(uv.x));
}
