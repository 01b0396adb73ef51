// What the pipeline fixes about a shader's inputs: ids, sizes, lengths and specialisation constants.
#include <algorithm>
#include <cmath>

#include "ir/assumptions.h"
#include "ir/attributes.h"
#include "ir/semantics/formula.h"
#include "ir/sizes.h"
#include "smt/encode/encoder.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

// A size is one number for the whole pipeline, also where its formula leaves that open.
class SizeDomain final : public Domain {
 public:
  explicit SizeDomain(Terms& terms) : terms_(terms) {}

  Word word(Term term) { return {this, term, terms_.width(term)}; }
  Word constant(int width, uint64_t bits) override { return word(terms_.constant(width, bits)); }
  Word apply(Prim prim, int width, Word a, Word b, Word c) override {
    const auto term = [](Word source) { return source.domain != nullptr ? source.id : kNoTerm; };
    return word(terms_.apply(prim, width, a.id, term(b), term(c)));
  }
  Word defined_if(Word /*condition*/, Word natural) override { return natural; }

 private:
  Terms& terms_;
};

}  // namespace

// OpArrayLength counts the whole elements that fit into the buffer after the array's start. Where all declarations
// agree on start and stride, that count may as well be the unknown.
Term Encoder::array_length(const Instr& instr) {
  const Variable& variable = *instr.variable;
  const Term descriptor = variable.is_descriptor_array()
                              ? unclamped(read(instr.src(0))[0].id, descriptor_count(variable), lanes_.path)
                              : terms_.constant(32, 0);
  const std::optional<RunTimeArray> array = run_time_array(variable);
  const bool in_bytes = array && options_.sized_in_bytes.contains(variable.space());
  const Symbol size{cat("size.", variable.space()), in_bytes ? Symbol::Role::kBytes : Symbol::Role::kLength,
                    variable.space()};
  Term length = terms_.call(size, 32, {&descriptor, 1});
  if (in_bytes) {
    const Term start = terms_.constant(32, array->offset);
    const Term rest =
        terms_.ite(terms_.below(length, start), terms_.constant(32, 0), terms_.op(Prim::kSub, length, start));
    length = terms_.op(Prim::kUDiv, rest, terms_.constant(32, array->stride));
  }
  length = terms_.op(Prim::kAnd, length, terms_.constant(32, kLongestArray));
  if (options_.fills_arrays) add_fact(terms_.below(terms_.constant(32, 0), length));
  return length;
}

// Constants that share an id are one value once it is given, and until then each has its own default.
std::optional<Term> Encoder::specialised(const Variable& constant) {
  const Type type = constant.type.value;
  for (const Assumptions::Pin& pin : options_.assumptions.pins) {
    if (pins(pin, constant)) return terms_.constant(type.bits, bits_of(pin, type).value_or(0));
  }
  const Term by_default = terms_.constant(type.bits, constant.default_value);
  if (!options_.free_constants.contains(constant.location))
    return constant.pinned ? std::optional(by_default) : std::nullopt;
  const Term given = out_.memory.initial(space_of(constant, type.bits), {}, type);
  return terms_.ite(terms_.call({cat("given.", constant.location)}, 1), given, by_default);
}

// A pipeline is valid only if each size lies between 1 and some limit.
Term Encoder::size_of(std::string_view formula, uint32_t most) {
  const std::optional<std::vector<SizeStep>> steps = parse_size(formula, subject_.shader);
  if (!steps) throw Unmodelled{cat("the size '", formula, "'")};
  SizeDomain domain(terms_);
  const Word value = evaluate_size(domain, *steps, [&](const Variable& constant) {
    const int width = constant.type.value.bits;
    return domain.word(
        specialised(constant).value_or(out_.memory.initial(space_of(constant, width), {}, constant.type.value)));
  });
  const Term size = terms_.resize(value.id, 32);
  if (!terms_[size].is_constant())
    add_fact(terms_.below(terms_.op(Prim::kSub, size, terms_.constant(32, 1)), terms_.constant(32, most)));
  return size;
}

Term Encoder::workgroup_size(int axis) {
  constexpr uint32_t kLargest = 1 << 16;
  const std::string* formula = find_attribute(subject_.shader.attributes, cat(kSizeAttribute, axis));
  return formula != nullptr && !options_.free_constants.empty()
             ? size_of(*formula, kLargest)
             : terms_.constant(32, subject_.shader.workgroup_size[axis]);
}

