// Memory after lowering: a byte offset into a buffer or another block, or an address. Each block is an array with a
// scalar at every offset, so no access is out of bounds, and a load that is hoisted reads an unknown value.

#include "ir/access.h"
#include "ir/nir/import/context.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

// clang-format off
enum class Memory : uint8_t { kUbo, kSsbo, kShared, kPush, kConstant, kKernelInput, kTaskPayload, kScratch, kGlobal, kFixedGlobal };
// clang-format on

// Its sources are any value that it stores, any descriptor, the offset or address, and any values of an atomic.
struct Family {
  std::string_view name;  // After "load_" or "store_", or before "_atomic".
  Memory memory;
};

constexpr Family kFamilies[] = {{"ubo", Memory::kUbo},
                                {"ubo_vec4", Memory::kUbo},
                                {"ssbo", Memory::kSsbo},
                                {"shared", Memory::kShared},
                                {"shared2_amd", Memory::kShared},
                                {"push_constant", Memory::kPush},
                                {"constant", Memory::kConstant},
                                {"kernel_input", Memory::kKernelInput},
                                {"task_payload", Memory::kTaskPayload},
                                {"scratch", Memory::kScratch},
                                {"global", Memory::kGlobal},
                                {"global_amd", Memory::kGlobal},
                                {"global_constant", Memory::kFixedGlobal},
                                {"global_constant_offset", Memory::kFixedGlobal},
                                {"smem_amd", Memory::kFixedGlobal}};

DataType at_every_offset(Type scalar) {
  DataType array = DataType::array(DataType::of(scalar), kEveryOffset);
  array.stride = 1;
  return array;
}

class OffsetAccess {
 public:
  OffsetAccess(Context& c, const Family& family, size_t first, bool is_atomic)
      : c_(c), family_(family), manner_(is_atomic ? Manner() : c.manner()), next_(first) {
    const Memory memory = family.memory;
    if (memory == Memory::kUbo || memory == Memory::kSsbo) descriptor_ = c.value(next_++);
    const bool is_address = memory == Memory::kGlobal || memory == Memory::kFixedGlobal;
    start_ = c.resize(c.scalar(next_++), is_address ? 64 : 32, false);
    if (c.number("offset_shift") != 0) start_ = c.times(start_, uint64_t{1} << (c.number("offset_shift") % 32));
    start_ = c.add(start_, is_address ? to_signed(c.number("base"), 32) : c.number("base"));
    if (family.name == "ubo_vec4")
      start_ = c.add(c.times(start_, 16), uint64_t{c.number("component")} * c.at->bits / 8);
    if (is_address && (family.name.ends_with("_amd") || family.name.ends_with("_offset")))
      offset_ = c.index(is_atomic ? c.at->sources.size() - 1 : next_);
    if (memory == Memory::kConstant) {
      ++c.uses.constant_loads;
      c.uses.assumptions.emplace("both prints have the same constant data, which the text leaves out");
    }
    c.uses.forms.insert(cat(is_address ? "addresses" : "byte offsets", " into ", block_name()));
    c.uses.assumptions.emplace("each access is aligned to its scalars, and as it states");
  }

  size_t next_source() const { return next_; }

  Operand load(int component, Type type) {
    if (type.is_bool()) return c_.as(load(component, kI32), type);
    if (is_fixed()) return c_.unknown("constant_memory", type, {position(component, type)});
    if (family_.memory == Memory::kScratch && type.bits == 64)
      return c_.op(Op::kPack64, {load(2 * component, kI32), load((2 * component) + 1, kI32)});
    return c_.load(place(component, type));
  }

  void store(int component, Operand value) {
    if (value.type().is_bool()) value = c_.as(value, kI32);
    if (family_.memory != Memory::kScratch || value.type().bits != 64)
      return c_.store(place(component, Context::type_of(value.type().bits, Kind::kInt)), value);
    store(2 * component, c_.resize(value, 32));
    store((2 * component) + 1, c_.op(Op::kUnpack64High, {c_.as_int(value)}));
  }

  Place place(int component, Type type) {
    const Operand at = position(component, type);
    if (family_.memory == Memory::kGlobal) return place_at_address(c_, at, type, manner_);
    if (family_.memory == Memory::kScratch) return scratch(at, type);
    Operand index;
    Variable block = descriptor_.empty() ? plain_block() : buffer_at(c_, descriptor_, block_name(), manner_, index);
    const std::string key =
        cat("bytes ", block.space(), to_string(type), int{manner_.is_coherent}, int{manner_.is_volatile});
    Place place{.type = type};
    place.variable = c_.variable(key, [&] {
      if (block.name.empty()) block.name = cat(block_name(), '_', block.set, '_', block.binding);
      block.type = at_every_offset(type);
      if (index.def == nullptr) return block;
      block.type = DataType::array(block.type, 0);
      block.type.stride = kDescriptorStride;
      return block;
    });
    if (index.def != nullptr) place.indices.push_back(index);
    place.indices.push_back(at);
    return place;
  }

