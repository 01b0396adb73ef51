// Each scalar or vector of a variable is a slot. One walk over the tree keeps the value of every slot, and a trail of
// the changes, which is undone on leaving a region. A break notes what changed since its construct began, and where the
// breaks disagree there is a phi. A loop starts with a phi for each slot that it writes. The cost follows the number
// of changes; copying all slots at each branch, or searching backwards from each load, would be quadratic.
#include "ir/transform/promote.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>

#include "ir/access.h"
#include "ir/attributes.h"
#include "ir/builder.h"
#include "ir/sizes.h"

namespace lockstep {
namespace {

struct Place {
  uint64_t offset = 0;
  const DataType* type = nullptr;
  int component = -1;  // Or the whole value.
  Precision precision = Precision::kNone;
};

// Where a load or store lands, if its indices are constants within their bounds.
std::optional<Place> place_of(const Instr& access) {
  if (access.op != Op::kLoad && access.op != Op::kStore) return std::nullopt;
  Place place{.type = &access.variable->type, .precision = access.variable->precision};
  for (const Operand& source : access.srcs().first(index_count(access))) {
    if (!source.def->is_const()) return std::nullopt;
    const uint64_t index = source.constant_bits()[0];
    const DataType& type = *place.type;
    if (type.shape == DataType::Shape::kValue) {
      if (index >= type.value.components) return std::nullopt;
      place.component = static_cast<int>(index);
    } else if (type.shape == DataType::Shape::kStruct) {
      place.type = &type.parts[index];
      place.offset += place.type->offset;
      if (place.type->precision != Precision::kNone) place.precision = place.type->precision;
    } else {
      if (index >= type.length) return std::nullopt;
      place.type = type.parts.data();
      place.offset += index * type.stride;
    }
  }
  return place;
}

// Whether it does nothing but allow its value to be rounded, so that allowing it once more adds nothing.
bool is_relaxed_copy(const Operand& value) {
  return is_relaxed(value.def->precision) && (value.def->op == Op::kMov || value.def->is_phi());
}

Instr* after_phis(Instr* at) {
  while (at->is_phi()) at = at->next();
  return at;
}

class Promoter {
 public:
  Promoter(Function& function, const std::vector<bool>& chosen) : function_(function), chosen_(chosen) {}

  void run() {
    walk(function_.body());
    remove_trivial_phis(function_);
  }

 private:
  struct Slot {
    const Variable* variable;
    Place place;
    Operand value;
    uint32_t scope = 0;  // The last one that put it on the trail.
  };
  struct Change {
    size_t slot;
    Operand value;
    uint32_t scope;
  };
  struct Exit {
    Instr* jump;
    std::unordered_map<size_t, Operand> changed;
  };
  struct Frame {
    size_t mark = 0;
    std::vector<std::pair<size_t, Instr*>> header_phis;
    std::vector<Exit> exits;
  };

  bool is_chosen(const Instr& instr) const { return instr.variable != nullptr && chosen_[instr.variable->id]; }

  size_t slot_of(const Instr& access, const Place& place) {
    const auto [at, is_new] = numbers_.try_emplace({access.variable->id, place.offset}, slots_.size());
    if (is_new) slots_.push_back({access.variable, place, function_.undef(place.type->value)});
    return at->second;
  }

  void write(size_t number, Operand value) {
    Slot& slot = slots_[number];
    if (slot.scope != scope_) trail_.push_back({number, slot.value, slot.scope});
    slot.scope = scope_;
    slot.value = value;
  }

  void undo(size_t mark) {
    for (; trail_.size() > mark; trail_.pop_back()) {
      slots_[trail_.back().slot].value = trail_.back().value;
      slots_[trail_.back().slot].scope = trail_.back().scope;
    }
  }

  static Builder builder_for(Instr& at, const Slot& slot) {
    Builder b = Builder::before(&at);
    const Type type = slot.place.type->value;
    if (!type.is_bool()) b.precision = slot.place.precision;
    if (is_relaxed(b.precision) && type.is_int() && slot.place.type->is_unsigned) b.flags = kUnsigned;
    return b;
  }

  // `before` is the first instruction after the phis of that place. Finding it anew for each would be quadratic.
  Instr* add_phi(Instr& construct, const Slot& slot, Instr* before) {
    const Builder b = builder_for(construct, slot);
    Instr* phi = function_.create(
        {.op = Op::kPhi, .type = slot.place.type->value, .precision = b.precision, .flags = b.flags}, &construct);
    before->region()->insert(before, phi);
    phi->location = b.location;
    phi->name = slot.variable->name;
    return phi;
  }

  void load(Instr& access) {
    const Place place = *place_of(access);
    Operand value = slots_[slot_of(access, place)].value;
    if (place.component >= 0) value = value.component(place.component);
    if (is_relaxed(access.precision) && !is_relaxed_copy(value)) {
      value = Builder::before(&access).emit({.type = access.type, .precision = access.precision, .flags = access.flags},
                                            {value});
    }
    access.replace_uses(value);
    function_.erase(&access);
  }

  void store(Instr& access) {
    const Place place = *place_of(access);
    const size_t number = slot_of(access, place);
    Builder b = builder_for(access, slots_[number]);
    Operand value = access.srcs().back();
    if (place.component >= 0) {
      std::vector<Operand> scalars;
      for (int c = 0; c < place.type->value.components; ++c) {
        scalars.push_back(c == place.component ? value : slots_[number].value.component(c));
      }
      value = b.vec(scalars);
    } else if (is_relaxed(b.precision) && !is_relaxed_copy(value) && value.def->op != Op::kUndef &&
               !has_attribute(access.variable->attributes, kTemporaryAttribute)) {
      value = b.mov(value);
    }
    if (value.def->name.empty() && value.def->region() != nullptr) value.def->name = access.variable->name;
    write(number, value);
    function_.erase(&access);
  }

