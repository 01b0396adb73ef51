// Textures and images: a texel is an unknown function of what was asked for.
#include <algorithm>
#include <utility>

#include "ir/semantics/formula.h"
#include "ir/semantics/texels.h"
#include "smt/encode/encoder.h"
#include "smt/encode/ranges.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

std::string describe(const Variable& texture) {
  return cat(texture.space(), '.', static_cast<int>(texture.dimension), texture.arrayed ? "a" : "",
             texture.multisampled ? "m" : "");
}

// Texels have 32-bit channels unless they have wider ones; a narrower result is converted from those.
Word unknown_texel(LaneDomain& lanes, Terms& terms, const std::string& name, Type type, std::span<const Term> args) {
  const Type stored = type.is_bool() || type.bits > 32 ? type.scalar() : type.scalar().with_bits(32);
  const Term term = terms.call({cat(name, '.', to_string(stored)), Symbol::Role::kTexel}, stored.bits, args);
  terms.set_type(term, stored);
  return type.is_float() ? formula::fconvert(lanes.word(term), type.bits) : formula::zext(lanes.word(term), type.bits);
}

// Whether it has any value that may be the same in one subgroup and not in the next.
bool knows_its_subgroup(const Shader& shader) {
  return std::ranges::any_of(shader.functions(), [](const auto& function) {
    return std::ranges::any_of(function->instructions(), [](const Instr* instr) {
      return instr->is(OpClass::kSubgroup) || (instr->op == Op::kLoad && instr->variable->builtin == "SubgroupId");
    });
  });
}

}  // namespace

// Gives the index, less any idle clamp.
Term Encoder::check_descriptor(const Instr& instr, const Variable* variable, Term index, Flag mark) {
  if (variable == nullptr || !variable->is_descriptor_array()) return index;
  const Term count = descriptor_count(*variable);
  index = unclamped(index, count, lanes_.path);
  require_below(instr, index, count, lanes_.path);
  if (!instr.has(kNonUniform)) require_uniform(instr, index, instr.has(mark), false);
  return index;
}

Term Encoder::descriptor_count(const Variable& array) {
  return terms_.constant(32, array.type.length != 0 ? array.type.length : kMaxDescriptors);
}

// Whether lanes do differ is left unknown, so this is excused only where BEFORE takes the same risk, or a greater one:
// an index that is uniform among some lanes is so among fewer.
void Encoder::require_uniform(const Instr& instr, Term index, bool is_marked, bool in_workgroup) {
  const bool may_vary = in_workgroup && (out_.uniformity.varies_by_subgroup(index) ||
                                         (terms_[index].has(kHasState) && knows_its_subgroup(subject_.shader)));
  if (!may_vary && !terms_[index].has(kHasChoice) && out_.uniformity.count_on(index)) return;
  const auto covers = [&](const UndefinedBehaviour& risk) {
    const auto& other = risk.uniform;
    return other && other->index == index && risk.loop == loop_ && terms_.implies(lanes_.path, other->path) &&
           (is_marked || !other->is_marked) && (other->in_workgroup || !in_workgroup);
  };
  if (before_ != nullptr && std::ranges::any_of(before_->undefined_behaviour, covers)) return;

  Term differs = lanes_.differs(lanes_.word(index)).id;
  if (in_workgroup) differs = terms_.any(differs, terms_.call({"differs_in_workgroup"}, 1, {&index, 1}));
  if (is_marked) differs = terms_.both(differs, terms_.call({"needs_non_uniform_on_operand"}, 1));
  const size_t known = out_.undefined_behaviour.size();
  add_undefined_behaviour(differs, instr);
  if (out_.undefined_behaviour.size() > known)
    out_.undefined_behaviour.back().uniform = {index, lanes_.path, is_marked, in_workgroup};
}

