#include "ir/source/interface.h"

#include <algorithm>
#include <cctype>
#include <deque>
#include <set>

#include "ir/source/layout.h"
#include "ir/source/places.h"
#include "support/strings.h"

namespace lockstep::source {
namespace {

using Origin = Side::Origin;
using spv::Decoration;
using spv::StorageClass;
using Binding = std::pair<uint32_t, uint32_t>;  // With its set first.

// The blocks in which glslang gathers loose uniforms and atomic counters.
bool is_loose_block(std::string_view name) { return name == "gl_DefaultUniformBlock" || name == "$Global"; }
bool is_counter_block(std::string_view name) { return name.starts_with("gl_AtomicCounterBlock"); }

// An .ssa file has only letters, digits and underscores in its names.
bool is_spelled_alike(std::string_view one, std::string_view other) {
  const auto plain = [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 ? letter : '_'; };
  return !one.empty() && std::ranges::equal(one, other, {}, plain, plain);
}

std::optional<Binding> binding_of(const Module& module, uint32_t id) {
  return module.decoration({id}, Decoration::Binding).transform([&](uint32_t binding) {
    return Binding{module.decoration({id}, Decoration::DescriptorSet).value_or(0), binding};
  });
}

// A variable or a member in one range of places.
struct Entry {
  Side* side;
  Module::Subject subject;
  Claim claim;
  std::string instance = {};  // Of a block: its variable's name. A module that Lockstep wrote has only that.
  std::string type = {};      // If not empty, the other source must have the same for that name.
};

using Entries = std::deque<Entry>;

// A block goes by its own name and not by its instance's, as in OpenGL. HLSL's buffers may share a type.
Entry entry_for(Side& side, const Module::Global& global) {
  const Module& module = side.module;
  const uint32_t type = module.innermost(global.type);
  const bool is_block =
      module.decoration({type}, Decoration::Block) || module.decoration({type}, Decoration::BufferBlock);
  Entry entry{&side, {global.id}, {module.name({global.id})}};
  if (is_block && (side.origin != Origin::kHlsl || entry.claim.name.empty()))
    entry.instance = std::exchange(entry.claim.name, module.name({type}));
  return entry;
}

class Placer {
 public:
  explicit Placer(std::span<Side> sides) : sides_(sides) {}

  Result<> run() {
    return compare_traits()
        .and_then([&] { return place_varyings(StorageClass::Input); })
        .and_then([&] { return place_varyings(StorageClass::Output); })
        .and_then([&] { return place_descriptors(); })
        .and_then([&] { return place_members(); });
  }

 private:
  bool has(Origin origin) const { return std::ranges::contains(sides_, origin, &Side::origin); }

  Result<> compare_traits() const {
    for (const auto& [name, uniform] : sides_.front().declarations.uniforms) {
      const auto other = sides_.back().declarations.uniforms.find(name);
      if (other == sides_.back().declarations.uniforms.end() || other->second.traits == uniform.traits) continue;
      return unsupported(cat("matching '", name, "' by name: one shader declares it with '", uniform.traits,
                             "' and the other with '", other->second.traits, "'"));
    }
    return {};
  }

  // A uniform with a location is known by that, unless the other shader has only its name to go by.
  std::string uniform_key(const Side& side, const std::string& name) const {
    const std::string root = name.substr(0, name.find_first_of(".["));  // A struct's sampler is "light.map".
    const auto found = side.declarations.uniforms.find(root);
    if (found == side.declarations.uniforms.end() || has(Origin::kModule)) return name;
    for (const Side& any : sides_) {
      const auto same = any.declarations.uniforms.find(root);
      if (same != any.declarations.uniforms.end() && !same->second.location) return name;
    }
    return cat("location ", *found->second.location, name.substr(root.size()));
  }