 private:
  bool is_fixed() const {
    return family_.memory == Memory::kFixedGlobal || (family_.memory == Memory::kGlobal && manner_.is_reorderable);
  }

  std::string_view block_name() const {
    if (is_fixed()) return "constant_memory";
    return std::ranges::find(kFamilies, family_.memory, &Family::memory)->name;
  }

  Operand position(int component, Type type) {
    uint64_t distance = uint64_t{1} * component * type.scalar_bytes();
    // Its two components lie where its indices say, in units of their size or of 64 times that.
    if (family_.name == "shared2_amd")
      distance = uint64_t{c_.number(component == 0 ? "offset0" : "offset1")} * type.scalar_bytes() *
                 (c_.number("st64") != 0 ? 64 : 1);
    return c_.add(offset_.def != nullptr ? c_.b.iadd(start_, c_.resize(offset_, 64, false)) : start_, distance);
  }

  Variable plain_block() {
    const std::string name(block_name());
    if (family_.memory == Memory::kShared && has_workgroup(c_.shader.stage))
      return {.name = name, .storage = Storage::kShared, .aliased = true};
    // The next stage reads a task's payload, and the shared memory of a stage that a driver has merged with it.
    const bool is_written = family_.memory == Memory::kShared ||
                            (family_.memory == Memory::kTaskPayload && c_.shader.stage == Stage::kTask);
    return {.name = name,
            .storage = is_written ? Storage::kBuffer : Storage::kUniform,
            .set = c_.layouts.invented_set(name)};
  }

  // Each lane has its own, and the header gives its size.
  Place scratch(Operand offset, Type type) {
    if (type.bits != 32) c_.refuse("an access to scratch memory of less than a word");
    Variable* words = c_.variable("scratch", [&] {
      const uint64_t bytes = c_.print.number("scratch");
      Variable variable{.name = "scratch",
                        .type = DataType::array(DataType::of(kI32), bytes != 0 ? (bytes + 3) / 4 : 1U << 30)};
      lay_out(variable.type, Storage::kLocal);
      return variable;
    });
    return {
        words,
        {offset.def->is_const() ? c_.b.i32(offset.constant_bits()[0] / 4) : c_.op(Op::kUshr, {offset, c_.b.i32(2)})},
        kI32};
  }

  Context& c_;
  const Family& family_;
  Manner manner_;
  size_t next_;
  Value descriptor_;
  Operand start_;
  Operand offset_;  // Of 32 bits, beside an address.
};

}  // namespace

Operand load_driver_constant(Context& c, const std::string& name, Operand index) {
  Variable* words = c.variable(name, [&] {
    return Variable{
        .name = name, .storage = Storage::kUniform, .type = at_every_offset(kI32), .set = c.layouts.invented_set(name)};
  });
  return c.load({words, {c.times(index, 4)}, kI32});
}

Place place_at_address(Context& c, Operand address, Type type, const Manner& manner) {
  if (type.is_bool()) type = kI32;
  Variable* view = c.variable(cat("memory ", to_string(type), int{manner.is_coherent}, int{manner.is_volatile}), [&] {
    Variable memory{.name = "global", .storage = Storage::kMemory, .type = DataType::of(type)};
    declare_manner(memory, manner);
    return memory;
  });
  return {view, {address}, type};
}

bool translate_offset_access(Context& c) {
  const std::string& name = c.at->name;
  const bool is_atomic = name.contains("_atomic");
  const bool stores = name.starts_with("store_");
  if (!is_atomic && !stores && !name.starts_with("load_")) return false;
  const std::string stem =
      is_atomic ? replace_all(replace_all(name, "_atomic", ""), "_swap", "") : name.substr(name.find('_') + 1);
  const Family* family = std::ranges::find(kFamilies, stem, &Family::name);
  if (family == std::end(kFamilies)) return false;

  OffsetAccess access(c, *family, stores ? 1 : 0, is_atomic);
  if (is_atomic) {
    translate_atomic(c, access.place(0, c.result_type(atomic_kind(c))), access.next_source());
  } else if (!stores) {
    c.define_each([&](int i) { return access.load(i, c.result_type()); });
  } else {
    const Value value = c.value(0);
    for (size_t i = 0; i < value.size(); ++i) {
      if (c.is_written(i)) access.store(static_cast<int>(i), value[i]);
    }
  }
  return true;
}

}  // namespace lockstep::nir
