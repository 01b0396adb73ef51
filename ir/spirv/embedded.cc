#include "ir/spirv/embedded.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <map>
#include <spirv/unified1/spirv.hpp11>

namespace lockstep::spirv {
namespace {

constexpr size_t kHeaderWords = 5;

std::string_view text_of(std::span<const uint32_t> words) {
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  return bytes.substr(0, bytes.find('\0'));
}

// For SPIR-V 1.0, glslang puts its options in comments at the top, and then restarts the count.
std::string without_preamble(const std::string& text) {
  constexpr std::string_view kRestart = "\n#line 1\n";
  const size_t end = text.starts_with("// OpModuleProcessed") ? text.find(kRestart) : std::string::npos;
  return end == std::string::npos ? text : text.substr(end + kRestart.size());
}

}  // namespace

std::string embedded_source(std::span<const uint32_t> words, std::string_view name) {
  std::map<uint32_t, std::string_view> strings;  // And the names of instruction sets.
  std::string text;
  bool is_within = false;
  const auto start = [&](uint32_t file, std::string_view first) {
    is_within = text.empty() && strings[file] == name;
    if (is_within) text = first;
  };
  for (size_t at = kHeaderWords, count = 0; at < words.size(); at += count) {
    count = words[at] >> spv::WordCountShift;
    if (count == 0 || count > words.size() - at) break;
    const auto code = static_cast<spv::Op>(words[at] & spv::OpCodeMask);
    const std::span<const uint32_t> args = words.subspan(at + 1, count - 1);
    if ((code == spv::Op::OpString || code == spv::Op::OpExtInstImport) && !args.empty())
      strings[args[0]] = text_of(args.subspan(1));
    if (code == spv::Op::OpSource && args.size() > 3) start(args[2], text_of(args.subspan(3)));
    if (code == spv::Op::OpSourceContinued && is_within) text += text_of(args);
    if (code != spv::Op::OpExtInst || args.size() < 5 || !strings[args[2]].starts_with("NonSemantic.Shader.DebugInfo."))
      continue;
    if (args[3] == NonSemanticShaderDebugInfo100DebugSource && args.size() > 5) start(args[4], strings[args[5]]);
    if (args[3] == NonSemanticShaderDebugInfo100DebugSourceContinued && is_within) text += strings[args[4]];
  }
  return without_preamble(text);
}

}  // namespace lockstep::spirv
