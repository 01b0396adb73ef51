// Cooperative matrices. An implementation may share out their elements as it likes; this one gives the elements, row by
// row, to the lanes in turn. A multiply-add is computed in doubles, with the error of 16-bit arithmetic as its bound.
// A matrix of the workgroup is run only where that is one subgroup.
#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/interp/machine/machine.h"
#include "ir/interp/machine/subgroup.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::interp {
namespace {

// CooperativeMatrixOperands: the signs of A, B, C and the result, and then this.
constexpr uint32_t kSaturates = 0x10;
// Cooperative Matrix Reduce Mode.
constexpr uint32_t kReducesRows = 1;
constexpr uint32_t kReducesColumns = 2;
constexpr uint32_t kReducesSquares = 4;
constexpr uint64_t kTensorAlignment = 16;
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
                                                          {"OpCompositeConstruct", Op::kMov},
                                                          {"OpCooperativeMatrixConvertNV", Op::kMov}};

struct Shape {
  Type element;
  uint64_t rows = 0;
  uint64_t columns = 0;

  uint64_t size() const { return rows * columns; }
};

// Nothing unless it is a matrix of one subgroup, of numbers that the IR has.
std::optional<Shape> shape_of(const Spelling& type, bool is_only_subgroup) {
  if (type.head != kMatrixType || type.parts.size() != 5) return std::nullopt;
  const uint32_t scope = type.parts[1].number();
  if (scope != kSubgroupScope && (scope != kWorkgroupScope || !is_only_subgroup)) return std::nullopt;
  const std::optional<SignedType> element = plain_type(type.parts[0]);
  const Shape shape{element ? element->type : kVoid, type.parts[2].number(), type.parts[3].number()};
  const bool is_number = shape.element.components == 1 && !shape.element.is_bool();
  return is_number && shape.size() != 0 && shape.size() <= kMostElements ? std::optional(shape) : std::nullopt;
}

bool mentions_matrix(const Spelling& spelling) {
  return spelling.head == kMatrixType || is_tensor_type(spelling) ||
         std::ranges::any_of(spelling.parts, mentions_matrix);
}

