// Cooperative matrices. An implementation may share out their elements as it likes; this one gives the elements, row by
// row, to the lanes in turn. A multiply-add is computed in doubles, with the error of 16-bit arithmetic as its bound.
#include <algorithm>
#include <cmath>

#include "ir/interp/machine/subgroup.h"
#include "support/strings.h"

namespace lockstep::interp {
namespace {

// CooperativeMatrixOperands: the signs of A, B, C and the result, and then this.
constexpr uint32_t kSaturates = 0x10;
constexpr uint64_t kMostElements = 1 << 14;

constexpr std::pair<std::string_view, Op> kByElement[] = {{"OpFAdd", Op::kFadd},
                                                          {"OpFSub", Op::kFsub},
                                                          {"OpFMul", Op::kFmul},
                                                          {"OpFDiv", Op::kFdiv},
                                                          {"OpIAdd", Op::kIadd},
                                                          {"OpISub", Op::kIsub},
                                                          {"OpIMul", Op::kImul},
                                                          {"OpSDiv", Op::kIdiv},
                                                          {"OpUDiv", Op::kUdiv},
                                                          {"OpFNegate", Op::kFneg},
                                                          {"OpSNegate", Op::kIneg},
                                                          {"OpSConvert", Op::kI2i},
                                                          {"OpUConvert", Op::kU2u},
                                                          {"OpConvertSToF", Op::kI2f},
                                                          {"OpConvertUToF", Op::kU2f},
                                                          {"OpConvertFToS", Op::kF2i},
                                                          {"OpConvertFToU", Op::kF2u},
                                                          {"OpBitcast", Op::kBitcast},
                                                          {"OpCompositeConstruct", Op::kMov}};

struct Shape {
  Type element;
  uint64_t rows = 0;
  uint64_t columns = 0;

  uint64_t size() const { return rows * columns; }
};

// Nothing unless it is a matrix of one subgroup, of numbers that the IR has.
std::optional<Shape> shape_of(const Spelling& type) {
  if (type.head != kMatrixType || type.parts.size() != 5 || type.parts[1].number() != kSubgroupScope)
    return std::nullopt;
  const std::optional<SignedType> element = plain_type(type.parts[0]);
  const Shape shape{element ? element->type : kVoid, type.parts[2].number(), type.parts[3].number()};
  const bool is_number = shape.element.components == 1 && !shape.element.is_bool();
  return is_number && shape.size() != 0 && shape.size() <= kMostElements ? std::optional(shape) : std::nullopt;
}

bool mentions_matrix(const Spelling& spelling) {
  return spelling.head == kMatrixType || std::ranges::any_of(spelling.parts, mentions_matrix);
}

}  // namespace

// One instruction.
class Subgroup::Matrices {
 public:
  Matrices(Subgroup& subgroup, const Instr& instr, const Spelling& spelling)
      : s_(subgroup),
        domain_(subgroup.domain_),
        instr_(instr),
        spelling_(spelling),
        lanes_(subgroup.world_.inputs().subgroup_size),
        result_(shape_of(spelling.parts[0])) {
    const std::span<const Words> sources = s_.read_sources(instr);
    size_t next = instr.num_srcs() - instr.callee->params().size();
    for (const Spelling& part : std::span(spelling.parts).subspan(1)) {
      if (part.head.starts_with('=')) literals_.push_back(part.number(1));
      if (part.head.starts_with('@')) pointer_ = &part;
      if (part.head == "$" && !part.parts.empty()) result_ = shape_of(part.parts[0]);
      if (!std::string_view("=@$!%").contains(part.head[0]) && next < sources.size()) {
        arguments_.push_back({sources[next][0], shape_of(part), instr.src(next).type()});
        is_known_ &= arguments_.back().shape || plain_type(part);
        ++next;
      }
    }
  }

  // False if it is not one that can be run.
  bool run() {
    const std::string& name = spelling_.head;
    if (!is_known_) return false;
    if (name == "OpCooperativeMatrixLengthKHR") return result_ && give(domain_.constant(32, share(*result_)));
    if (name == "OpCooperativeMatrixLoadKHR") return result_ && takes("ss") && together() && transfer(*result_, false);
    if (name == "OpCooperativeMatrixStoreKHR")
      return takes("mss") && together() && transfer(*arguments_[0].shape, true);
    if (name == "OpCooperativeMatrixMulAddKHR") return result_ && takes("mmm") && together() && multiply_and_add();
    if (name == "OpCompositeExtract") return takes("ms") && extract();
    if (name == "OpCompositeInsert") return result_ && takes("sms") && insert();
    return result_ && !arguments_.empty() && by_element();
  }

