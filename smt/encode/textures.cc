// Textures and images: a texel is an unknown function of what was asked for.
#include "ir/semantics/formula.h"
#include "smt/encode/encoder.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

std::string describe(const Variable& texture) {
  return cat(texture.space(), '.', static_cast<int>(texture.dimension), texture.arrayed ? "a" : "",
             texture.multisampled ? "m" : "");
}

// Texels have 32-bit channels unless they have wider ones; a narrower result is converted from those.
Word texel(LaneDomain& lanes, Terms& terms, const std::string& name, Type type, std::span<const Term> args) {
  const Type stored = type.is_bool() || type.bits > 32 ? type.scalar() : type.scalar().with_bits(32);
  const Term term = terms.call({cat(name, '.', to_string(stored)), Symbol::Role::kTexel}, stored.bits, args);
  terms.set_type(term, stored);
  return type.is_float() ? formula::fconvert(lanes.word(term), type.bits) : formula::zext(lanes.word(term), type.bits);
}

}  // namespace

void Encoder::check_descriptor(const Instr& instr, const Variable* variable, Term index) {
  if (variable == nullptr || !variable->is_descriptor_array()) return;
  const uint32_t count = variable->type.length != 0 ? variable->type.length : kMaxDescriptors;
  add_undefined_behaviour(terms_.negate(terms_.below(index, terms_.constant(32, count))), instr);
  check_uniform_descriptor(instr, index);
}

// Whether lanes do differ is left unknown, so this is excused only where BEFORE takes the same risk.
void Encoder::check_uniform_descriptor(const Instr& instr, Term index) {
  if (instr.has(kNonUniform) || out_.uniformity.holds(index)) return;
  add_undefined_behaviour(terms_.call({"descriptor_index_differs"}, 1, {&index, 1}), instr);
}

void Encoder::run_texture(const Instr& tex) {
  const Request request = decode_message(tex, options_.target, read_sources(tex));
  const auto slot = [&](Slot name) { return request.slots[static_cast<size_t>(name)]; };
  check_descriptor(tex, tex.variable, slot(Slot::kTextureIndex).id);
  check_descriptor(tex, tex.sampler, slot(Slot::kSamplerIndex).id);
  std::vector<Term> args = {request.residue.id};
  for (const Word word : request.slots) args.push_back(word.id);
  if (info(tex.message).implicit_lod) {
    for (const Slot name : {Slot::kU, Slot::kV, Slot::kR}) args.push_back(lanes_.quad(slot(name)).id);
  }
  if (tex.variable->dimension == Dimension::kSubpass)
    args.push_back(terms_.lane());  // Relative to the lane's own pixel.
  const std::string name = cat(info(request.family).name, '.', describe(*tex.variable), '.',
                               tex.sampler != nullptr ? tex.sampler->space() : "", '.', tex.channel,
                               request.is_float[static_cast<size_t>(Slot::kAi)] ? "" : "p");
  Words words;
  for (int c = 0; c < tex.type.components; ++c)
    words[c] = apply_clamp(tex.clamp, texel(lanes_, terms_, cat(name, '.', c), tex.type, args));
  define(tex, words);
}

void Encoder::run_image_access(const Instr& instr) {
  std::vector<Term> args;
  for (size_t i = 0; i < kImageIndices; ++i) args.push_back(read(instr.src(i))[0].id);
  check_descriptor(instr, instr.variable, args[0]);
  if (instr.op != Op::kLoad || instr.variable->is_volatile) return run_ordered_access(instr, std::move(args), kTrue);
  args.push_back(out_.memory.read(image_space(), {}, lanes_.path, out_.memory.now()));
  if (instr.variable->dimension == Dimension::kSubpass) args.push_back(terms_.lane());
  Words words;
  for (int c = 0; c < instr.type.components; ++c)
    words[c] = texel(lanes_, terms_, cat(describe(*instr.variable), '.', c), instr.type, args);
  define(instr, words);
}

}  // namespace lockstep::smt
