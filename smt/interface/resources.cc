// Buffers, textures, samplers and images: what descriptor each takes, and what its decorations guarantee and promise.
#include <map>
#include <set>

#include "ir/access.h"
#include "ir/attributes.h"
#include "ir/coherence.h"
#include "ir/foreign.h"
#include "smt/interface/parts.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

constexpr std::string_view kNonWritable = "spirv.NonWritable";
constexpr std::string_view kNonReadable = "spirv.NonReadable";

bool is_buffer(const Variable& variable) {
  return variable.storage == Storage::kUniform || variable.storage == Storage::kBuffer;
}

bool is_resource(const Variable& variable) {
  return is_buffer(variable) || variable.storage == Storage::kTexture || variable.storage == Storage::kSampler ||
         variable.storage == Storage::kImage;
}

bool is_storage(const Variable& variable) {
  return variable.storage == Storage::kImage ||
         (is_buffer(variable) && !has_attribute(variable.attributes, kUniformBlockAttribute) &&
          !has_attribute(variable.attributes, kForeignAttribute));
}

std::string describe(const Variable& variable) {
  return cat('\'', variable.name, "' (set ", variable.set, ", binding ", variable.binding, ')');
}

// All that the descriptor and its view must agree with.
std::string descriptor_type(const Variable& variable, bool is_vulkan) {
  constexpr std::array kDimensions = {"1D", "2D", "3D", "cube", "rectangle", "buffer", "subpass"};
  if (const std::string* type = find_attribute(variable.attributes, kForeignAttribute))
    return *type == kAccelerationStructureType ? "an acceleration structure" : *type;
  if (is_buffer(variable))
    return !is_vulkan ? "a buffer" : (is_storage(variable) ? "a storage buffer" : "a uniform buffer");
  if (variable.storage == Storage::kSampler) return "a sampler";
  const DataType& texel = element_of(variable);
  std::string text = cat(is_storage(variable) ? "a storage image (" : "a sampled image (",
                         kDimensions[static_cast<size_t>(variable.dimension)], variable.arrayed ? ", arrayed" : "",
                         variable.multisampled ? ", multisampled" : "",
                         texel.value.is_float() ? ", float" : (texel.is_unsigned ? ", unsigned" : ", signed"),
                         texel.value.bits == 64 ? ", 64 bits" : "");
  for (const std::string_view name : {kFormatAttribute, std::string_view("InputAttachmentIndex")}) {
    if (const std::string* value = find_attribute(variable.attributes, name)) append(text, ", ", name, ' ', *value);
  }
  return text + ')';
}

bool is_combined(const Variable& variable) {
  return variable.storage == Storage::kTexture && !has_attribute(variable.attributes, kSeparateAttribute) &&
         variable.dimension != Dimension::kBuffer;
}

bool is_wholly(const Variable& variable, std::string_view name) {
  const std::vector<DataType>& fields = element_of(variable).parts;
  const auto has = [&](const DataType& field) { return has_attribute(field.attributes, name); };
  return has_attribute(variable.attributes, name) || (!fields.empty() && std::ranges::all_of(fields, has));
}

// The promise that an access breaks, if any.
std::string_view broken_promise(const Instr* instr) {
  if (!instr->is(OpClass::kMemory) || instr->op == Op::kArrayLength || !is_resource(*instr->variable)) return "";
  const auto has = [&](std::string_view name) {
    return is_decorated(*instr->variable, resolve_access(*instr)->offset, name);
  };
  if (may_write(*instr) && instr->op != Op::kAtomicLoad && has(kNonWritable)) return "NonWritable";
  const bool reads =
      instr->op == Op::kForeignAccess ? !may_write(*instr) : instr->op != Op::kStore && instr->op != Op::kAtomicStore;
  return reads && has(kNonReadable) ? "NonReadable" : "";
}

class Resources {
 public:
  Resources(const Side& before, const Side& after, InterfaceChanges& changes)
      : before_(before),
        after_(after),
        changes_(changes),
        is_vulkan_(before.shader.vulkan_rules && after.shader.vulkan_rules) {
    for (const auto& variable : before.shader.variables()) {
      if (is_resource(*variable)) bindings_[{variable->set, variable->binding}].push_back(variable.get());
    }
  }

