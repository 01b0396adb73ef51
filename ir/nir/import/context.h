// The state of one print's translation, and the parts that translate each kind of instruction. A fault is thrown as an
// Error. All values are taken apart into scalars.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ir/builder.h"
#include "ir/nir/alu/alu.h"
#include "ir/nir/import/layouts.h"
#include "ir/nir/import/uses.h"
#include "ir/nir/syntax.h"

namespace lockstep::nir {

// Where the components of a value that stands for a buffer came from.
struct Descriptor {
  uint32_t set = 0;
  uint32_t binding = 0;
  Operand index = {};
};

// What a chain of derefs starts at: a variable, a descriptor or an address.
struct Root {
  std::string mode;
  GlslType type;
  std::string name;
  std::string key;                           // The same in each print.
  const Declaration* declaration = nullptr;  // Null where the print has none.
  size_t instance = 0;                       // Each call has its function's variables to itself.
  Value handle = {};                         // The descriptor or address.
};

struct Pointer {
  struct Link {
    GlslType type;
    std::optional<std::string> field = std::nullopt;
    Operand index = {};

    bool is_wildcard() const { return !field && index.def == nullptr; }
  };

  std::shared_ptr<const Root> root;
  std::vector<Link> path = {};
  uint32_t stride = 0;  // From a cast, for pointer arithmetic.

  const GlslType& type() const { return path.empty() ? root->type : path.back().type; }
  // The type that the link at `position` picks from.
  const GlslType& whole(size_t position) const { return position == 0 ? root->type : path[position - 1].type; }
  Pointer element(Operand index) const;
};

struct Definition {
  Value value;
  std::optional<Pointer> pointer = std::nullopt;
};

// One scalar of memory, as a load, a store or an atomic names it.
struct Place {
  Variable* variable = nullptr;
  Operands indices = {};
  Type type = {};
};

// How an instruction accesses memory.
struct Manner {
  bool is_coherent = false;
  bool is_volatile = false;
  bool is_reorderable = false;  // Nothing writes what it reads.
  bool is_speculatable = false;
};

class Context {
 public:
  // One call of a function.
  struct Frame {
    const Implementation* function = nullptr;
    size_t instance = 0;
    std::vector<Definition> parameters = {};
    std::unordered_map<uint32_t, Definition> values = {};
  };

  Context(const Print& of, Layouts& shared, const Reading& how);

  const Print& print;
  Layouts& layouts;
  const Reading& reading;
  Shader shader;
  Builder b;
  Uses uses;
  Frame* frame = nullptr;
  const Statement* at = nullptr;
  std::unordered_map<const Instr*, std::pair<Descriptor, size_t>> descriptors;  // With the component that it is.
  std::unordered_map<const Instr*, std::string> barycentrics;                   // The interpolation that each asks for.
  std::map<std::string, size_t> ray_queries;

  [[noreturn]] void reject(std::string_view message) const;
  [[noreturn]] void refuse(std::string_view feature) const;

  // Of the current instruction.
  const Definition& definition(size_t source) const;
  const Definition& definition(const Source& source) const;
  Value value(size_t source) const;
  Value value(const Source& source) const;
  Operand component(size_t source, size_t component) const;
  // Of a source that must have one component.
  Operand scalar(size_t source) const;
  Operand index(size_t source) { return resize(scalar(source), 32); }
  const Pointer& pointer(size_t source) const;
  bool has(std::string_view key) const { return at->keys.contains(key); }
  std::string_view text(std::string_view key) const;
  uint32_t number(std::string_view key) const;
  bool is_written(size_t component) const;  // By its write mask, if it has one.
  Manner manner(std::string_view key = "access") const;
  // The kind that "dest_type" or "src_type" gives.
  Kind kind() const;
  Type result_type(Kind kind = Kind::kInt) const { return type_of(at->bits, kind); }
  void define(Value value);
  void define(Operand scalar) { define(Value{scalar}); }
  void define(Pointer pointer, Value bits = {});
  void define_each(const std::function<Operand(int component)>& component);

  static Type type_of(int bits, Kind kind);
  // The same bits. A bool in 32 bits is 0 or all ones.
  Operand as(Operand value, Type type);
  Operand as_int(Operand value) { return as_kind(b, value, Kind::kInt); }
  Operand as_float(Operand value);
  Operand as_bool(Operand value) { return as(value, kBool); }
  Operand resize(Operand value, int bits, bool is_signed = true);
  Operand op(Op op, const Operands& sources, Type result = kVoid) { return b.op(op, sources, result); }
  Operand add(Operand value, uint64_t constant);
  Operand times(Operand value, uint64_t constant);
  // A NIR opcode on scalars.
  Operand alu(std::string_view name, int bits, std::initializer_list<Operand> sources);
  Operand compose(std::span<const Operand> scalars) { return scalars.size() == 1 ? scalars[0] : vec(scalars); }
  // Runs what `body` writes only where the condition holds.
  void when(Operand condition, const std::function<void()>& body);