std::optional<uint64_t> Encoder::invocations() {
  if (!has_workgroup(subject_.shader.stage)) return std::nullopt;
  uint64_t count = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const Node size = terms_[workgroup_size(axis)];
    if (!size.is_constant() || size.value > kMaxLanes) return std::nullopt;
    count *= size.value;
  }
  return count;
}

Term Encoder::invocation_id(const std::string& builtin, int axis) {
  const Variable variable{.storage = Storage::kInput, .builtin = builtin};
  const Term id = out_.memory.initial(space_of(variable, 32), {4U * axis}, kI32);
  if (builtin == "LocalInvocationId") {
    const Term size = workgroup_size(axis);
    if (size == terms_.constant(32, 1)) return terms_.constant(32, 0);
    add_fact(terms_.below(id, size));
  }
  if (builtin == "WorkgroupId" && options_.relates_invocation_ids)
    add_fact(terms_.below(id, invocation_id("NumWorkgroups", axis)));
  return id;
}

Term Encoder::local_index() {
  Term index = invocation_id("LocalInvocationId", 2);
  for (const int axis : {1, 0}) {
    const Term start = terms_.op(Prim::kMul, index, workgroup_size(axis));
    index = terms_.op(Prim::kAdd, start, invocation_id("LocalInvocationId", axis));
  }
  return index;
}

Term Encoder::starts_as_helper() {
  const Variable input{.storage = Storage::kInput, .builtin = "HelperInvocation"};
  return out_.memory.initial(space_of(input, 1), {}, kBool);
}

std::optional<Term> Encoder::known_value(const Variable& variable, uint64_t offset) {
  if (variable.storage == Storage::kSpec) return specialised(variable);
  const int axis = static_cast<int>(offset / 4);
  if (variable.storage != Storage::kInput || variable.builtin.empty() || axis > 2) return std::nullopt;

  if (variable.builtin == "HelperInvocation" && subject_.shader.vulkan_rules) {
    // Unless the variable is volatile, its value is undefined once the lane has been demoted.
    const Term demoted = terms_.both(is_helper(), terms_.negate(starts_as_helper()));
    return demoted == kFalse ? starts_as_helper()
                             : terms_.ite(demoted, lanes_.undefined(kFalse, 0), starts_as_helper());
  }
  if (variable.builtin == "FragCoord" && subject_.shader.vulkan_rules && axis < 2) {
    // It lies in the framebuffer, so its bits are those of a finite float without a sign.
    const Term position = out_.memory.initial(space_of(variable, 32), {offset}, kF32);
    add_fact(terms_.below(position, terms_.real(32, INFINITY)));
  }
  if (variable.type.value.scalar() != kI32) return std::nullopt;
  if (variable.builtin == "InvocationId" && subject_.shader.stage == Stage::kTessControl &&
      has_attribute(subject_.shader.attributes, cat("OutputVertices.", subject_.shader.workgroup_size[0])))
    add_fact(terms_.below(out_.memory.initial(space_of(variable, 32), {}, kI32), workgroup_size(0)));
  if (variable.builtin == "WorkgroupSize") return workgroup_size(axis);
  if (variable.builtin == "LocalInvocationId" || variable.builtin == "WorkgroupId")
    return invocation_id(variable.builtin, axis);
  if (variable.builtin == "LocalInvocationIndex") return local_index();
  if (variable.builtin != "GlobalInvocationId" || !options_.relates_invocation_ids) return std::nullopt;
  const Term start = terms_.op(Prim::kMul, invocation_id("WorkgroupId", axis), workgroup_size(axis));
  return terms_.op(Prim::kAdd, start, invocation_id("LocalInvocationId", axis));
}

// No more lanes vote than the workgroup has, and only one of them can have a given index.
void Encoder::bound_voters(Word condition) {
  if (!subject_.shader.vulkan_rules || !has_workgroup(subject_.shader.stage) || before_ != nullptr) return;
  uint64_t most = invocations().value_or(kMaxLanes);
  const Node test = terms_[condition.id];
  if (test.is(Prim::kEq) && terms_.width(test.left()) == 32 && options_.relates_invocation_ids) {
    const Term gap = terms_.op(Prim::kSub, test.left(), test.right());
    for (const Prim prim : {Prim::kSub, Prim::kAdd}) {
      const Term rest = terms_.op(prim, gap, local_index());
      if (!terms_[rest].has(kHasChoice) && out_.uniformity.count_on(rest)) most = 1;
    }
  }
  if (most >= static_cast<uint64_t>(options_.sizes.most)) return;
  add_fact(terms_.ite(lanes_.path, formula::ult(lanes_.count(Op::kReduce, condition), most + 1).id, kTrue));
}

}  // namespace lockstep::smt