  void open_loop(Instr& loop, Frame& frame) {
    std::vector<Instr*> body;
    collect_instructions(*loop.regions()[0], body);
    std::set<size_t> written;
    for (const Instr* instr : body) {
      if (instr->op == Op::kStore && is_chosen(*instr)) written.insert(slot_of(*instr, *place_of(*instr)));
    }
    Instr* before = after_phis(loop.regions()[0]->first());
    for (const size_t number : written) {
      Instr* phi = add_phi(loop, slots_[number], before);
      phi->add_incoming(&loop, slots_[number].value);
      frame.header_phis.emplace_back(number, phi);
      write(number, phi);
    }
  }

  void join(Instr& construct, const std::vector<Exit>& exits) {
    std::set<size_t> changed;
    for (const Exit& exit : exits) {
      for (const auto& [number, value] : exit.changed) changed.insert(number);
    }
    Instr* before = after_phis(construct.next());
    for (const size_t number : changed) {
      const auto value_at = [&](const Exit& exit) {
        const auto found = exit.changed.find(number);
        return found != exit.changed.end() ? found->second : slots_[number].value;
      };
      Operand value = value_at(exits[0]);
      if (!std::ranges::all_of(exits, [&](const Exit& exit) { return value_at(exit) == value; })) {
        value = add_phi(construct, slots_[number], before);
        for (const Exit& exit : exits) value.def->add_incoming(exit.jump, value_at(exit));
      }
      write(number, value);
    }
  }

  void walk_construct(Instr& construct) {
    const uint32_t outer = scope_;
    Frame& frame = frames_[&construct];
    frame.mark = trail_.size();
    for (Region* region : construct.regions()) {
      scope_ = ++scopes_;
      if (construct.op == Op::kLoop) open_loop(construct, frame);
      walk(*region);
      undo(frame.mark);
    }
    scope_ = outer;
    join(construct, frame.exits);
    frames_.erase(&construct);
  }

  void walk(Region& region) {
    for (Instr& instr : region) {
      if (is_chosen(instr)) {
        instr.op == Op::kLoad ? load(instr) : store(instr);
      } else if (instr.is(OpClass::kConstruct)) {
        walk_construct(instr);
      } else if (instr.op == Op::kContinue) {
        for (const auto& [number, phi] : frames_[instr.target()].header_phis) {
          phi->add_incoming(&instr, slots_[number].value);
        }
      } else if (instr.op == Op::kBreak) {
        Frame& frame = frames_[instr.target()];
        Exit& exit = frame.exits.emplace_back(&instr);
        for (const Change& change : std::span(trail_).subspan(frame.mark)) {
          exit.changed[change.slot] = slots_[change.slot].value;
        }
      }
    }
  }

  Function& function_;
  const std::vector<bool>& chosen_;
  std::map<std::pair<uint32_t, uint64_t>, size_t> numbers_;
  std::vector<Slot> slots_;
  std::vector<Change> trail_;
  std::unordered_map<const Instr*, Frame> frames_;
  uint32_t scope_ = 0;
  uint32_t scopes_ = 0;
};

}  // namespace

void remove_trivial_phis(Function& function) {
  std::vector<Instr*> phis = function.instructions();
  std::erase_if(phis, [](const Instr* instr) { return !instr->is_phi(); });
  while (!phis.empty()) {
    Instr* phi = phis.back();
    phis.pop_back();
    if (phi->region() == nullptr) continue;
    const auto is_other = [&](const Operand& source) { return source != Operand(phi); };
    const auto other = std::ranges::find_if(phi->srcs(), is_other);
    if (other == phi->srcs().end()) continue;
    const Operand only = *other;
    if (only.def == phi) continue;
    if (std::ranges::any_of(phi->srcs(), [&](const Operand& s) { return is_other(s) && s != only; })) continue;
    for (const Use& use : phi->uses()) {
      if (use.user->is_phi()) phis.push_back(use.user);
    }
    phi->replace_uses(only);
    function.erase(phi);
  }
}

bool promote_locals(Shader& shader, Promote which) {
  std::vector<bool> chosen;
  // An index that is within the default length of an array need not be within every other.
  const bool sizes_are_fixed = has_attribute(shader.attributes, kUnrolledAttribute);
  for (const auto& variable : shader.variables()) {
    chosen.push_back(variable->storage == Storage::kLocal && !variable->is_volatile &&
                     (sizes_are_fixed || !has_sized_array(*variable)) &&
                     (which == Promote::kAll || has_attribute(variable->attributes, kTemporaryAttribute)));
  }
  for (const auto& function : shader.functions()) {
    for (const Instr* instr : function->instructions()) {
      if (instr->variable != nullptr && chosen[instr->variable->id] && !place_of(*instr)) {
        chosen[instr->variable->id] = false;
      }
    }
  }
  if (!std::ranges::contains(chosen, true)) return false;
  for (const auto& function : shader.functions()) Promoter(*function, chosen).run();
  for (size_t id = chosen.size(); id-- > 0;) {
    if (chosen[id]) shader.remove_variable(shader.variables()[id].get());
  }
  return true;
}

}  // namespace lockstep