  void run() {
    const bool was_kept = !before_.has([](const Instr* instr) { return !broken_promise(instr).empty(); });
    std::set<const Variable*> seen;
    for (const Instr* instr : after_.instructions) {
      for (const Variable* variable : {instr->variable, instr->sampler}) {
        if (variable == nullptr || !is_resource(*variable)) continue;
        const auto old = bindings_.find({variable->set, variable->binding});
        if (seen.insert(variable).second) compare_use(*variable, *instr);
        if (old == bindings_.end()) continue;
        if (instr->is(OpClass::kMemory) && instr->op != Op::kArrayLength) compare_access(old->second, *instr);
      }
      if (const std::string_view promise = was_kept ? broken_promise(instr) : ""; !promise.empty()) {
        changes_.add(true, cat(describe(*instr->variable), " gains ", promise, ", and AFTER does not keep that promise",
                               at_line(*instr)));
      }
    }
    for (const auto& variable : after_.shader.variables()) {
      const bool is_dead = has_attribute(variable->attributes, kDeadUseAttribute);
      if (is_resource(*variable) && is_dead) compare_use(*variable, Instr());
      const auto reads = [&](const Instr* instr) { return instr->variable == variable.get(); };
      if (variable->storage == Storage::kPush && is_vulkan_ && (is_dead || after_.has(reads)))
        compare_push_constants(*variable);
    }
  }

 private:
  using Declarations = std::span<const Variable* const>;

  // A combined descriptor also serves a texture or a sampler alone.
  bool serves(Declarations old, const Variable& variable) const {
    const bool has_sampler = std::ranges::any_of(
        old, [](const Variable* each) { return each->storage == Storage::kSampler || is_combined(*each); });
    if (variable.storage == Storage::kSampler) return has_sampler;
    return (has_sampler || !is_combined(variable) || !is_vulkan_) &&
           std::ranges::any_of(old, [&](const Variable* each) {
             return descriptor_type(*each, is_vulkan_) == descriptor_type(variable, is_vulkan_);
           });
  }

  // VUID-VkComputePipelineCreateInfo-layout-07988: the layout must have each descriptor that is statically used.
  void compare_use(const Variable& variable, const Instr& user) {
    const auto old = bindings_.find({variable.set, variable.binding});
    if (old != bindings_.end()) compare_variable(old->second, variable, user);
    if (!is_vulkan_) return;
    if (old == bindings_.end()) return changes_.add(true, cat("only AFTER uses ", describe(variable), at_line(user)));

    const auto is_there = [&](const Variable* each) {
      return each != nullptr && is_resource(*each) && each->set == variable.set && each->binding == variable.binding;
    };
    // "Descriptor Set Binding": one that is not statically used need not have been written. From SPIR-V 1.4 on, to list
    // it is a use.
    const auto is_dead = [](const Variable* each) { return has_attribute(each->attributes, kDeadUseAttribute); };
    if (std::ranges::none_of(old->second, is_dead) &&
        !before_.has([&](const Instr* instr) { return is_there(instr->variable) || is_there(instr->sampler); }))
      changes_.add(false, cat("only AFTER uses ", describe(variable), ", which BEFORE just declares", at_line(user)));
    const auto does = [&](const Side& side, Op op) {
      return side.has([&](const Instr* instr) { return instr->op == op && is_there(instr->variable); });
    };
    if (does(after_, Op::kLoad) && does(after_, Op::kStore) && !does(before_, Op::kLoad))
      changes_.add(false, cat("only AFTER reads ", describe(variable), ", which other lanes may be writing"));
  }

  // VUID-VkComputePipelineCreateInfo-layout-10069: and a range that holds the whole block of push constants.
  void compare_push_constants(const Variable& block) {
    const auto end_of = [](const Variable& variable) {
      uint64_t end = 0;
      for (const Cell& cell : cells_of(variable, kMaxInterfaceCells))
        end = std::max(end, cell.address + cell.type.scalar_bytes());
      return end;
    };
    uint64_t known = 0;
    for (const auto& old : before_.shader.variables())
      known = std::max(known, old->storage == Storage::kPush ? end_of(*old) : 0);
    if (end_of(block) > known)
      changes_.add(true, cat("the push constants '", block.name, "' take ", known, " bytes before, and ", end_of(block),
                             " after"));
  }

  void compare_variable(Declarations old, const Variable& variable, const Instr& user) {
    const std::string name = describe(*old[0]);
    const auto all = [&](auto test) {
      return std::ranges::all_of(old, [&](const Variable* each) { return test(*each); });
    };
    const auto type_of = [&](const Variable& of) {
      return cat(descriptor_type(of, is_vulkan_), is_combined(of) ? " with a sampler" : "");
    };
    if (!serves(old, variable))
      changes_.add(true,
                   cat(name, " is ", type_of(*old[0]), " before, and ", type_of(variable), " after", at_line(user)));

    const auto count = [](const Variable& of) { return of.is_descriptor_array() ? of.type.length : 1; };
    if (all([&](const Variable& each) { return count(each) != 0 && count(each) < count(variable); }))
      changes_.add(true, cat(name, " has ", count(*old[0]), " descriptors before, and ", count(variable), " after"));
    if (!variable.is_volatile && all([](const Variable& each) { return each.is_volatile; }))
      changes_.add(true, cat(name, " loses Volatile", at_line(user)));
    if (!variable.aliased && all([](const Variable& each) { return each.aliased; })) {
      const auto aliases =
          std::ranges::count_if(before_.shader.variables(), [](const auto& each) { return each->may_overlap(); });
      changes_.add(aliases > 1 || variable.is_descriptor_array(), cat(name, " loses Aliased", at_line(user)));
    }
    for (const std::string_view promise : {kNonWritable, kNonReadable}) {
      if (!is_vulkan_ || !is_storage(variable) || is_wholly(variable, promise)) continue;
      if (all([&](const Variable& each) { return is_wholly(each, promise); }) &&
          needs_feature_without(promise, variable)) {
        changes_.add(true, cat(name, " loses ", promise.substr(promise.find('.') + 1),
                               ", so AFTER needs a device feature that BEFORE does not"));
      }
    }
  }