  // What a module calls by the name of a source's entry gets just that name. What it leaves nameless holds no place, so
  // a module that was made from this source and then stripped still matches it.
  static void name_as_in_source(Entries& entries) {
    for (Entry& entry : entries) {
      if (entry.side->origin != Origin::kModule) continue;
      const std::string own = entry.claim.name.empty() ? entry.instance : entry.claim.name;
      const auto fits = [&](const Entry& other) {
        if (other.side->origin == Origin::kModule) return false;
        return is_spelled_alike(own, other.claim.name) ||
               (is_spelled_alike(entry.instance, other.instance) && entry.claim.name.empty()) ||
               (other.side->origin == Origin::kHlsl && is_spelled_alike(entry.instance, other.claim.name));
      };
      const auto found = std::ranges::find_if(entries, fits);
      entry.claim.name = found == entries.end() ? own : found->claim.name;
    }
    std::erase_if(entries,
                  [](const Entry& entry) { return entry.side->origin == Origin::kModule && entry.claim.name.empty(); });
  }

  static Result<> assign(Entries& entries, Decoration kind) {
    name_as_in_source(entries);
    std::map<std::string, std::string> types;
    std::vector<Claim*> claims;
    for (Entry& entry : entries) {
      claims.push_back(&entry.claim);
      if (entry.type.empty() || entry.side->origin == Origin::kModule) continue;
      const std::string& first = types.emplace(entry.claim.name, entry.type).first->second;
      if (first == entry.type) continue;
      return unsupported(cat("matching '", entry.claim.name, "' by name: it is ", first, " in one shader and ",
                             entry.type, " in the other"));
    }
    if (Result<> settled = settle(claims); !settled) return settled;
    for (const Entry& entry : entries) {
      // A block whose members have locations needs none itself.
      if (entry.side->origin == Origin::kModule || (kind == Decoration::Location && entry.subject.member)) continue;
      if (*entry.claim.place > UINT32_MAX)
        return unsupported(cat("'", entry.claim.name, "' at an offset beyond 4 GiB"));
      entry.side->module.decorate(entry.subject, kind, static_cast<uint32_t>(*entry.claim.place));
    }
    return {};
  }

  // Without the array that holds one for each vertex.
  static uint32_t located_type(const Side& side, const Module::Global& global) {
    const Module& module = side.module;
    const bool is_input = global.storage == StorageClass::Input;
    const bool is_patch = module.decoration({global.id}, Decoration::Patch) ||
                          module.decoration({module.innermost(global.type), 0}, Decoration::Patch);
    const bool is_arrayed = side.stage == Stage::kTessControl ||
                            (is_input ? side.stage == Stage::kTessEvaluation || side.stage == Stage::kGeometry
                                      : side.stage == Stage::kMesh);
    const Module::Instruction& type = module.definition(global.type);
    return is_arrayed && !is_patch && type.op == spv::Op::OpTypeArray ? type.operands[1] : global.type;
  }

  void add_varying(Entries& entries, Side& side, const Module::Global& global) const {
    const Module& module = side.module;
    const uint32_t inner = module.innermost(global.type);
    if (module.decoration({global.id}, Decoration::BuiltIn) || module.decoration({inner, 0}, Decoration::BuiltIn))
      return;
    Entry entry = entry_for(side, global);
    if (module.decoration({inner, 0}, Decoration::Location)) {
      for (uint32_t i = 0; i < module.members(inner).size(); ++i) {
        entry.subject = {inner, i};
        entry.claim.size = count_locations(module, module.members(inner)[i]);
        entry.claim.place = module.decoration({inner, i}, Decoration::Location).value_or(0);
        entries.push_back(entry);
      }
      return;
    }
    entry.claim.size = count_locations(module, located_type(side, global));
    entry.claim.place = module.decoration({global.id}, Decoration::Location);
    if (!entry.claim.place && !module.members(inner).empty()) entry.type = describe_type(module, inner);
    if (is_among(entry.claim.name, "gl_FragColor gl_FragData") && !entry.claim.place) entry.claim.place = 0;

    // glslang has numbered HLSL's in their order, as the other shader's compiler will have unless it too is glslang.
    const auto has_only_semantics = [](const Side& any) { return any.origin == Origin::kHlsl && !any.gives_locations; };
    const std::string semantic = module.text_decoration({global.id}, Decoration::UserSemantic);
    if (std::ranges::all_of(sides_, has_only_semantics) && !semantic.empty() && !is_colour(side, global.storage)) {
      entry.claim.name = cat(semantic, std::isdigit(static_cast<unsigned char>(semantic.back())) != 0 ? "" : "0");
      // The members of a struct may have one semantic between them.
      const auto is_taken = [&](const Entry& other) {
        return other.side == &side && other.claim.name == entry.claim.name;
      };
      while (std::ranges::any_of(entries, is_taken)) entry.claim.name += '+';
      entry.claim.preferred = std::exchange(entry.claim.place, std::nullopt);
    }
    entries.push_back(std::move(entry));
  }