Word Encoder::texel(const Instr& tex, Request request, int component) {
  const Variable& texture = *tex.variable;
  const MessageInfo& message = info(request.family);
  const int part = options_.is_any_vulkan ? select_component(request, tex, component) : component;
  std::vector<Term> args = {request.residue.id};
  for (const Word word : request.slots) args.push_back(word.id);
  if (message.implicit_lod && !options_.is_any_vulkan) {
    for (const Slot name : {Slot::kU, Slot::kV, Slot::kR}) args.push_back(lanes_.quad(request[name]).id);
  }
  if (texture.dimension == Dimension::kSubpass) args.push_back(terms_.lane());  // Relative to the lane's own pixel.

  const bool has_sampler = options_.is_any_vulkan ? !has_own_sampler(tex) : tex.sampler != nullptr;
  const std::string name = cat(message.name, '.', describe(texture), '.', has_sampler ? tex.sampler->space() : "", '.',
                               tex.channel, request.is_float[static_cast<size_t>(Slot::kAi)] ? "" : "p", '.', part);
  const Word value = unknown_texel(lanes_, terms_, name, tex.type, args);
  if (!message.is_query() && !tex.type.is_bool() && !find_slot(tex.message, Slot::kRef)) {
    const Term descriptor = request[Slot::kTextureIndex].id;
    add_fact(assumed_of(
        terms_, options_.assumptions.ranges, texture, {&descriptor, texture.is_descriptor_array() ? 1U : 0U},
        message.is_gather ? tex.channel : component, value.id, tex.type.scalar(), element_of(texture).is_unsigned));
  }
  return value;
}

Words Encoder::texture_size(const Instr& tex, Request request) {
  const Word level = std::exchange(request[Slot::kLod], lanes_.constant(32, 0));
  Request of_levels = request;
  of_levels.family = Message::kLevels;
  Words sizes;
  for (int c = 0; c < tex.type.components; ++c)
    sizes[c] = size_at_level(*tex.variable, c, texel(tex, request, c), level, texel(tex, of_levels, 0));
  return sizes;
}

void Encoder::run_texture(const Instr& tex) {
  Request request = decode_message(tex, options_.target, read_sources(tex));
  Term& texture = request[Slot::kTextureIndex].id;
  texture = check_descriptor(tex, tex.variable, texture, kNonUniformIndex);
  Term& sampler = request[Slot::kSamplerIndex].id;
  sampler = check_descriptor(tex, tex.sampler, sampler, kNonUniformSamplerIndex);
  if (options_.is_any_vulkan) {
    // Vulkan asks no particular accuracy of an implicit derivative.
    lanes_.permissions = options_.contract.as_written ? 0 : kMayRewrite | kMayIgnoreSpecials;
    request = normalise(lanes_, tex, request);
    lanes_.permissions = 0;
    if (tex.message == Message::kSize) return define(tex, texture_size(tex, request));
  }
  Words words;
  for (int c = 0; c < tex.type.components; ++c) words[c] = apply_clamp(tex.clamp, texel(tex, request, c));
  define(tex, words);
}

void Encoder::run_image_access(const Instr& instr) {
  const Variable& image = *instr.variable;
  std::vector<Term> args;
  for (size_t i = 0; i < kImageIndices; ++i) args.push_back(read(instr.src(i))[0].id);
  args[0] = check_descriptor(instr, &image, args[0], kNonUniformIndex);
  if (instr.op != Op::kLoad || image.is_volatile || !describe_coherence(instr).empty())
    return run_ordered_access(instr, {}, std::move(args), kTrue);
  is_just_after_effect_ = false;

  const Term history = out_.memory.read(image_space(image), {}, lanes_.path, out_.memory.now());
  args.push_back(history);
  if (image.dimension == Dimension::kSubpass) args.push_back(terms_.lane());
  Words words;
  for (int c = 0; c < instr.type.components; ++c) {
    words[c] = unknown_texel(lanes_, terms_, cat(describe(image), '.', c), instr.type, args);
    if (terms_[history].is_constant()) {
      add_fact(assumed_of(terms_, options_.assumptions.ranges, image,
                          {args.data(), image.is_descriptor_array() ? 1U : 0U}, c, words[c].id, instr.type.scalar(),
                          element_of(image).is_unsigned));
    }
    if (options_.is_any_vulkan) words[c] = TexelFormat(image).convert(c, words[c]);
  }
  define(instr, words);
}

}  // namespace lockstep::smt