  // VUID-RuntimeSpirv-NonWritable-06340 and 06341 for stores outside compute shaders, and apiVersion-07954 and 07955
  // for images without a format.
  bool needs_feature_without(std::string_view promise, const Variable& variable) const {
    const auto is_formatless = [](const Variable& each) {
      return each.storage == Storage::kImage && !has_attribute(each.attributes, kFormatAttribute);
    };
    const auto all_promise = [&](auto is_concerned) {
      return std::ranges::all_of(before_.shader.variables(),
                                 [&](const auto& each) { return !is_concerned(*each) || is_wholly(*each, promise); });
    };
    return (is_formatless(variable) && all_promise(is_formatless)) ||
           (promise == kNonWritable && !has_workgroup(before_.shader.stage) && !is_ray_tracing(before_.shader.stage) &&
            all_promise(is_storage));
  }

  // The Vulkan memory model says the same in other words: see compare_coherence().
  void compare_access(Declarations old, const Instr& access) {
    if (has_attribute(after_.shader.attributes, kMemoryModelAttribute)) return;
    const uint64_t offset = resolve_access(access)->offset;
    const auto is_coherent = [&](const Variable* each) { return is_decorated(*each, offset, "Coherent"); };
    if (is_coherent(access.variable) || !std::ranges::any_of(old, is_coherent)) return;
    // Of two views of one binding, AFTER may keep the one that never had it, but not both without it.
    const auto keeps_one = [&](const Instr* instr) {
      return instr->is(OpClass::kMemory) && instr->variable->space() == access.variable->space() &&
             is_coherent(instr->variable);
    };
    if (!std::ranges::all_of(old, is_coherent) && (after_.has(keeps_one) || !before_.has(keeps_one))) return;
    const bool is_plain = access.op == Op::kLoad || access.op == Op::kStore;
    changes_.add(is_plain && !access.variable->is_volatile, cat(describe(*old[0]), " loses Coherent", at_line(access)));
  }

  const Side& before_;
  const Side& after_;
  InterfaceChanges& changes_;
  bool is_vulkan_;
  std::map<std::pair<uint32_t, uint32_t>, std::vector<const Variable*>> bindings_;
};

// As the names of capabilities have it.
std::string_view descriptor_class(const Variable& variable) {
  if (is_buffer(variable)) return is_storage(variable) ? "StorageBuffer" : "UniformBuffer";
  if (variable.dimension == Dimension::kSubpass) return "InputAttachment";
  if (variable.dimension == Dimension::kBuffer)
    return is_storage(variable) ? "StorageTexelBuffer" : "UniformTexelBuffer";
  return is_storage(variable) ? "StorageImage" : "SampledImage";
}

// Without the capability the index must be uniform, or constant, whatever it is marked with. It may well be.
void compare_indexing(const Side& before, const Side& after, InterfaceChanges& changes) {
  const auto declares = [](const Side& side, std::string_view capability) {
    const std::string* all = find_attribute(side.shader.attributes, kCapabilitiesAttribute);
    return all != nullptr && std::ranges::contains(split(*all, ' '), capability);
  };
  for (const Instr* instr : after.instructions) {
    for (const Variable* array : {instr->variable, instr->sampler}) {
      if (array == nullptr || !array->is_descriptor_array()) continue;
      const bool is_marked = (instr->flags & (kNonUniform | kNonUniformIndex | kNonUniformSamplerIndex)) != 0;
      const bool is_constant = instr->is(OpClass::kMemory) && instr->src(0).def->is_const();
      for (const std::string_view way : {"Dynamic", "NonUniform"}) {
        const std::string capability = cat(descriptor_class(*array), "Array", way, "Indexing");
        if (!is_constant && (is_marked || way == "Dynamic") && declares(before, capability) &&
            !declares(after, capability))
          changes.add(false, cat("the shader loses the capability ", capability, at_line(*instr)));
      }
    }
  }
}

}  // namespace

void compare_resources(const Side& before, const Side& after, InterfaceChanges& changes) {
  if (has_attribute(after.shader.attributes, kVersionAttribute)) compare_indexing(before, after, changes);
  Resources(before, after, changes).run();
}

}  // namespace lockstep::smt
