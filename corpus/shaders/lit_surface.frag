#version 450
// Forward lighting with normal mapping, shadows and an alpha test.
struct Light { vec3 position; float range; vec3 color; int kind; };

layout(location = 0) in Surface { vec3 world; mat3 frame; flat int instance; } surface;
layout(location = 5) centroid in vec2 uv;
layout(location = 0) out vec4 color;

layout(set = 0, binding = 1) uniform Lights { mat4 to_shadow; vec3 eye; uint count; Light light[16]; } lights;
layout(set = 0, binding = 2) uniform sampler2DShadow shadow_map;
layout(set = 0, binding = 3) uniform samplerCube sky;
layout(set = 2, binding = 0) uniform sampler2D albedo_map;
layout(set = 2, binding = 1) uniform sampler2D normal_map;
layout(push_constant) uniform Material { float roughness; float cutoff; } material;

float falloff(Light light, float distance_to) {
  if (light.kind == 0) return 1.0;
  if (distance_to > light.range) return 0.0;
  float share = clamp(1.0 - distance_to / light.range, 0.0, 1.0);
  return share * share;
}

void shade(vec3 n, vec3 v, vec3 l, out float diffuse, out float specular) {
  diffuse = max(dot(n, l), 0.0);
  specular = pow(max(dot(n, normalize(v + l)), 0.0), mix(256.0, 2.0, material.roughness));
}

void main() {
  vec4 albedo = texture(albedo_map, uv);
  vec3 n = normalize(surface.frame * (texture(normal_map, uv, -0.5).xyz * 2.0 - 1.0));
  vec3 v = normalize(lights.eye - surface.world);
  vec3 sum = textureLod(sky, reflect(-v, n), material.roughness * 8.0).rgb;
  float lit = textureProj(shadow_map, lights.to_shadow * vec4(surface.world, 1.0));
  if (albedo.a < material.cutoff) discard;

  for (uint i = 0u; i < min(lights.count, 16u); ++i) {
    Light light = lights.light[i];
    float strength = falloff(light, distance(light.position, surface.world));
    if (strength == 0.0) continue;
    float diffuse, specular;
    shade(n, v, normalize(light.position - surface.world), diffuse, specular);
    sum += light.color * strength * lit * (albedo.rgb * diffuse + specular);
  }
  color = vec4(sum, smoothstep(material.cutoff, 1.0, albedo.a));
}