 private:
  struct Argument {
    Word value;
    std::optional<Shape> shape;
    Type type;
  };
  using Elements = std::vector<LaneValue>;

  // Whether its first arguments are these matrices and scalars.
  bool takes(std::string_view kinds) const {
    return arguments_.size() >= kinds.size() &&
           std::ranges::equal(kinds, std::span(arguments_).first(kinds.size()),
                              [](char kind, const Argument& each) { return (kind == 'm') == each.shape.has_value(); });
  }

  bool together() {
    if (domain_.active != s_.launched_)
      s_.stop(Ending::kUndefinedBehaviour, "only some lanes of the subgroup work on a cooperative matrix");
    return domain_.active == first_lanes(lanes_);
  }

  uint64_t share(const Shape& shape) const { return (shape.size() + lanes_ - 1) / lanes_; }

  LaneValue element(const Argument& of, int lane, uint64_t slot) {
    const LaneValue whole = domain_.get(of.value, lane);
    if (!of.shape) return whole;
    const std::vector<Elements>& all = s_.workgroup_.matrices;
    const bool exists = !whole.undefined && whole.bits - 1 < all.size() && slot < all[whole.bits - 1].size();
    LaneValue part = exists ? all[whole.bits - 1][slot] : LaneValue{{domain_.choose(0, of.shape->element.bits)}, true};
    part.bound.follow(whole.bound);
    return part;
  }
  LaneValue element_at(const Argument& of, uint64_t row, uint64_t column) {
    const uint64_t number = (row * of.shape->columns) + column;
    return element(of, static_cast<int>(number % lanes_), number / lanes_);
  }

  bool give(Word value) {
    if (value.width != instr_.type.bits || instr_.type.components != 1) return false;
    s_.define(instr_, {}, {value});
    return true;
  }

  // `make` gives what a lane holds in a slot.
  template <typename Make>
  bool give_matrix(const Make& make) {
    const Word handles = domain_.temporary(64);
    for (const int lane : Each(domain_.active)) {
      Elements held;
      for (uint64_t slot = 0; slot < share(*result_); ++slot) held.push_back(make(lane, slot));
      s_.workgroup_.matrices.push_back(std::move(held));
      domain_.bits(handles)[lane] = s_.workgroup_.matrices.size();
    }
    s_.steps_ += share(*result_);
    return give(handles);
  }

  uint64_t slot_in(const Argument& matrix, const Argument& index, int lane) {
    const uint64_t slot = domain_.bits(index.value)[lane];
    if (slot >= share(*matrix.shape))
      s_.stop(Ending::kBrokenAssumption, "an index lies beyond a lane's part of a matrix");
    return slot;
  }

  bool extract() {
    s_.steer_by(arguments_[1].value);
    const Word result = domain_.temporary(arguments_[0].shape->element.bits);
    for (const int lane : Each(domain_.active))
      domain_.set(result, lane, element(arguments_[0], lane, slot_in(arguments_[0], arguments_[1], lane)));
    return give(result);
  }

  bool insert() {
    s_.steer_by(arguments_[2].value);
    return give_matrix([&](int lane, uint64_t slot) {
      return element(arguments_[slot == slot_in(arguments_[1], arguments_[2], lane) ? 0 : 1], lane, slot);
    });
  }

  std::optional<Op> operation() const {
    const Type type = result_->element;
    if (spelling_.head == "OpMatrixTimesScalar") return type.is_float() ? Op::kFmul : Op::kImul;
    if (spelling_.head == "OpFConvert") return type.bits == 16 ? Op::kF2f16 : type.bits == 32 ? Op::kF2f32 : Op::kF2f64;
    const auto* found = std::ranges::find(kByElement, spelling_.head, &std::pair<std::string_view, Op>::first);
    return found != std::end(kByElement) ? std::optional(found->second) : std::nullopt;
  }

