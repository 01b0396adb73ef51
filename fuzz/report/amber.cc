#include "fuzz/report/amber.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "fuzz/driver/buffers.h"
#include "fuzz/driver/features.h"
#include "fuzz/programs/program.h"
#include "ir/spirv/binary.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

using device::Binding;
using device::Cell;
using enum Binding::Kind;

constexpr size_t kWholeBufferBytes = 512;
constexpr size_t kMaxExpectations = 8;

std::string requirements(const device::Job& job, std::span<const NamedModule> modules) {
  std::set<std::string> lines;
  for (const NamedModule& module : modules) {
    for (const device::Feature& feature : device::features_of(assembly::Listing::of(module.words).value())) {
      if (!feature.amber.empty()) lines.insert(cat("DEVICE_FEATURE ", feature.amber, '\n'));
      if (!feature.extension.empty()) lines.insert(cat("DEVICE_EXTENSION ", feature.extension, '\n'));
    }
  }
  if (job.fills_subgroups) {
    lines.insert({"DEVICE_EXTENSION VK_EXT_subgroup_size_control\n",
                  "DEVICE_FEATURE SubgroupSizeControl.subgroupSizeControl\n",
                  "DEVICE_FEATURE SubgroupSizeControl.computeFullSubgroups\n"});
  }
  return join(std::vector(lines.begin(), lines.end()), "");
}

// A long run-time array ends after the last word that is used.
std::string buffer_of(const Binding& binding, const device::Expectation& expected) {
  if (binding.is_output())
    return cat("FORMAT R32G32B32A32_",
               binding.kind == kFloatOutput ? "SFLOAT"
               : binding.kind == kIntOutput ? "SINT"
                                            : "UINT",
               '\n');
  const device::Bytes& bytes = expected.memory[binding.buffer];
  size_t size = binding.kind == kStorage && bytes.size() > kWholeBufferBytes ? 4 : bytes.size();
  for (const std::vector<Cell>* cells : {&expected.reads, &expected.writes}) {
    for (const Cell& cell : *cells)
      size = std::max<size_t>(size, cell.buffer == binding.buffer ? cell.offset + cell.type.scalar_bytes() : 0);
  }
  const size_t words = (size + 3) / 4;
  if (std::ranges::all_of(bytes, [](uint8_t byte) { return byte == 0; }))
    return cat("DATA_TYPE uint32 SIZE ", words, " FILL 0\n");
  std::string text = "DATA_TYPE uint32 DATA";
  for (size_t i = 0; i < words; ++i) append(text, i % 12 == 0 ? "\n  " : " ", device::get(bytes, 4 * i, kI32).bits);
  return text + "\nEND\n";
}

std::string binding_of(const Binding& binding) {
  if (binding.is_output()) return cat("color LOCATION ", binding.number);
  if (binding.kind == kPush) return "push_constant";
  return cat(binding.kind == kUniform ? "uniform" : "storage", " DESCRIPTOR_SET ", binding.set, " BINDING ",
             binding.number);
}

// What follows the buffer's name, on one or two lines. A buffer holds words, so there a float that may round is held
// between two patterns; or, where that cannot be said, apart from the wrong one.
std::vector<std::string> conditions(const Binding& binding, const device::Expectation& expected,
                                    const device::Disagreement& wrong) {
  const Cell& cell = wrong.expected;
  const double number = cell.type.is_float() ? to_double(cell.value.bits, cell.type.bits) : 0;
  const double slack = interp::kSlack * cell.value.bound.error;
  if (binding.kind == kFloatOutput)
    return {cat("IDX ", cell.offset, " TOLERANCE ", fixed(slack + 1e-6, 6), " EQ ", fixed(number, 6))};
  if (binding.kind == kIntOutput) return {cat("IDX ", cell.offset, " EQ ", to_signed(cell.value.bits, 32))};
  if (cell.type == kF32 && slack != 0 && std::abs(number) > slack) {
    const auto bits = [&](double by) { return from_double(number + std::copysign(by, number) * slack, 32); };
    return {cat("IDX ", cell.offset, " GE ", bits(0) - (bits(1) - bits(0))), cat("IDX ", cell.offset, " LE ", bits(1))};
  }
  device::Bytes image = expected.memory[cell.buffer];
  for (const Cell& written : expected.writes) {
    if (written.buffer == cell.buffer) device::put(image, written.offset, {written.type, written.value.bits});
  }
  const bool is_exact = cell.value.bound.has_one_pattern();
  if (!is_exact) device::put(image, cell.offset, {cell.type, wrong.actual});
  std::vector<std::string> lines;
  for (uint64_t at = cell.offset / 4 * 4; at < cell.offset + cell.type.scalar_bytes(); at += 4)
    lines.push_back(cat("IDX ", at, is_exact ? " EQ " : " NE ", device::get(image, at, kI32).bits));
  if (!is_exact) lines.erase(lines.begin(), lines.end() - 1);
  return lines;
}

}  // namespace

std::string amber_script(const device::Job& job, std::span<const NamedModule> modules,
                         const device::Expectation& expected, std::span<const device::Disagreement> wrong) {
  std::string text = "#!amber\n" + requirements(job, modules);
  if (job.draws()) text += "SHADER vertex corners PASSTHROUGH\n";
  for (const auto& [name, words] : modules) {
    append(text, "\nSHADER ", job.draws() ? "fragment " : "compute ", name, " SPIRV-ASM TARGET_ENV spv1.",
           (words[1] >> 8) & 0xff, '\n', spirv::disassemble(words).value_or(""), "END\n\n");
    std::string bound;
    for (const Binding& binding : job.bindings) {
      append(text, "BUFFER ", name, binding.buffer, ' ', buffer_of(binding, expected));
      append(bound, "  BIND BUFFER ", name, binding.buffer, " AS ", binding_of(binding), '\n');
    }
    const std::string frame = cat(device::kFrameSide, ' ', device::kFrameSide);
    append(text, "\nPIPELINE ", job.draws() ? "graphics " : "compute ", name, "_pipeline\n",
           job.draws() ? "  ATTACH corners\n" : "", "  ATTACH ", name,
           job.entry == "main" ? "" : " ENTRY_POINT " + job.entry, '\n');
    if (job.draws()) append(text, "  FRAMEBUFFER_SIZE ", frame, '\n');
    if (job.fills_subgroups)
      append(text, "  SUBGROUP ", name, "\n    FULLY_POPULATED on\n    REQUIRED_SIZE ", job.subgroup_size, "\n  END\n");
    append(text, bound, "END\n\n", job.draws() ? cat("CLEAR ", name, "_pipeline\n") : "", "RUN ", name, "_pipeline ",
           job.draws() ? "DRAW_RECT POS 0 0 SIZE " + frame : "1 1 1", '\n');
    for (const device::Disagreement& each : wrong.first(std::min(wrong.size(), kMaxExpectations))) {
      for (const std::string& line : conditions(job.bindings[each.expected.buffer], expected, each))
        append(text, "EXPECT ", name, each.expected.buffer, ' ', line, '\n');
    }
  }
  return text;
}

}  // namespace lockstep::fuzz
