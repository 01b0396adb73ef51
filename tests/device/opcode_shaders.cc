#include "tests/device/opcode_shaders.h"

#include <algorithm>
#include <array>

#include "support/strings.h"

namespace lockstep::device {
namespace {

constexpr int kValues = 256;
constexpr std::array kScalars = {kBool, kI8, kI16, kI32, kI64, kF16, kF32, kF64};

// `code` defines %r from %s0, %s1 and so on. A semicolon ends a line.
struct Use {
  Type result;
  std::vector<Type> sources;
  std::string code;
  std::string functions;
};

std::string stored(Type type) { return to_string(type.is_bool() ? kI32 : type); }

// Loops over the values, a subgroup at a time. With `masked`, each round has its own set of active lanes.
std::string shader_text(const Use& use, bool masked) {
  std::string fields =
      cat("r: [", stored(use.result), ", ", kValues, "], on: [i32, ", kValues, "], cell: [i32, ", kValues, ']');
  std::string loads;
  for (size_t i = 0; i < use.sources.size(); ++i) {
    fields += cat(", s", i, ": [", stored(use.sources[i]), ", ", kValues, ']');
    loads += use.sources[i].is_bool() ? cat("%w", i, " = load @b.s", i, "[%at]; %s", i, " = ult %w", i, ", 4;")
                                      : cat("%s", i, " = load @b.s", i, "[%at];");
  }
  const std::string store =
      use.result.is_bool() ? "%word: i32 = b2i %r; store @b.r[%at], %word" : "store @b.r[%at], %r";
  std::string text =
      cat("lockstep 1; shader compute; buffer @b: { ", fields, " }; shared @s: [i32, 128]; local @l: [i32, 4];",
          "fn main() {; %lane = subgroup_invocation; %size = subgroup_size; loop {; %first: i32 = phi 0, %next;",
          "%done = uge %first, ", kValues, "; if %done {; break; }; %at = iadd %first, %lane;",
          "%round = load @b.on[%at]; %on = ine %round, 2; %all = ult %first, ", masked ? kValues / 2 : kValues,
          "; %runs = ior %on, %all; if %runs {;", loads, use.code, ';', store, "; }; %next = iadd %first, %size; }; };",
          use.functions, ';');
  std::ranges::replace(text, ';', '\n');
  return text;
}

std::vector<Type> types_for(char letter) {
  std::vector<Type> types;
  std::ranges::copy_if(kScalars, std::back_inserter(types), [&](Type type) { return letter_allows(letter, type); });
  return types;
}

// Every way to give types to the letters of a signature. `head` is the opcode with its modifiers.
void add_typed(const OpInfo& op, const std::string& head, std::vector<Use>& uses, char own_letter = 0) {
  const auto own = std::ranges::find_if(op.signature, is_own_type);
  const size_t open = op.signature.find_first_of("FIA");
  if (own_letter == 0 && own != op.signature.end()) own_letter = *own;
  for (const Type type : own_letter != 0 ? types_for(own_letter) : std::vector{kVoid}) {
    for (const Type other : open != std::string_view::npos ? types_for(op.signature[open]) : std::vector{kVoid}) {
      if (op.op == Op::kBitcast && (type.bits != other.bits || type == other)) continue;
      const auto type_of = [&](char letter) {
        return is_own_type(letter) ? type : (fixed_type(letter).is_void() ? other : fixed_type(letter));
      };
      Use use{type_of(op.result_letter())};
      std::vector<std::string> operands;
      for (const char letter : op.source_letters()) {
        operands.push_back(cat("%s", use.sources.size()));
        use.sources.push_back(type_of(letter));
      }
      // These take an index that is the same in all lanes.
      if (op.op == Op::kReadInvocation || op.op == Op::kRotate || op.op == Op::kQuadBroadcast) {
        use.code = "%common = load @b.s1[%first]; %index = iand %common, 3;";
        operands[1] = "%index";
      }
      use.code += cat("%r: ", to_string(use.result), " = ", head, ' ', join(operands, ", "));
      uses.push_back(std::move(use));
    }
  }
}

void add_folds(const OpInfo& op, std::vector<Use>& uses) {
  for (const OpInfo& reduction : all_ops()) {
    if (!reduction.has(kReducible)) continue;
    add_typed(op, cat(op.name, ' ', reduction.name), uses, reduction.result_letter());
    if (op.op == Op::kReduce)
      add_typed(op, cat("reduce ", reduction.name, " cluster=2"), uses, reduction.has(kArithmetic) ? 's' : 'u');
  }
}

void add_masks(const OpInfo& op, std::vector<Use>& uses) {
  for (const Type type : {kI32, kI32.with_components(2), kI32.with_components(4), kI64, kI64.with_components(2)}) {
    if (op.op == Op::kMbcnt) {
      uses.push_back({kI32, {type, kI32}, "%r = mbcnt %s0, %s1"});
    } else {
      uses.push_back({type, {kBool}, cat("%r: ", to_string(type), " = ", op.name, op.op == Op::kBallot ? " %s0" : "")});
    }
  }
}

void add_atomics(std::vector<Use>& uses) {
  for (const OpInfo& op : all_ops()) {
    if (op.op != Op::kMov && (!op.has(kReducible) || op.has(kArithmetic) || op.op == Op::kImul)) continue;
    uses.push_back({kI32, {kI32}, cat("%r = atomic ", op.name, " scope=1 @b.cell[%at], %s0")});
    if (op.op != Op::kMov)
      uses.push_back({kI32, {kI32}, cat("%r = atomic ", op.name, " scope=1 @b.cell[%first], %s0")});
  }
}

// Opcodes without a signature, each in a use of its own. The frame of every shader has the rest.
Use by_hand(Op op) {
  const auto use = [](std::string code, std::string functions = "") {
    return Use{kI32, {kI32, kI32}, std::move(code), std::move(functions)};
  };
  switch (op) {
    case Op::kVec:
      return {kF32.with_components(4), {kF32, kF32.with_components(2)}, "%r: f32x4 = vec %s1.y, %s0, 1.5, %s1.x"};
    case Op::kUndef:
      return use("%c = ult %s0, 5; %r = bcsel %c, %s1, i32(undef)");
    case Op::kCall:
    case Op::kParam:
    case Op::kReturn:
      return use("%v: i32 = call least(%s0, %s1); %r = reduce iadd %v",
                 "fn least(%a: i32, %b: i32) -> i32 {; %c = ilt %a, %b; if %c {; return %a; }; return %b; }");
    case Op::kSwitch:
      return use("switch %s0 {; case 1, 3 {; }; case 2 {; }; default {; }; }; %r: i32 = phi 10, %s1, 30");
    case Op::kBlock:
      return use("out: block {; %c = ult %s0, 4; if %c {; break out; }; %v = reduce umax %s1; }; %r: i32 = phi 7, %v");
    case Op::kUnreachable:
      return use("%c = uge %lane, %size; if %c {; unreachable; }; %r = mov %s0");
    case Op::kAtomicCompare:
      return use("%r = atomic_cmpxchg scope=1 @b.cell[%at], %s0, %s1");
    case Op::kAtomicLoad:
    case Op::kAtomicStore:
      return use("%r = atomic_load scope=1 @b.cell[%at]; atomic_store scope=1 @b.cell[%at], %s0");
    case Op::kBarrier:
    case Op::kMemoryBarrier:
      return use(
          "store @s[%lane], %s0; memory_barrier scope=2 pattern=0x108; barrier execution_scope=2 scope=2 pattern=0x108;"
          "%i = ixor %lane, 3; %r = load @s[%i]; barrier execution_scope=2 scope=2 pattern=0x108");
    case Op::kArrayLength:
      return use("%r = array_length @open.data", "buffer @open: { n: i32, data: [f32x2] } binding=1");
    default:
      return use("%i = iand %s0, 3; %j = iand %s1, 3; store @l[%j], 5; store @l[%i], %s1; %r = load @l[%j]");
  }
}

}  // namespace

bool needs_graphics(Op op) {
  return info(op).op_class == OpClass::kDerivative || op == Op::kTexture || op == Op::kDemote || op == Op::kIsHelper ||
         op == Op::kDiscard || info(op).op_class == OpClass::kPipeline || op == Op::kForeignAccess;
}

std::vector<std::string> shaders_for(Op op) {
  const OpInfo& entry = info(op);
  std::vector<Use> uses;
  if (entry.has(kFoldOp)) {
    add_folds(entry, uses);
  } else if (op == Op::kBallot || (entry.op_class == OpClass::kLane && entry.signature.empty())) {
    add_masks(entry, uses);
  } else if (op == Op::kQuadSwizzle || op == Op::kMaskedSwizzle) {
    add_typed(entry, cat(entry.name, op == Op::kQuadSwizzle ? " pattern=0x4b" : " pattern=0xc3e"), uses);
  } else if (op == Op::kAtomic) {
    add_atomics(uses);
  } else if (entry.signature.empty()) {
    uses.push_back(by_hand(op));
  } else {
    add_typed(entry, std::string(entry.name), uses);
  }
  if (op == Op::kRotate) add_typed(entry, "rotate cluster=4", uses, 'u');
  if (op == Op::kIand) uses.push_back({kI32, {kI32, kI32}, "%r = iand ~%s0, %s1"});
  if (op == Op::kMov) {
    for (const char* clamp : {"", "sat", "clamp_positive", "clamp_signed"})
      uses.push_back({kF32, {kF32, kF32}, cat("%m = mov -|%s0|; %r = fadd ", clamp, " %m, %s1")});
  }
  std::vector<std::string> texts;
  for (const Use& use : uses) texts.push_back(shader_text(use, entry.op_class == OpClass::kSubgroup));
  return texts;
}

}  // namespace lockstep::device
