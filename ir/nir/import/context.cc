#include "ir/nir/import/context.h"

#include <algorithm>

#include "support/strings.h"

namespace lockstep::nir {

Pointer Pointer::element(Operand index) const {
  Pointer part{root, path};
  part.path.push_back({.type = type().element(), .index = index});
  return part;
}

Context::Context(const Print& of, Layouts& shared, const Reading& how)
    : print(of), layouts(shared), reading(how), b(shader.entry().body(), shader.entry().body().first()) {}

void Context::reject(std::string_view message) const {
  throw Error{cat(print.file, ':', b.location.line, ": ", message)};
}

void Context::refuse(std::string_view feature) const {
  throw Error{cat(feature, " at ", print.file, ':', b.location.line), true};
}

const Definition& Context::definition(const Source& source) const {
  const auto found = frame->values.find(source.value);
  if (found == frame->values.end()) reject(cat('%', source.value, " is not defined"));
  return found->second;
}

const Definition& Context::definition(size_t source) const {
  if (source >= at->sources.size()) reject(cat(at->name, " has too few sources"));
  return definition(at->sources[source]);
}

Value Context::value(const Source& source) const {
  const Definition& defined = definition(source);
  if (defined.value.empty()) refuse("a deref that is used as a value");
  if (source.swizzle.empty()) return defined.value;
  const std::string_view letters = defined.value.size() > kMaxComponents ? "abcdefghijklmnop" : "xyzw";
  Value picked;
  for (const char letter : source.swizzle) {
    if (letters.find(letter) >= defined.value.size()) reject(cat('%', source.value, " has no component ", letter));
    picked.push_back(defined.value[letters.find(letter)]);
  }
  return picked;
}

Value Context::value(size_t source) const {
  definition(source);
  return value(at->sources[source]);
}

Operand Context::component(size_t source, size_t component) const {
  const Value all = value(source);
  if (component >= all.size()) reject(cat("source ", source + 1, " of ", at->name, " has too few components"));
  return all[component];
}

Operand Context::scalar(size_t source) const {
  const Value all = value(source);
  if (all.size() != 1) reject(cat("source ", source + 1, " of ", at->name, " must be a scalar"));
  return all[0];
}

const Pointer& Context::pointer(size_t source) const {
  const std::optional<Pointer>& found = definition(source).pointer;
  if (!found) refuse(cat(at->name, " of a pointer that is chosen at run time"));
  return *found;
}

std::string_view Context::text(std::string_view key) const {
  const auto found = at->keys.find(key);
  return found != at->keys.end() ? std::string_view(found->second) : "";
}

uint32_t Context::number(std::string_view key) const {
  const std::optional<uint64_t> given = leading_number(text(key));
  if (has(key) && !given) reject(cat("'", key, "' must be a number"));
  return static_cast<uint32_t>(given.value_or(0));
}

bool Context::is_written(size_t component) const {
  const std::string_view mask = text("wrmask");
  return !has("wrmask") || mask.contains(static_cast<char>('a' + component)) ||
         (component < kMaxComponents && mask.contains("xyzw"[component]));
}

Manner Context::manner(std::string_view key) const {
  // Some are printed as a number, whose lowest bits are those of gl_access_qualifier.
  if (const std::optional<uint64_t> bits = leading_number(text(key))) return {(*bits & 1) != 0, (*bits & 4) != 0};
  const std::vector<std::string_view> words = split(text(key), '|');
  const auto says = [&](std::string_view word) { return std::ranges::contains(words, word); };
  if (says("atomic") || says("sparse")) refuse(cat(at->name, " with the access ", text(key)));
  return {says("coherent"), says("volatile"), says("reorderable"), says("speculatable")};
}

Kind Context::kind() const {
  return text("dest_type").starts_with("float") || text("src_type").starts_with("float") ? Kind::kFloat : Kind::kInt;
}

void Context::define(Value value) {
  const auto fits = [&](const Operand& each) { return each.type().bits == at->bits; };
  if (std::cmp_not_equal(value.size(), at->components) || !std::ranges::all_of(value, fits))
    reject(cat("the result of ", at->name, " has the wrong width or number of components"));
  for (size_t i = 0; i < value.size(); ++i) {
    Instr& instr = *value[i].def;
    if (instr.region() != nullptr && instr.name.empty())
      instr.name = value.size() == 1 || instr.type.components > 1 ? cat(at->result) : cat(at->result, '_', i);
  }
  frame->values[at->result] = {std::move(value)};
}

void Context::define(Pointer pointer, Value bits) { frame->values[at->result] = {std::move(bits), std::move(pointer)}; }

void Context::define_each(const std::function<Operand(int)>& component) {
  if (at->bits == 0) reject(cat(at->name, " needs a result"));
  Value value;
  for (int i = 0; i < at->components; ++i) value.push_back(component(i));
  define(std::move(value));
}

Type Context::type_of(int bits, Kind kind) {
  if (bits <= 1) return bits == 1 ? kBool : kVoid;
  return (kind == Kind::kFloat && bits > 8 ? kF32 : kI32).with_bits(bits);
}

Operand Context::as(Operand value, Type type) {
  const Type own = value.type();
  if (own.bits == type.bits) return type.is_bool() ? value : as_kind(b, value, type.kind);
  if (type.is_bool() && own.bits == 32) return op(Op::kI2b, {as_int(value)});
  if (own.is_bool() && type.bits == 32) return as(b.bcsel(value, b.i32(~0U), b.i32(0)), type);
  refuse(cat("a value of ", own.bits, " bits where one of ", type.bits, " belongs"));
}

Operand Context::as_float(Operand value) {
  if (value.type().bits < 16) reject(cat(at->name, " needs a float"));
  return as_kind(b, value, Kind::kFloat);
}

Operand Context::resize(Operand value, int bits, bool is_signed) {
  if (value.type().is_bool()) reject(cat(at->name, " needs an integer"));
  value = as_int(value);
  const int own = value.type().bits;
  if (own == bits) return value;
  if (!value.def->is_const()) return op(is_signed ? Op::kI2i : Op::kU2u, {value}, kI32.with_bits(bits));
  const uint64_t known = value.constant_bits()[0];
  return b.integer(kI32.with_bits(bits), (is_signed ? to_signed(known, own) : known) & low_bits(bits));
}

Operand Context::add(Operand value, uint64_t constant) {
  const Type type = value.type();
  if (value.def->is_const()) return b.integer(type, (value.constant_bits()[0] + constant) & low_bits(type.bits));
  return constant == 0 ? value : b.iadd(value, b.integer(type, constant & low_bits(type.bits)));
}

Operand Context::times(Operand value, uint64_t constant) {
  const Type type = value.type();
  if (value.def->is_const()) return b.integer(type, value.constant_bits()[0] * constant & low_bits(type.bits));
  return constant == 1 ? value : b.imul(value, b.integer(type, constant));
}

Operand Context::alu(std::string_view name, int bits, std::initializer_list<Operand> sources) {
  std::vector<Value> values;
  for (const Operand& source : sources) values.push_back({source});
  const Result<Value> result = emit_alu(b, *find_alu(name), bits, 1, values);
  if (!result) reject(result.error().message);
  return result->front();
}

Operand Context::vec(std::span<const Operand> scalars) {
  if (scalars.size() > kMaxComponents) reject(cat(at->name, " has a source with too many components"));
  Operands alike;
  for (const Operand& each : scalars) alike.push_back(as(each, scalars[0].type()));
  return b.vec(alike);
}

void Context::when(Operand condition, const std::function<void()>& body) {
  Instr* branch = b.make_if(condition);
  const Builder after = b;
  b.move_to(*branch->regions()[0]);
  body();
  if (b.region().last() == nullptr || !b.region().last()->is(OpClass::kJump)) b.break_to(branch);
  b.move_to(*branch->regions()[1]);
  b.break_to(branch);
  b = after;
}

Variable* Context::variable(const std::string& key, const std::function<Variable()>& make) {
  Variable*& known = variables_[key];
  if (known == nullptr) known = shader.add_variable(make());
  return known;
}

// The text of 24.3 loses which accesses are non-uniform, so all may be.
Operand Context::load(const Place& place) {
  const uint16_t flags = place.variable->is_descriptor_array() ? kNonUniform : 0;
  return b.emit({.op = Op::kLoad, .type = place.type, .flags = flags, .variable = place.variable}, place.indices);
}

void Context::store(const Place& place, Operand value) {
  if (!place.variable->is_writable()) reject(cat("'", place.variable->name, "' is read-only"));
  Instr* store = b.store(place.variable, place.indices, value.components == 1 ? as(value, place.type) : value);
  if (place.variable->is_descriptor_array()) store->flags |= kNonUniform;
}

// The arguments are all integers, so that which of them are floats makes no other function.
Instr* Context::call(InstrData data, const std::string& name, const Value& arguments, Operands sources) {
  const size_t first = sources.size();
  std::string signature = cat("nir.", name, '/', data.type.is_void() ? "void" : to_string(data.type));
  for (const Operand& each : arguments) {
    sources.push_back(each.type().is_bool() ? each : as_int(each));
    append(signature, '/', to_string(sources.back().type()));
  }
  Function*& function = functions_[signature];
  if (function == nullptr) {
    function = &shader.add_function(signature);
    function->is_builtin = true;
    function->return_type = data.type;
    for (size_t i = first; i < sources.size(); ++i) function->add_param(sources[i].type());
  }
  data.callee = function;
  return b.emit(data, sources);
}

Operand Context::unknown(const std::string& name, Type result, const Value& arguments) {
  return call({.op = Op::kCall, .type = result}, name, arguments);
}

Operand Context::effect(const std::string& name, Type result, const Value& arguments, uint32_t traits, uint8_t object,
                        const Place& memory) {
  return call({.op = memory.variable != nullptr ? Op::kForeignAccess : Op::kForeign,
               .type = result,
               .channel = object,
               .pattern = traits,
               .variable = memory.variable},
              name, arguments, memory.indices);
}

}  // namespace lockstep::nir