  static bool is_colour(const Side& side, StorageClass storage) {
    return side.stage == Stage::kFragment && storage == StorageClass::Output;
  }

  // In ES a fragment shader's only output is at location 0. Elsewhere the application may bind it by name, but beside a
  // shader that has no such output it can only be meant as the first.
  static void place_only_colour(Entries& entries, const Side& side) {
    const auto own = std::ranges::find(entries, &side, &Entry::side);
    if (std::ranges::count(entries, &side, &Entry::side) != 1 || own->claim.place) return;
    const auto goes_by_name = [&](const Entry& other) {
      return other.side != &side && (!other.claim.place || other.claim.name == own->claim.name);
    };
    if (side.is_es || std::ranges::none_of(entries, goes_by_name)) own->claim.place = 0;
  }

  // glslang counts HLSL's locations from 0 whatever [[vk::location]] has taken, and takes an SV_ semantic that it does
  // not know for a varying. Which of two in one place was meant to be there is lost by now.
  static Result<> refuse_overlaps(const Entries& entries, const Side& side) {
    std::map<uint64_t, const Entry*> owners;
    for (const Entry& entry : entries) {
      for (uint64_t i = 0; entry.side == &side && entry.claim.place && i < entry.claim.size; ++i) {
        const Entry* owner = owners.emplace(*entry.claim.place + i, &entry).first->second;
        if (owner == &entry) continue;
        return unsupported(cat("HLSL in which glslang gives '", owner->claim.name, "' and '", entry.claim.name,
                               "' one location; give each a [[vk::location]] of its own"));
      }
    }
    return {};
  }

  Result<> place_varyings(StorageClass storage) {
    Entries entries;
    for (Side& side : sides_) {
      for (const Module::Global& global : side.module.globals()) {
        if (global.storage == storage) add_varying(entries, side, global);
      }
    }
    for (const Side& side : sides_) {
      if (is_colour(side, storage)) {
        place_only_colour(entries, side);
      } else if (side.origin == Origin::kHlsl) {
        if (Result<> apart = refuse_overlaps(entries, side); !apart) return apart;
      }
    }
    return assign(entries, Decoration::Location);
  }

  // Where a block and a texture both have binding 0, the first kind keeps it.
  std::map<Binding, BindingKind> first_kinds() const {
    std::map<Binding, BindingKind> first;
    for (const Side& side : sides_) {
      if (side.origin != Origin::kOpenGl && side.origin != Origin::kHlsl) continue;
      for (const auto& [id, kind] : side.bound) {
        BindingKind& kept = first.emplace(*binding_of(side.module, id), kind).first->second;
        kept = std::min(kept, kind);
      }
    }
    return first;
  }

