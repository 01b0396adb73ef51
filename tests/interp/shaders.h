// Small shaders for the interpreter's tests, which all share one interface.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "ir/text/text.h"
#include "support/strings.h"

namespace lockstep {

// `body` is main's, after loads of all inputs. It may end main with a brace, and go on with another function.
inline Shader make_shader(std::string_view body, std::string_view header = "compute") {
  std::string lines(body);
  for (char& letter : lines) letter = letter == ';' ? '\n' : letter;
  Result<Shader> shader = parse_shader(cat("lockstep 1\nshader ", header, R"(
input @x: f32
input @y: f32
input @z: f32
input @a: i32
input @b: i32
input @id: u32x3 builtin=GlobalInvocationId
output @f: f32
output @u: i32
local @tmp: [i32, 4]
spec @k: i32 location=0 default=5
push @p: { n: i32, m: matrix[f32x2 stride=8, 2] stride=4 }
buffer @buf: { n: i32, g: f32, data: [i32] } set=0 binding=0 aliased
buffer @other: { n: i32 } set=0 binding=1 aliased
shared @s: [i32, 128]
texture @t: f32x4 set=0 binding=2 dim=2d
image @img: i32x4 set=0 binding=3 dim=2d
fn main() {
%x = load @x
%y = load @y
%z = load @z
%a = load @a
%b = load @b
%lane = load @id.x
)",
                                           lines, "\n}\n"));
  if (!shader) {
    std::fputs(shader.error().message.c_str(), stderr);
    std::abort();
  }
  return std::move(*shader);
}

}  // namespace lockstep