  bool by_element() {
    const std::optional<Op> op = operation();
    if (!op || info(*op).source_letters().size() != arguments_.size()) return false;
    const auto type_of = [](const Argument& each) { return each.shape ? each.shape->element : each.type; };
    for (size_t i = 0; i < arguments_.size(); ++i) {
      const char letter = info(*op).source_letters()[i];
      if (!letter_allows(letter, type_of(arguments_[i])) ||
          (is_own_type(letter) && type_of(arguments_[i]) != result_->element))
        return false;
    }
    std::vector<Word> results;
    for (uint64_t slot = 0; slot < share(*result_); ++slot) {
      std::vector<Words> sources;
      for (const Argument& each : arguments_) {
        const Word word = sources.emplace_back(Words{domain_.constant(type_of(each).bits, 0)})[0];
        for (const int lane : Each(domain_.active)) domain_.set(word, lane, element(each, lane, slot));
      }
      results.push_back(evaluate_alu({.op = *op, .type = result_->element}, sources)[0]);
    }
    return give_matrix([&](int lane, uint64_t slot) { return domain_.get(results[slot], lane); });
  }

  // The elements of one row and one column, and then the addend.
  LaneValue sum_of_products(std::span<const LaneValue> terms) const {
    const uint32_t operands = literals_.empty() ? 0 : literals_[0];
    const Type type = result_->element;
    const auto number = [&](size_t i) -> long double {
      const size_t which = i + 1 == terms.size() ? 2 : i % 2;
      const Type own = arguments_[which].shape->element;
      if (own.is_float()) return to_double(terms[i].bits, own.bits);
      return ((operands >> which) & 1) != 0 ? static_cast<long double>(to_signed(terms[i].bits, own.bits))
                                            : terms[i].bits;
    };
    LaneValue result;
    long double sum = number(terms.size() - 1);
    long double size = std::abs(sum);
    long double error = terms.back().bound.error;
    for (size_t i = 0; i + 1 < terms.size(); i += 2) {
      sum += number(i) * number(i + 1);
      size += std::abs(number(i) * number(i + 1));
      error += (terms[i].bound.error * (std::abs(number(i + 1)) + terms[i + 1].bound.error)) +
               (terms[i + 1].bound.error * std::abs(number(i)));
    }
    for (const LaneValue& term : terms) {
      result.undefined |= term.undefined;
      result.bound.follow(term.bound);
    }
    if (type.is_float()) {
      result.bits = from_double(static_cast<double>(sum), type.bits);
      result.bound.error = static_cast<double>(error + (((size * 0x1p-11) + 0x1p-14) * terms.size()));
      result.bound.any_sign = sum == 0;
      result.bound.raise(size < 0x1p15 ? Level::kTouched : Level::kAnything, Choice::kRounding);
    } else {
      // Neither wrapping nor saturation then has a part in it.
      const bool fits = size < 0x1p62 && ((operands & kSaturates) == 0 ||
                                          (size < sign_bit(type.bits) && (sum >= 0 || (operands & 8) != 0)));
      result.bits = fits ? static_cast<uint64_t>(static_cast<int64_t>(sum)) & low_bits(type.bits) : 0;
      if (!fits) result.bound.raise(Level::kAnything, Choice::kUnspecified);
    }
    return result;
  }

  bool multiply_and_add() {
    const Shape a = *arguments_[0].shape;
    const Shape b = *arguments_[1].shape;
    if (a.rows != result_->rows || a.columns != b.rows || b.columns != result_->columns) return false;
    s_.steps_ += share(*result_) * a.columns / 4;
    return give_matrix([&](int lane, uint64_t slot) {
      const uint64_t number = std::min((slot * lanes_) + lane, result_->size() - 1);
      Elements terms;
      for (uint64_t k = 0; k < a.columns; ++k) {
        terms.push_back(element_at(arguments_[0], number / b.columns, k));
        terms.push_back(element_at(arguments_[1], k, number % b.columns));
      }
      terms.push_back(element(arguments_[2], lane, slot));
      return sum_of_products(terms);
    });
  }

  // The first address beyond the array that the pointer points into.
  uint64_t end_of_array(const Access& access, uint32_t space, uint64_t start) {
    const Variable& variable = *instr_.variable;
    const size_t depth = index_count(instr_) - std::min<size_t>(pointer_->number(1), index_count(instr_));
    if (variable.storage == Storage::kMemory || depth == 0) return UINT64_MAX;
    const DataType* array = &variable.type;
    for (size_t i = 0; i + 1 < depth && !array->parts.empty(); ++i)
      array = &array->parts[array->shape == DataType::Shape::kStruct ? instr_.src(i).constant_bits()[0] : 0];
    if (array->shape != DataType::Shape::kArray)
      return start + (uint64_t{access.type.components} * access.type.scalar_bytes());
    const uint64_t length = array->length != 0 ? array->length : s_.world_.length(space, variable, start);
    return start + ((length - domain_.bits(s_.read(instr_.src(depth - 1))[0])[0]) * array->stride);
  }

