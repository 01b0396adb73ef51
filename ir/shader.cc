#include "ir/shader.h"

#include <algorithm>
#include <cassert>
#include <forward_list>
#include <memory_resource>
#include <unordered_map>

#include "ir/copier.h"
#include "support/random.h"

namespace lockstep {
namespace {

struct LeafKey {
  Op op;
  Type type;
  Bits bits;
  bool operator==(const LeafKey&) const = default;
};

struct LeafHash {
  size_t operator()(const LeafKey& key) const {
    uint64_t hash = (key.type.bits * 8U) + key.type.components;
    for (const uint64_t word : key.bits) hash = (hash + word) * 0x9e3779b97f4a7c15;
    return mix(hash);
  }
};

size_t count_instructions(const Region& region) {
  size_t count = 0;
  for (const Instr& instr : region) {
    ++count;
    for (const Region* inner : instr.regions()) count += count_instructions(*inner);
  }
  return count;
}

// Hands out memory in order, and frees it only at its end. Each chunk is a quarter of all before it, within limits,
// so that adding one instruction to a large function does not ask for much.
class Arena final : public std::pmr::memory_resource {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  ~Arena() override {
    for (void* chunk : chunks_) ::operator delete(chunk);
  }

 private:
  void* do_allocate(size_t bytes, size_t alignment) override {
    if (std::align(alignment, bytes, next_, room_) == nullptr) {
      room_ = std::max(bytes, std::clamp<size_t>(total_ / 4, 12 << 10, 1 << 20));
      total_ += room_;
      chunks_.push_back(next_ = ::operator new(room_));
    }
    room_ -= bytes;
    return std::exchange(next_, static_cast<char*>(next_) + bytes);
  }
  void do_deallocate(void* /*block*/, size_t /*bytes*/, size_t /*alignment*/) override {}
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  SmallVector<void*, 8> chunks_;
  void* next_ = nullptr;
  size_t room_ = 0;
  size_t total_ = 0;
};

}  // namespace

// Instructions lie side by side in the order in which they were made, which is mostly that of the text, so that the
// processor can fetch ahead of a walk. Nothing is freed before the function is.
struct Function::Pool {
  Arena memory;
  std::pmr::forward_list<Instr> instrs{&memory};
  std::pmr::forward_list<Region> regions{&memory};
  std::pmr::unordered_map<LeafKey, Instr*, LeafHash> leaves{&memory};
  uint32_t id_bound = 0;
};

Function::Function() : pool_(std::make_unique<Pool>()), body_(&pool_->regions.emplace_front()) {
  body_->function_ = this;
}

Function::~Function() = default;

Instr* Function::add_param(Type type, Precision precision) {
  return params_.emplace_back(create({.op = Op::kParam, .type = type, .precision = precision}));
}

Instr* Function::constant(Type type, const Bits& bits) {
  Bits clean{};
  for (int c = 0; c < type.components; ++c) clean[c] = bits[c] & low_bits(type.bits);
  Instr*& leaf = pool_->leaves[{Op::kConst, type, clean}];
  if (leaf == nullptr) {
    leaf = create({.op = Op::kConst, .type = type});
    leaf->bits = clean;
  }
  return leaf;
}

Instr* Function::undef(Type type) {
  Instr*& leaf = pool_->leaves[{Op::kUndef, type, {}}];
  if (leaf == nullptr) leaf = create({.op = Op::kUndef, .type = type});
  return leaf;
}

Instr* Function::create(const InstrData& data, Instr* target) {
  Instr& instr = pool_->instrs.emplace_front();
  static_cast<InstrData&>(instr) = data;
  instr.id_ = pool_->id_bound++;
  instr.target_ = target;
  if (target != nullptr && !instr.is_phi()) target->links_.push_back(&instr);
  return &instr;
}

Region* Function::add_region(Instr* construct) {
  Region& region = pool_->regions.emplace_front();
  region.function_ = this;
  region.construct_ = construct;
  construct->regions_.push_back(&region);
  return &region;
}

void Function::erase(Instr* instr) {
  if (instr->is(OpClass::kConstruct)) {
    for (Instr* phi : instr->exit_phis()) release(phi);
  }
  release(instr);
}

void Function::release(Instr* instr) {
  for (Region* region : instr->regions_) {
    while (region->last() != nullptr) release(region->last());
  }
  if (instr->target_ != nullptr && !instr->is_phi()) {
    for (Instr* phi : instr->fed_phis()) phi->remove_incoming(instr);
    auto& jumps = instr->target_->links_;
    jumps.resize(std::ranges::remove(jumps, instr).begin() - jumps.begin());
  }
  instr->set_srcs({});
  if (instr->is_phi()) instr->links_.clear();
  instr->target_ = nullptr;
  if (!instr->uses_.empty()) instr->replace_uses(undef(instr->type));
  if (instr->region_ != nullptr) instr->region_->unlink(instr);
}

uint32_t Function::id_bound() const { return pool_->id_bound; }

std::vector<Instr*> Function::instructions() const {
  std::vector<Instr*> all;
  all.reserve(id_bound());
  collect_instructions(body(), all);
  return all;
}

void collect_instructions(const Region& region, std::vector<Instr*>& out) {
  for (Instr& instr : region) {
    out.push_back(&instr);
    for (const Region* inner : instr.regions()) collect_instructions(*inner, out);
  }
}

Shader::Shader() { add_function("main"); }

Function& Shader::add_function(std::string name) {
  functions_.push_back(std::make_unique<Function>());
  functions_.back()->name = std::move(name);
  return *functions_.back();
}

Function* Shader::find_function(std::string_view name) const {
  for (const auto& function : functions_) {
    if (function->name == name) return function.get();
  }
  return nullptr;
}

void Shader::remove_function(const Function* function) {
  assert(function != &entry());
  std::erase_if(functions_, [&](const auto& owned) { return owned.get() == function; });
}

Variable* Shader::add_variable(Variable variable) {
  variable.id = static_cast<uint32_t>(variables_.size());
  return variables_.emplace_back(std::make_unique<Variable>(std::move(variable))).get();
}

void Shader::remove_variable(const Variable* variable) {
  const uint32_t first = variable->id;
  variables_.erase(variables_.begin() + first);
  for (uint32_t id = first; id < variables_.size(); ++id) variables_[id]->id = id;
}

size_t Shader::instruction_count() const {
  size_t count = 0;
  for (const auto& function : functions_) count += count_instructions(function->body());
  return count;
}

Shader Shader::clone() const {
  Shader copy;
  static_cast<ShaderInfo&>(copy) = *this;
  copy.variables_.reserve(variables_.size());
  for (const auto& variable : variables_) copy.add_variable(*variable);
  copy.entry().name = entry().name;
  std::unordered_map<const Function*, Function*> copies;
  for (const auto& function : functions().subspan(1)) copies[function.get()] = &copy.add_function(function->name);
  for (size_t i = 0; i < functions_.size(); ++i) {
    copy_function(*functions_[i], *copy.functions_[i]);
    for (Instr* instr : copy.functions_[i]->instructions()) {
      if (instr->variable != nullptr) instr->variable = copy.variables_[instr->variable->id].get();
      if (instr->sampler != nullptr) instr->sampler = copy.variables_[instr->sampler->id].get();
      if (instr->callee != nullptr) instr->callee = copies[instr->callee];
    }
  }
  return copy;
}

}  // namespace lockstep