  Variable* variable(const std::string& key, const std::function<Variable()>& make);
  Operand load(const Place& place);
  void store(const Place& place, Operand value);

  // An unknown function of its name and arguments.
  Operand unknown(const std::string& name, Type result, const Value& arguments);
  // An effect, in order with all others, with an unknown result. `traits` are those of ir/foreign.h.
  Operand effect(const std::string& name, Type result, const Value& arguments, uint32_t traits, uint8_t object = 0,
                 const Place& memory = {});

 private:
  Operand vec(std::span<const Operand> scalars);
  Instr* call(InstrData data, const std::string& name, const Value& arguments, Operands sources = {});

  std::map<std::string, Variable*> variables_;
  std::map<std::string, Function*> functions_;
};

// control.cc
void translate_entry(Context& c);

// header.cc
void read_header(Context& c);
// The float controls of the current instruction, at that width.
InstrData float_controls(Context& c, int bits);

// arithmetic.cc
void translate_alu(Context& c);

// derefs.cc
void translate_deref(Context& c);
std::shared_ptr<const Root> root_of(Context& c, const Declaration& declaration);
// The members that are known of the struct that it points to.
Shape& shape_of(Context& c, const Pointer& pointer);

// variables.cc
Operand load_through(Context& c, const Pointer& scalar, Type type, const Manner& manner);
void store_through(Context& c, const Pointer& scalar, Operand value, const Manner& manner);
Place place_of(Context& c, const Pointer& pointer, const Manner& manner);
Operand address_of(Context& c, const Pointer& pointer);
// The whole variable that a trace or a call hands over.
Variable* payload_of(Context& c, const Pointer& pointer);
Variable* variable_of(Context& c, const Root& root, const Manner& manner);

// initialisers.cc
void initialise(Context& c, std::span<const Declaration> declarations);

// descriptors.cc
// A buffer at the descriptor's place, without its type. `index` gets its index within an array of them, if it has one.
Variable buffer_at(Context& c, const Value& descriptor, std::string_view mode, const Manner& manner, Operand& index);
Operand index_of_handle(Context& c, const Value& handle);
void declare_manner(Variable& variable, const Manner& manner);

// Each of these says whether the intrinsic was one of its own.
bool translate_deref_access(Context& c);   // deref_access.cc
bool translate_descriptor(Context& c);     // descriptors.cc
bool translate_offset_access(Context& c);  // offsets.cc
bool translate_varying(Context& c);        // varyings.cc
bool translate_system_value(Context& c);   // system_values.cc
bool translate_subgroup(Context& c);       // subgroup.cc
bool translate_image(Context& c);          // images.cc
bool translate_pipeline(Context& c);       // pipeline.cc
bool translate_export_amd(Context& c);     // pipeline.cc
bool translate_matrix(Context& c);         // opaque.cc
bool translate_opaque(Context& c);         // opaque.cc

// deref_access.cc
// The current atomic on that place. Its values are the sources from `first` on.
void translate_atomic(Context& c, const Place& place, size_t first);
Kind atomic_kind(const Context& c);

// offsets.cc
// A word that is the same in all lanes, which a counterexample shows among its inputs.
Operand load_driver_constant(Context& c, const std::string& name, Operand index);
Place place_at_address(Context& c, Operand address, Type type, const Manner& manner);

// varyings.cc
bool has_location(const Root& root);
Operand load_varying(Context& c, const Pointer& scalar, Type type);
void store_varying(Context& c, const Pointer& scalar, Operand value);

// cells.cc
// One component, whichever of `count` ones `stride` apart each of the steps picks.
struct CellAccess {
  struct Step {
    Operand index;
    uint32_t stride;
    uint32_t count;
  };

  VaryingSpace space;
  uint32_t address = 0;
  VaryingCell cell = {};
  std::vector<Step> steps = {};
  Operand vertex = {};
  bool is_as_declared = false;  // It takes whichever interpolation the cell is known to have.
};
Operand load_cell(Context& c, const CellAccess& access);
void store_cell(Context& c, const CellAccess& access, Operand value);
// A component of a built-in input, or of a value that the driver gives each lane.
Operand load_input(Context& c, const std::string& builtin, Type type, uint32_t component = 0);
void declare_varyings(Context& c);

// system_values.cc
Operand load_system_value(Context& c, const Pointer& scalar, Type type);

// subgroup.cc
// Null unless that intrinsic gives a mask of lanes.
std::optional<Value> lane_mask(Context& c, std::string_view name, int bits, int components);

// images.cc
struct Resource {
  Variable* variable;
  Operand index;
};
Resource resource_of(Context& c, const Pointer& pointer, const Manner& manner = {});

// textures.cc
void translate_texture(Context& c);
Instr* ask_shape(Context& c, const Resource& resource, Message message, Operand level);

// opaque.cc
// The current instruction as an unknown function of its sources and of `more`, or as an effect.
void define_as_unknown(Context& c, const Value& more = {});
void define_as_effect(Context& c, bool only_reads, bool touches_memory);

}  // namespace lockstep::nir