bool writes_to(const Shader& shader, const Variable& variable) {
  return std::ranges::any_of(shader.functions(), [&](const auto& function) {
    return std::ranges::any_of(function->instructions(), [&](const Instr* instr) {
      return instr->is(OpClass::kMemory) && may_write(*instr) && instr->variable->space() == variable.space();
    });
  });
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
        lanes_(subgroup.world_.inputs().subgroup_size) {
    const bool is_alone = has_workgroup(s_.shader_.stage) && std::cmp_equal(invocations_of(s_.shader_), lanes_);
    result_ = shape_of(spelling.parts[0], is_alone);
    const std::span<const Words> sources = s_.read_sources(instr);
    size_t next = instr.num_srcs() - instr.callee->params().size();
    for (const Spelling& part : std::span(spelling.parts).subspan(1)) {
      if (part.head.starts_with('=')) literals_.push_back(part.number(1));
      if (part.head.starts_with('@')) pointer_ = &part;
      if (part.head == "$" && !part.parts.empty()) result_ = shape_of(part.parts[0], is_alone);
      if (part.head == "^") callback_ = &part;
      if (!std::string_view("=@$!%^").contains(part.head[0]) && next < sources.size()) {
        arguments_.push_back({sources[next][0], shape_of(part, is_alone), instr.src(next).type()});
        is_known_ &= arguments_.back().shape || plain_type(part) || is_tensor_type(part);
        ++next;
      }
    }
  }

  // False if it is not one that can be run.
  bool run() {
    const std::string& name = spelling_.head;
    if (!is_known_) return false;
    if (is_tensor_type(spelling_.parts[0])) return make_tensor();
    if (callback_ != nullptr) return collect_callbacks();
    if (name == "OpCooperativeMatrixLoadTensorNV")
      return result_ && takes("ms") && together() && transfer_tensor(false);
    if (name == "OpCooperativeMatrixStoreTensorNV") return takes("ms") && together() && transfer_tensor(true);
    if (name == "OpCooperativeMatrixTransposeNV") return result_ && takes("m") && together() && transpose();
    if (name == "OpCooperativeMatrixLengthKHR") return result_ && give(domain_.constant(32, share(*result_)));
    if (name == "OpCooperativeMatrixLoadKHR") return result_ && takes("ss") && together() && transfer(*result_, false);
    if (name == "OpCooperativeMatrixStoreKHR")
      return takes("mss") && together() && transfer(*arguments_[0].shape, true);
    if (name == "OpCooperativeMatrixMulAddKHR") return result_ && takes("mmm") && together() && multiply_and_add();
    if (name == "OpCompositeExtract") return takes("ms") && extract();
    if (name == "OpCompositeInsert") return result_ && takes("sms") && insert();
    return result_ && !arguments_.empty() && by_element();
  }

  std::optional<Callbacks> plan_callbacks() {
    if (!is_known_ || !result_ || callback_ == nullptr || !takes("m") || !together()) return std::nullopt;
    Callbacks plan{&instr_, std::vector<std::deque<Callbacks::Call>>(lanes_)};
    plan.results.resize(result_->size());
    const std::string& name = spelling_.head;
    const bool is_planned = (name == "OpCooperativeMatrixPerElementOpNV" && plan_each_element(plan)) ||
                            (name == "OpCooperativeMatrixReduceNV" && plan_reduction(plan)) ||
                            (name == "OpCooperativeMatrixLoadTensorNV" && takes("ms") && plan_decoding(plan));
    return is_planned ? std::optional(std::move(plan)) : std::nullopt;
  }

  void give_up() { s_.stop(Ending::kUnsupported, cat(spelling_.head, " cannot be run on these lanes and types")); }

 private:
  struct Argument {
    Word value;
    std::optional<Shape> shape;
    Type type;
  };
  // The memory that the pointer points into.
  struct Tile {
    uint32_t declared;
    uint32_t space;
    uint64_t start;
    uint64_t end;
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
  // Elements are numbered row by row.
  LaneValue element(const Argument& of, uint64_t number) {
    return element(of, static_cast<int>(number % lanes_), number / lanes_);
  }
  LaneValue element_at(const Argument& of, uint64_t row, uint64_t column) {
    return element(of, (row * of.shape->columns) + column);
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

  // `make` gives the element with a number.
  template <typename Make>
  bool give_elements(const Make& make) {
    return give_matrix([&](int lane, uint64_t slot) {
      const uint64_t number = (slot * lanes_) + lane;
      return number < result_->size() && !s_.stopped() ? make(number) : LaneValue{};
    });
  }

  bool transpose() {
    const Shape from = *arguments_[0].shape;
    return from.rows == result_->columns && from.columns == result_->rows && give_elements([&](uint64_t number) {
             return element_at(arguments_[0], number % from.rows, number / from.rows);
           });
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

  // Nothing if it may be another by some choice that the shader leaves open.
  std::optional<uint64_t> uniform(Word value) {
    const uint64_t first = domain_.bits(value)[lowest(domain_.active)];
    for (const int lane : Each(domain_.active)) {
      if (domain_.bits(value)[lane] != first)
        s_.stop(Ending::kBrokenAssumption, "the lanes do not agree on where a cooperative matrix lies");
    }
    return s_.steer_by(value) == 0 && !s_.stopped() ? std::optional(first) : std::nullopt;
  }

  // Its start must be a multiple of `alignment`.
  std::optional<Tile> locate_tile(uint64_t alignment = 1) {
    if (instr_.variable == nullptr || pointer_ == nullptr || pointer_->parts.empty()) return std::nullopt;
    const Access& access = s_.access_of(instr_);
    const uint32_t declared = s_.world_.interface().space_of(s_.shader_, *instr_.variable);
    if (s_.locate(instr_, access, declared, s_.read_sources(instr_)) != domain_.active) return std::nullopt;
    const uint64_t start = s_.offsets_[0];
    for (const int lane : Each(domain_.active)) {
      if (s_.offsets_[lane] != start)
        s_.stop(Ending::kBrokenAssumption, "the lanes do not agree on where a cooperative matrix lies");
    }
    if (start % alignment != 0) s_.stop(Ending::kBrokenAssumption, "a tensor is not aligned");
    if (s_.stopped() || s_.undecided_indices_ != 0) return std::nullopt;
    return Tile{declared, s_.world_.backing(declared), start, end_of_array(access, declared, start)};
  }

  // Memory is held in cells of one width, so the element must be that or made of those.
  bool has_cells_for(const Tile& tile, Type element) {
    const Space& space = s_.world_.interface().space(tile.space);
    return element.bits == s_.access_of(instr_).type.bits || !space.writable ||
           (space.granule != 0 && space.granule <= element.scalar_bytes());
  }

  // Loads or stores the element with this number, `offset` bytes into the tile.
  LaneValue move(const Tile& tile, uint64_t offset, Type type, uint64_t number, bool stores) {
    const uint64_t at = tile.start + offset;
    if (at + type.scalar_bytes() > tile.end)
      s_.stop(Ending::kUndefinedBehaviour,
              cat("a cooperative matrix does not fit in an array of ", instr_.variable->name));
    const Place place{tile.space, kAllLanes, s_.world_.overlaps(tile.declared) ? at % kDescriptorStride : at};
    const int lane = s_.number_of(static_cast<int>(number % lanes_));
    if (stores) {
      s_.memory_.store(domain_, place, type, lane, element(arguments_[0], number));
      return {};
    }
    LaneValue value = s_.memory_.load(domain_, place, type, lane);
    if (const std::optional<ErrorBound> why = s_.workgroup_.undecided.at(place)) value.bound.follow(*why);
    return value;
  }

  template <typename Move>
  bool move_all(const Shape& shape, bool stores, const Move& move_one) {
    if (!stores) return give_elements(move_one);
    for (uint64_t number = 0; number < shape.size() && !s_.stopped(); ++number) move_one(number);
    s_.steps_ += share(shape);
    return true;
  }

  // The arguments end in the layout and the stride, which counts what the pointer points to.
  bool transfer(const Shape& shape, bool stores) {
    const std::optional<Tile> tile = locate_tile();
    const std::optional<uint64_t> layout = uniform(arguments_[stores ? 1 : 0].value);
    const std::optional<uint64_t> stride = uniform(arguments_[stores ? 2 : 1].value);
    if (!tile || !layout || *layout > 1 || !stride || !has_cells_for(*tile, shape.element)) return false;
    return move_all(shape, stores, [&](uint64_t number) {
      uint64_t major = number / shape.columns;
      uint64_t minor = number % shape.columns;
      if (*layout == 1) std::swap(major, minor);
      const uint64_t offset = (major * *stride * pointer_->parts[0].number()) + (minor * shape.element.scalar_bytes());
      return move(*tile, offset, shape.element, number, stores);
    });
  }

  const Tensor* tensor(const Argument& argument) {
    const uint64_t place = uniform(argument.value).value_or(0) - 1;
    return place < s_.workgroup_.tensors.size() ? &s_.workgroup_.tensors[place] : nullptr;
  }

  bool make_tensor() {
    std::optional<Tensor> made = arguments_.empty() ? create_tensor(spelling_.parts[0]) : std::nullopt;
    if (const Tensor* old = arguments_.empty() ? nullptr : tensor(arguments_[0])) {
      std::vector<uint32_t> operands;
      for (const Argument& each : std::span(arguments_).subspan(1)) {
        const std::optional<uint64_t> operand = uniform(each.value);
        if (!operand) return false;
        operands.push_back(*operand);
      }
      made = change_tensor(*old, spelling_.head, operands);
    }
    if (!made) return false;
    s_.workgroup_.tensors.push_back(*made);
    return give(domain_.constant(64, s_.workgroup_.tensors.size()));
  }

  // The arguments are a matrix, a layout and perhaps a view. `in_memory` is given the number of each element that lies
  // there, and the layout's rank.
  template <typename InMemory>
  auto by_tensor(bool stores, InMemory in_memory) {
    const Tensor* layout = tensor(arguments_[1]);
    const Tensor* view = arguments_.size() > 2 ? tensor(arguments_[2]) : nullptr;
    if (layout == nullptr || (view == nullptr && arguments_.size() > 2)) give_up();
    return [=, this](uint64_t number) -> LaneValue {
      using enum TensorElement::Kind;
      const Shape& shape = *arguments_[0].shape;
      const TensorElement at =
          locate_in_tensor(*layout, view, number / shape.columns, number % shape.columns, shape.columns, stores);
      if (at.kind == kInMemory) return in_memory(number, at, layout->rank);
      if (at.kind == kOutOfBounds)
        s_.stop(Ending::kUndefinedBehaviour, "a cooperative matrix reaches beyond its tensor");
      // The extension does not say what a clamp value is at another width.
      if (at.kind == kUnspecified ||
          (at.kind == kClamped && !stores && layout->clamp_value != 0 && shape.element.bits != 32))
        give_up();
      return at.kind == kClamped ? LaneValue{{layout->clamp_value}} : element(arguments_[0], number);
    };
  }

  bool transfer_tensor(bool stores) {
    const Shape shape = *arguments_[0].shape;
    const std::optional<Tile> tile = locate_tile(kTensorAlignment);
    if (!tile || !has_cells_for(*tile, shape.element)) return false;
    return move_all(shape, stores, by_tensor(stores, [&](uint64_t number, const TensorElement& at, size_t /*rank*/) {
                      return move(*tile, uint64_t{at.index} * shape.element.scalar_bytes(), shape.element, number,
                                  stores);
                    }));
  }

  bool plan_decoding(Callbacks& plan) {
    const std::optional<Tile> tile = locate_tile(kTensorAlignment);
    // The size of a block that is a runtime array is anyone's guess.
    if (!tile || callback_->parts.size() < 2 || callback_->parts[1].parts.size() != 1) return false;
    uint64_t address = tile->start;
    if (instr_.variable->storage != Storage::kMemory) {
      if (instr_.variable->aliased || writes_to(s_.shader_, *instr_.variable)) return false;
      address = Callbacks::Window::kAddress + (tile->start % kDescriptorStride);
      plan.window = {instr_.variable, tile->start - (tile->start % kDescriptorStride), tile->end};
    }
    const auto decode = by_tensor(false, [&](uint64_t number, const TensorElement& at, size_t rank) {
      Callbacks::Call& call = plan.by_lane[number % lanes_].emplace_back(number);
      const uint64_t offset = uint64_t{at.index} * callback_->parts[1].parts[0].number();
      if (offset >= kDescriptorStride / 2) give_up();
      call.arguments.push_back({64, {{address + offset}}});
      for (const Tensor::Coordinates& coordinates : {at.block, at.in_block}) {
        for (const uint32_t each : std::span(coordinates).first(rank)) call.arguments.push_back({32, {{each}}});
      }
      return LaneValue{};
    });
    for (uint64_t number = 0; number < result_->size() && !s_.stopped(); ++number)
      plan.results[number] = decode(number);
    return true;
  }

  bool plan_each_element(Callbacks& plan) {
    for (uint64_t number = 0; number < result_->size(); ++number) {
      Callbacks::Call& call = plan.by_lane[number % lanes_].emplace_back(number);
      call.arguments = {{32, {{number / result_->columns}}}, {32, {{number % result_->columns}}}};
      for (const Argument& each : arguments_)
        call.arguments.push_back({each.shape ? each.shape->element.bits : each.type.bits, element(each, number)});
    }
    return std::ranges::all_of(arguments_, [](const Argument& each) { return each.type.components == 1; });
  }

  // Which of a reduction's results the element at this place has a part in, or is. `side` is that of a square.
  uint64_t group_of(uint64_t row, uint64_t column, uint64_t side) const {
    const uint32_t mode = literals_[0];
    if (mode == kReducesSquares) return (row / side * result_->columns) + (column / side);
    return ((mode & kReducesColumns) != 0 ? 0 : row) + ((mode & kReducesRows) != 0 ? 0 : column);
  }

  // From the first element to the last.
  bool plan_reduction(Callbacks& plan) {
    if (literals_.size() != 1) return false;
    const Shape from = *arguments_[0].shape;
    plan.accumulates = true;
    std::vector<bool> is_begun(plan.results.size());
    for (uint64_t number = 0; number < from.size(); ++number) {
      const uint64_t group = group_of(number / from.columns, number % from.columns, 2);
      if (group >= plan.results.size()) return false;
      const LaneValue value = element(arguments_[0], number);
      if (is_begun[group]) plan.by_lane[group % lanes_].push_back({group, {{from.element.bits, value}}});
      if (!is_begun[group]) plan.results[group] = value;
      is_begun[group] = true;
    }
    return true;
  }

  // An implementation picks the order, and is taken to pick the same for both shaders only if they reduce the same.
  bool is_order_open() {
    if (domain_.tracker() == nullptr) return false;
    uint64_t key = hash_text(instr_.callee->name);
    for (uint64_t number = 0; number < arguments_[0].shape->size(); ++number)
      key = mix(key, element(arguments_[0], number).bits);
    s_.outcome_.touched = true;
    return !domain_.tracker()->is_shared(key);
  }

  bool collect_callbacks() {
    const std::optional<Callbacks> done = std::exchange(s_.callbacks_, std::nullopt);
    if (!done || done->instr != &instr_) return false;
    const bool is_open = done->accumulates && is_order_open();
    return give_elements([&](uint64_t number) {
      LaneValue value =
          done->results[done->accumulates ? group_of(number / result_->columns, number % result_->columns, 1) : number];
      if (is_open) value.bound.raise(Level::kAnything, Choice::kReductionOrder);
      return value;
    });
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
  const Spelling* callback_ = nullptr;
  bool is_known_ = true;
};

const Spelling& Subgroup::spelling_of(const Instr& instr) {
  const auto [entry, added] = workgroup_.spellings.try_emplace(instr.callee);
  if (added) entry->second = parse_spelling(instr.callee->name).value_or(Spelling{});
  return entry->second;
}

bool Subgroup::run_on_matrices(const Instr& instr) {
  const Spelling& spelling = spelling_of(instr);
  if (spelling.parts.empty() || !mentions_matrix(spelling)) return false;
  if (Matrices matrices(*this, instr, spelling); !matrices.run()) matrices.give_up();
  return true;
}

void Subgroup::plan_callbacks(const Instr& caller) {
  const Spelling& spelling = spelling_of(caller);
  if (!spelling.parts.empty()) callbacks_ = Matrices(*this, caller, spelling).plan_callbacks();
}

}  // namespace lockstep::interp
