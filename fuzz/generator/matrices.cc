// Cooperative matrices: loaded, multiplied, changed by element, carried through phis, and stored. Each subgroup stores
// to a tile of its own.
#include <algorithm>
#include <map>

#include "fuzz/generator/idioms.h"
#include "fuzz/generator/mutate.h"
#include "ir/attributes.h"
#include "ir/coherence.h"
#include "ir/foreign.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

using enum Op;

// SPIR-V's CooperativeMatrixUse.
enum MatrixUse : uint8_t { kLeft, kRight, kAccumulator };

// No side is longer, so this is also the stride.
constexpr uint32_t kSide = 4;

class MatrixWriter {
 public:
  explicit MatrixWriter(Writer& w)
      : w_(w),
        element_(w.one_of({kF32, kF16, kI32})),
        number_(to_string(spell({element_}))),
        rows_(w.one_of({2U, kSide})),
        inner_(w.one_of({2U, kSide})),
        sum_(type(kAccumulator)),
        owner_(w.new_owner()) {}

  void write() {
    Operand matrix = w_.chance(50) ? load(sum_) : call("OpCompositeConstruct", {sum_, number_}, {scalar()});
    for (uint32_t steps = 1 + w_.random.below(3); steps > 0; --steps)
      matrix = w_.chance(30) && w_.may_nest() ? through_construct(matrix) : change(matrix);
    if (w_.chance(50)) w_.publish(call("OpCompositeExtract", {number_, sum_, "u32"}, {matrix, own_index()}, element_));
    if (w_.chance(85)) store(matrix);
  }

 private:
  std::string type(MatrixUse use) const {
    return cat(kMatrixType, '(', number_, ',', +kSubgroupScope, ',', use == kRight ? inner_ : rows_, ',',
               use == kLeft ? inner_ : kSide, ',', +use, ')');
  }

  Operand scalar() { return w_.uniform(element_); }

  Instr* call(std::string_view name, const std::vector<std::string>& parts, const Operands& arguments,
              Type result = kI64) {
    return emit_foreign(w_, cat(name, '(', join(parts, ","), ')'), {.op = kCall, .type = result}, arguments);
  }

  // Below the number of elements that a lane holds.
  Operand own_index() {
    if (w_.chance(60)) return w_.b.i32(0);
    Instr* length = guard(call("OpCooperativeMatrixLengthKHR", {"u32", cat("$(", sum_, ')')}, {}, kI32));
    return guard(w_.b.iadd(length, w_.b.i32(~0U)));
  }

  Instr* access(std::string_view head, std::string_view stored, InstrData data, Operand tile, Operands arguments) {
    DataType elements = DataType::array(DataType::of(element_), 0);
    elements.name = "elements";
    data.op = kForeignAccess;
    data.variable = w_.declare({.name = "tiles", .storage = Storage::kBuffer, .type = DataType::structure({elements})});
    if (w_.chance(30)) data.flags = kNonPrivate;
    arguments.push_back(w_.b.i32(w_.random.below(2)));  // By rows or by columns.
    arguments.push_back(w_.b.i32(kSide));
    const Operands path = {w_.b.i32(0), guard(w_.b.imul(tile, w_.b.i32(kSide * kSide)))};
    return emit_foreign(w_, cat(head, ",@0(", element_.scalar_bytes(), "),", stored, "i32,u32,%)"), data, arguments,
                        path);
  }

  Instr* load(const std::string& matrix) {
    return access("OpCooperativeMatrixLoadKHR(" + matrix, "", {.type = kI64, .pattern = kOnlyResult},
                  guard(w_.b.iand(w_.load_input(kI32, true), w_.b.i32(7))), {});
  }

  void store(Operand matrix) {
    access("OpCooperativeMatrixStoreKHR(void", sum_ + ',', {}, guard(w_.load_builtin("SubgroupId", kI32)), {matrix});
  }

  Operand change(Operand matrix) {
    if (w_.chance(35)) {
      return emit_foreign(
          w_, cat("OpCooperativeMatrixMulAddKHR(", sum_, ',', type(kLeft), ',', type(kRight), ',', sum_, ')'),
          {.op = kForeign, .type = kI64, .pattern = kOnlyResult}, {load(type(kLeft)), load(type(kRight)), matrix});
    }
    if (w_.chance(30)) return call("OpMatrixTimesScalar", {sum_, sum_, number_}, {matrix, scalar()});
    if (w_.chance(40))
      return call("OpCompositeInsert", {sum_, number_, sum_, "u32"}, {w_.value(element_), matrix, own_index()});
    return call(cat(element_.is_float() ? "OpF" : "OpI", w_.one_of({"Add", "Sub"})), {sum_, sum_, sum_},
                {matrix, w_.chance(50) ? matrix : Operand(load(sum_))});
  }

  Operand through_construct(Operand start) {
    const auto latest = [&] { return w_.find(kI64, owner_).value_or(start); };
    const Flow flow{.phis = {kI64},
                    .owner = owner_,
                    .feed = [&](Type) { return w_.chance(70) ? change(latest()) : latest(); },
                    .inside = [&] { w_.statements(1); }};
    w_.construct(w_.one_of({kIf, kLoop}), flow);
    return latest();
  }

  Writer& w_;
  Type element_;
  std::string number_;
  uint32_t rows_;
  uint32_t inner_;
  std::string sum_;
  Owner owner_;
};

// The spelt types of an instruction's result, and then of its sources. Empty for what is no matrix.
std::vector<std::string> matrix_types(const Instr& instr) {
  const std::optional<Spelling> spelling = instr.callee != nullptr ? parse_spelling(instr.callee->name) : std::nullopt;
  std::vector<std::string> types;
  for (const Spelling& part : spelling ? spelling->parts : std::vector<Spelling>()) {
    if (part.head.find_first_of("=#@&$!%+/^") != 0) types.push_back(part.head == kMatrixType ? to_string(part) : "");
  }
  if (types.empty()) types.emplace_back();
  if (types.size() <= instr.num_srcs()) types.insert(types.begin() + 1, instr.num_srcs() + 1 - types.size(), "");
  return types;
}

}  // namespace

void write_matrices(Writer& w) {
  // All lanes must come here together.
  if (!has_workgroup(w.shader.stage) || !w.in_entry() || w.b.region().construct() != nullptr) return;
  if (!has_attribute(w.shader.attributes, kMemoryModelAttribute))
    w.shader.attributes.push_back({std::string(kMemoryModelAttribute)});
  MatrixWriter(w).write();
}

bool takes_matrix_for_number(const Shader& shader) {
  if (std::ranges::none_of(shader.functions(), [](const auto& each) { return each->name.contains(kMatrixType); }))
    return false;
  const std::vector<Instr*> all = all_instructions(shader);
  std::map<const Instr*, std::string> held;
  // A phi has a source that comes before it.
  for (const Instr* instr : all) {
    std::string& type = held[instr] = matrix_types(*instr)[0];
    for (const Operand& source : instr->srcs()) {
      if (instr->is_phi() && type.empty()) type = held[source.def];
    }
  }
  return std::ranges::any_of(all, [&](const Instr* instr) {
    const std::vector<std::string> wanted = matrix_types(*instr);
    for (size_t i = 0; i < instr->num_srcs(); ++i) {
      const Instr* source = instr->src(i).def;
      if (source->op != kUndef && held[source] != (instr->is_phi() ? held[instr] : wanted[i + 1])) return true;
    }
    return false;
  });
}

}  // namespace lockstep::fuzz