  // The arguments end in the layout and the stride, which counts what the pointer points to.
  bool transfer(const Shape& shape, bool stores) {
    if (instr_.variable == nullptr || pointer_ == nullptr || pointer_->parts.empty()) return false;
    const Access& access = s_.access_of(instr_);
    const uint32_t declared = s_.world_.interface().space_of(s_.shader_, *instr_.variable);
    const uint32_t space = s_.world_.backing(declared);
    const int granule = s_.world_.interface().space(space).granule;
    // Memory is held in cells of one width, so the element must be that or made of those.
    if (shape.element.bits != access.type.bits && (granule == 0 || granule > shape.element.scalar_bytes()) &&
        s_.world_.interface().space(space).writable)
      return false;
    if (s_.locate(instr_, access, declared, s_.read_sources(instr_)) != domain_.active || s_.stopped())
      return s_.stopped();
    const Word layout = arguments_[stores ? 1 : 0].value;
    const Word stride = arguments_[stores ? 2 : 1].value;
    const uint64_t start = s_.offsets_[0];
    for (const int lane : Each(domain_.active)) {
      if (s_.offsets_[lane] != start || domain_.bits(stride)[lane] != domain_.bits(stride)[0])
        s_.stop(Ending::kBrokenAssumption, "the lanes do not agree on where a cooperative matrix lies");
    }
    if (domain_.bits(layout)[0] > 1 || (s_.undecided_indices_ | s_.steer_by(stride)) != 0) return false;
    const uint64_t end = end_of_array(access, declared, start);
    const auto visit = [&](int lane, uint64_t slot) -> LaneValue {
      const uint64_t number = (slot * lanes_) + lane;
      if (number >= shape.size() || s_.stopped()) return {};
      uint64_t major = number / shape.columns;
      uint64_t minor = number % shape.columns;
      if (domain_.bits(layout)[0] == 1) std::swap(major, minor);
      const uint64_t at = start + (major * domain_.bits(stride)[0] * pointer_->parts[0].number()) +
                          (minor * shape.element.scalar_bytes());
      if (at + shape.element.scalar_bytes() > end)
        s_.stop(Ending::kUndefinedBehaviour,
                cat("a cooperative matrix does not fit in an array of ", instr_.variable->name));
      const Place place{space, kAllLanes, s_.world_.overlaps(declared) ? at % kDescriptorStride : at};
      if (stores)
        s_.memory_.store(domain_, place, shape.element, s_.number_of(lane), element(arguments_[0], lane, slot));
      if (stores) return {};
      LaneValue value = s_.memory_.load(domain_, place, shape.element, s_.number_of(lane));
      if (const std::optional<ErrorBound> why = s_.workgroup_.undecided.at(place)) value.bound.follow(*why);
      return value;
    };
    if (!stores) return give_matrix(visit);
    for (uint64_t number = 0; number < shape.size(); ++number)
      visit(static_cast<int>(number % lanes_), number / lanes_);
    s_.steps_ += share(shape);
    return true;
  }

  Subgroup& s_;
  LaneDomain& domain_;
  const Instr& instr_;
  const Spelling& spelling_;
  int lanes_;
  std::optional<Shape> result_;
  std::vector<Argument> arguments_;
  std::vector<uint32_t> literals_;
  const Spelling* pointer_ = nullptr;
  bool is_known_ = true;
};

bool Subgroup::run_on_matrices(const Instr& instr) {
  const auto [entry, added] = workgroup_.spellings.try_emplace(instr.callee);
  if (added) entry->second = parse_spelling(instr.callee->name).value_or(Spelling{});
  const Spelling& spelling = entry->second;
  if (!mentions_matrix(spelling)) return false;
  if (!Matrices(*this, instr, spelling).run())
    stop(Ending::kUnsupported, cat(spelling.head, " cannot be run on these lanes and types"));
  return true;
}

}  // namespace lockstep::interp