  Result<> place_descriptors() {
    const std::map<Binding, BindingKind> first = first_kinds();
    std::map<uint32_t, Entries> sets;
    for (Side& side : sides_) {
      for (const Module::Global& global : side.module.globals()) {
        const std::optional<Binding> binding = binding_of(side.module, global.id);
        if (!binding) continue;
        Entry entry = entry_for(side, global);
        const auto bound = side.bound.find(global.id);
        if (side.origin == Origin::kModule || side.origin == Origin::kVulkan) {
          entry.claim.place = binding->second;
        } else if (bound == side.bound.end()) {
          entry.claim.name = uniform_key(side, entry.claim.name);
        } else if (side.origin == Origin::kRelaxed || first.at(*binding) == bound->second || has(Origin::kVulkan) ||
                   module_has(*binding, entry)) {
          entry.claim.place = binding->second;
        } else if (!has(Origin::kModule)) {
          entry.claim.name = cat("binding ", binding->second, " of kind ", static_cast<int>(bound->second));
        }
        sets[binding->first].push_back(std::move(entry));
      }
    }
    for (auto& [set, entries] : sets) {
      if (Result<> done = assign(entries, Decoration::Binding); !done) return done;
    }
    return {};
  }

  // Whether the other shader is a module that has left this variable at the binding that the source gives it.
  bool module_has(Binding binding, const Entry& entry) const {
    for (Side& side : sides_) {
      if (side.origin != Origin::kModule) continue;
      for (const Module::Global& global : side.module.globals()) {
        if (binding_of(side.module, global.id) == binding && entry_for(side, global).claim.name == entry.claim.name)
          return true;
      }
    }
    return false;
  }

  // Returns whether they go by name.
  bool add_members(Entries& entries, Side& side, uint32_t block) const {
    const Module& module = side.module;
    const std::string name = side.origin == Origin::kModule ? "" : module.name({block});
    const bool by_name = is_loose_block(name) || side.declarations.blocks_without_layout.contains(name);
    uint64_t next_counter = 0;
    for (uint32_t i = 0; i < module.members(block).size(); ++i) {
      const uint32_t type = module.members(block)[i];
      Entry entry{
          &side, {block, i}, {module.name({block, i}), count_bytes(module, {block, i}), safe_alignment(module, type)}};
      entry.claim.is_unbounded = module.innermost(type) != type && !module.length(type);
      const std::optional<uint32_t> offset = module.decoration({block, i}, Decoration::Offset);
      if (!offset) continue;
      if (is_counter_block(name)) {
        const auto counter = side.declarations.uniforms.find(entry.claim.name);
        const bool has_offset = counter != side.declarations.uniforms.end() && counter->second.offset;
        entry.claim.place = has_offset ? *counter->second.offset : next_counter;
        next_counter = *entry.claim.place + entry.claim.size;
      } else if (by_name) {
        // Nothing may be put in the padding at the end of a struct.
        if (!module.members(type).empty()) entry.claim.size += -entry.claim.size % entry.claim.alignment;
        entry.type = describe_type(module, type);
        if (is_loose_block(name)) {
          entry.claim.name = uniform_key(side, entry.claim.name);
        } else {
          entry.claim.preferred = offset;
        }
      } else {
        entry.claim.place = offset;
      }
      entries.push_back(std::move(entry));
    }
    return by_name || is_counter_block(name);
  }

  Result<> place_members() {
    std::map<Binding, Entries> blocks;
    std::set<Binding> by_name;
    for (Side& side : sides_) {
      for (const Module::Global& global : side.module.globals()) {
        const std::optional<Binding> binding = binding_of(side.module, global.id);
        if (binding && add_members(blocks[*binding], side, side.module.innermost(global.type)))
          by_name.insert(*binding);
      }
    }
    for (const Binding& binding : by_name) {
      if (Result<> done = assign(blocks[binding], Decoration::Offset); !done) return done;
    }
    return {};
  }

  std::span<Side> sides_;
};

}  // namespace

Result<> place_by_name(std::span<Side> sides) { return Placer(sides).run(); }

}  // namespace lockstep::source
