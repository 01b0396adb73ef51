#include "ir/spirv/import/size_formula.h"

#include <algorithm>
#include <vector>

#include "support/strings.h"

namespace lockstep::spirv {
namespace {

constexpr size_t kMaxFormula = 4096;

// The comparisons that are an opcode with its sources swapped.
constexpr Twin kSwapped[] = {{Code::OpSGreaterThan, Op::kIlt},
                             {Code::OpSLessThanEqual, Op::kIge},
                             {Code::OpUGreaterThan, Op::kUlt},
                             {Code::OpULessThanEqual, Op::kUge}};

class FormulaWriter {
 public:
  // The indices that lead from a composite to one scalar of it.
  using Path = std::vector<uint32_t>;

  FormulaWriter(const Module& module, const Types& types, const std::map<Id, Variable*>& specs)
      : module_(module), types_(types), specs_(specs) {}

  std::string formula;

  void write(Id constant, const Path& path, int depth) {
    if (depth > kMaxNesting || formula.size() > kMaxFormula) refuse("a size with a very long formula");
    const Inst& inst = module_.def(constant);
    if (inst.code == Code::OpSpecConstantOp)
      return write_operation({static_cast<Code>(inst[0]), inst.type, inst.result, inst.args.subspan(1)}, path,
                             depth + 1);
    const bool replicates =
        inst.code == Code::OpConstantCompositeReplicateEXT || inst.code == Code::OpSpecConstantCompositeReplicateEXT;
    if (!path.empty() &&
        (replicates || inst.code == Code::OpConstantComposite || inst.code == Code::OpSpecConstantComposite))
      return write(inst[replicates ? 0 : path[0]], Path(path.begin() + 1, path.end()), depth + 1);
    if (const auto spec = specs_.find(constant); spec != specs_.end()) return write_constant(*spec->second);
    const Type type = scalar_at(inst.type, path);
    add(type == kI32 ? cat(module_.bits_of(inst)) : cat(to_string(type), ':', module_.bits_of(inst)));
  }

 private:
  void add(std::string_view word) { append(formula, formula.empty() ? "" : " ", word); }

  Type scalar_at(Id type, const Path& path) const {
    for (const uint32_t index : path) type = types_.part(type, index);
    return types_.leaf(type);
  }

  void write_constant(Variable& constant) {
    constant.pinned = true;
    const bool is_later = std::ranges::any_of(specs_, [&](const auto& other) {
      return other.second->location == constant.location && other.second->id < constant.id;
    });
    add(cat('s', constant.location, is_later ? cat('.', constant.id) : ""));
  }

  void write_operation(const Inst& inst, Path path, int depth) {
    if (inst.code == Code::OpCompositeExtract) {
      path.insert_range(path.begin(), inst.args.subspan(1));
      return write(inst[0], path, depth);
    }
    if (inst.code == Code::OpCompositeInsert) {
      const auto [rest, unmatched] = std::ranges::mismatch(path, inst.args.subspan(2));
      return unmatched == inst.args.end() ? write(inst[0], Path(rest, path.end()), depth) : write(inst[1], path, depth);
    }
    if (inst.code == Code::OpVectorShuffle && path.size() == 1) {
      const uint32_t first = module_.type_of(inst[0])[1];
      const uint32_t pick = inst[2 + path[0]];
      return write(inst[pick < first ? 0 : 1], {pick < first ? pick : pick - first}, depth);
    }
    const Twin* swapped = find_twin(kSwapped, inst.code);
    const Twin* twin = swapped != nullptr ? swapped : find_twin(plain_twins(), inst.code);
    if (twin == nullptr && inst.code != Code::OpSelect) refuse(cat("a size computed by ", inst.name()));
    const OpInfo& op = info(twin != nullptr ? twin->op : Op::kBcsel);
    for (size_t i = 0; i < op.source_letters().size(); ++i) {
      const Id source = inst[swapped != nullptr ? 1 - i : i];
      const Path own = module_.type_of(source).code == Code::OpTypeBool ? Path() : path;
      write(source, own, depth);
      if (op.source_letters()[i] == 'u' && scalar_at(module_.def(source).type, own) != kI32) add("u2u:i32");
    }
    add(op.has(kConversion) ? cat(op.name, ':', to_string(scalar_at(inst.type, path))) : cat(op.name));
  }

  const Module& module_;
  const Types& types_;
  const std::map<Id, Variable*>& specs_;
};

}  // namespace

std::string size_formula(const Module& module, const Types& types, const std::map<Id, Variable*>& specs, Id constant) {
  FormulaWriter writer(module, types, specs);
  writer.write(constant, {}, 0);
  return std::move(writer.formula);
}

}  // namespace lockstep::spirv
