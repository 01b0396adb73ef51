#include "fuzz/programs/assembly/seeds.h"

#include <algorithm>
#include <set>

#include "fuzz/programs/assembly/listing.h"
#include "support/strings.h"

namespace lockstep::fuzz::assembly {
namespace {

// Of all locals together, and of one.
constexpr uint32_t kMaxScalars = 128;
constexpr size_t kMaxScalarsOfOne = 40;

// A number above all that the decoration has, with room for the arrays that start at those.
uint32_t unused(const Listing& listing, std::string_view decoration, uint32_t room) {
  uint32_t first = 0;
  for (const Line& line : listing.lines) {
    if (line.is_annotation() && line.operands.size() > 2 && line.operands.end()[-2] == decoration)
      first = std::max<uint32_t>(first, std::strtoul(line.operands.back().c_str(), nullptr, 10) + room);
  }
  return first;
}

bool has_decoration(const Listing& listing, const std::string& id, const std::string& decoration) {
  return std::ranges::any_of(listing.lines, [&](const Line& line) {
    return line.is_annotation() && line.operands[0] == id && std::ranges::contains(line.operands, decoration);
  });
}

void give_binding(Listing& listing, const std::string& variable) {
  if (!has_decoration(listing, variable, "Binding"))
    listing.decorate({variable, "Binding", cat(unused(listing, "Binding", 1))});
  if (!has_decoration(listing, variable, "DescriptorSet")) listing.decorate({variable, "DescriptorSet", "0"});
}

void keep_first_entry(Listing& listing) {
  const Line entry = listing.lines[listing.find("EntryPoint")];
  std::erase_if(listing.lines, [&](const Line& line) {
    return (line.is("EntryPoint") && line.operands != entry.operands) ||
           (line.opcode.starts_with("ExecutionMode") && line.operands[0] != entry.operands[1]);
  });
}

void fit_for_vulkan(Listing& listing) {
  const Line entry = listing.lines[listing.find("EntryPoint")];
  std::erase_if(listing.lines, [](const Line& line) {
    return (line.is("Capability") && line.operands[0] == "Linkage") ||
           std::ranges::contains(line.operands, "OriginLowerLeft");
  });
  const auto add_mode = [&](Operands mode) {
    if (std::ranges::any_of(listing.lines,
                            [&](const Line& line) { return std::ranges::contains(line.operands, mode[0]); }))
      return;
    mode.insert(mode.begin(), entry.operands[1]);
    listing.insert(listing.find("EntryPoint") + 1, {"", "ExecutionMode", mode});
  };
  if (entry.operands[0] == "Fragment") add_mode({"OriginUpperLeft"});
  if (entry.operands[0] == "GLCompute") add_mode({"LocalSize", "1", "1", "1"});
  for (const Line& line : std::vector(listing.lines)) {
    if (!line.is("Variable")) continue;
    const std::string& storage = line.operands[1];
    if (storage.starts_with("Uniform") || storage == "StorageBuffer") give_binding(listing, line.result);
    const auto is_placed = [&](const std::string& id) {
      return has_decoration(listing, id, "Location") || has_decoration(listing, id, "BuiltIn");
    };
    const std::string type = listing.definition(line.operands[0])->operands[1];
    const Line held = *listing.definition(type);
    if ((storage != "Input" && storage != "Output") || is_placed(line.result) ||
        is_placed(held.is("TypeArray") ? held.operands[0] : type))
      continue;
    listing.decorate({line.result, "Location", cat(unused(listing, "Location", 8))});
    if (storage == "Input" && entry.operands[0] == "Fragment" && held.is("TypeInt"))
      listing.decorate({line.result, "Flat"});
  }
}

// Adds the loads and stores. What they need is declared at once, and they themselves are kept until the end.
class Observer {
 public:
  explicit Observer(Listing listing)
      : listing_(std::move(listing)), entry_(listing_.lines[listing_.find("EntryPoint")]) {}

  Listing run(bool fills) {
    const auto start = listing_.lines.begin() + static_cast<ptrdiff_t>(listing_.find("Function"));
    const std::vector<Line> code(start, listing_.lines.end());
    std::vector<Scalar> globals;
    for (const Line& line : std::vector(listing_.lines.begin(), start)) {
      if (line.is("Variable") && line.operands[1] == "Private") add_scalars(line, globals);
    }
    std::vector<Scalar> scalars;
    for (size_t i = 0; i < code.size(); ++i) {
      const Line& line = code[i];
      if (line.is("Function")) scalars = line.result == entry_.operands[1] ? globals : std::vector<Scalar>();
      if (line.is("Variable")) add_scalars(line, scalars);
      if (line.is_any({"Return", "ReturnValue"}))
        std::ranges::for_each(scalars, [&](const Scalar& each) { show(each); });
      code_.push_back(line);
      if (!fills || !line.is("Variable") || code[i + 1].is("Variable")) continue;
      std::ranges::for_each(scalars, [&](const Scalar& each) { fill(each); });
    }
    // The globals that were added stand before the old code.
    listing_.lines.resize(listing_.find("Function"));
    listing_.lines.append_range(code_);
    return std::move(listing_);
  }

 private:
  struct Scalar {
    Line variable;
    Operands path;
    Line type;
    uint32_t slot;
  };

  std::string word_type() { return listing_.global("TypeInt", {"32", "0"}); }
  std::string word(uint32_t number) { return listing_.global("Constant", {word_type(), cat(number)}); }
  std::string pointer(const std::string& storage, const std::string& type) {
    return listing_.global("TypePointer", {storage, type});
  }
  std::string emit(std::string opcode, Operands operands) {
    return code_.emplace_back(listing_.new_id(), std::move(opcode), std::move(operands)).result;
  }

  void add_scalars(const Line& variable, std::vector<Scalar>& scalars) {
    const size_t limit = scalars.size() + kMaxScalarsOfOne;
    const auto walk = [&](this const auto& self, const std::string& id, const Operands& path) -> void {
      const Line type = *listing_.definition(id);
      if (scalars.size() >= limit || slots_ == kMaxScalars) return;
      if (type.is("TypeBool") || (type.is_any({"TypeInt", "TypeFloat"}) && type.operands[0] == "32"))
        scalars.push_back({variable, path, type, slots_++});
      size_t count = type.is("TypeStruct") ? type.operands.size() : 0;
      if (type.is_any({"TypeVector", "TypeMatrix"})) count = std::stoul(type.operands[1]);
      if (type.is("TypeArray") && listing_.definition(type.operands[1])->is("Constant"))
        count = std::min<size_t>(std::stoull(listing_.definition(type.operands[1])->operands[1]), kMaxScalarsOfOne);
      for (uint32_t i = 0; i < count; ++i) {
        Operands longer = path;
        longer.push_back(word(i));
        self(type.operands[type.is("TypeStruct") ? i : 0], longer);
      }
    };
    walk(std::string(listing_.definition(variable.operands[0])->operands[1]), {});
  }

  std::string address_of(const Scalar& scalar) {
    if (scalar.path.empty()) return scalar.variable.result;
    Operands operands = {pointer(scalar.variable.operands[1], scalar.type.result), scalar.variable.result};
    operands.append_range(scalar.path);
    return emit("AccessChain", operands);
  }

  std::string add_variable(const std::string& storage, const std::string& type) {
    const std::string id = listing_.add_global("Variable", {pointer(storage, type), storage});
    if (listing_.minor_version >= 4 || storage == "Input" || storage == "Output")
      listing_.lines[listing_.find("EntryPoint")].operands.push_back(id);
    return id;
  }

  std::string buffer_storage() const { return listing_.minor_version >= 3 ? "StorageBuffer" : "Uniform"; }

  // The address of a slot in a row of a buffer, which is declared if `buffer` is empty.
  std::string cell(std::string& buffer, const std::string& type, const std::string& row, uint32_t slot) {
    if (buffer.empty()) {
      const std::string slots = listing_.add_global("TypeArray", {type, word(kMaxScalars)});
      const std::string rows = listing_.add_global("TypeRuntimeArray", {slots});
      const std::string block = listing_.add_global("TypeStruct", {rows});
      listing_.decorate({slots, "ArrayStride", "4"});
      listing_.decorate({rows, "ArrayStride", cat(4 * kMaxScalars)});
      listing_.decorate({block, listing_.minor_version >= 3 ? "Block" : "BufferBlock"});
      listing_.decorate({block, "0", "Offset", "0"}, "MemberDecorate");
      give_binding(listing_, buffer = add_variable(buffer_storage(), block));
    }
    return emit("AccessChain", {pointer(buffer_storage(), type), buffer, word(0), row, word(slot)});
  }

  // Empty in a stage that has plain outputs.
  std::string invocation() {
    const std::string& model = entry_.operands[0];
    if (model == "Vertex" || model == "Fragment" || model == "Geometry" || model == "TessellationEvaluation") return "";
    const bool has_workgroup = model == "GLCompute" || model.starts_with("Task") || model.starts_with("Mesh");
    const std::string builtin = has_workgroup                    ? "LocalInvocationIndex"
                                : model == "TessellationControl" ? "InvocationId"
                                                                 : "LaunchIdKHR";
    const bool is_vector = builtin == "LaunchIdKHR";
    const auto found = std::ranges::find_if(
        listing_.lines, [&](const Line& line) { return line.is("Decorate") && line.operands.back() == builtin; });
    std::string variable = found != listing_.lines.end() ? found->operands[0] : "";
    if (variable.empty()) {
      variable = add_variable("Input", is_vector ? listing_.global("TypeVector", {word_type(), "3"}) : word_type());
      listing_.decorate({variable, "BuiltIn", builtin});
    }
    const Line type =
        *listing_.definition(listing_.definition(listing_.definition(variable)->operands[0])->operands[1]);
    const std::string value = emit("Load", {type.result, variable});
    return is_vector ? emit("CompositeExtract", {type.operands[0], value, "0"}) : value;
  }

  void show(const Scalar& scalar) {
    const bool is_float = scalar.type.is("TypeFloat");
    const std::string type = is_float ? scalar.type.result : word_type();
    std::string value = emit("Load", {scalar.type.result, address_of(scalar)});
    if (scalar.type.is("TypeBool")) {
      value = emit("Select", {type, value, word(1), word(0)});
    } else if (scalar.type.result != type) {
      value = emit("Bitcast", {type, value});
    }
    const std::string row = invocation();
    std::string& output = outputs_[scalar.slot];
    if (row.empty() && output.empty()) {
      output = add_variable("Output", type);
      listing_.decorate({output, "Location", cat(first_location_ + scalar.slot)});
    }
    const std::string place = row.empty() ? output : cell(is_float ? floats_ : words_, type, row, scalar.slot);
    code_.push_back({"", "Store", {place, value}});
  }

  void fill(const Scalar& scalar) {
    if (scalar.variable.operands.size() > 2) return;  // It has an initialiser.
    std::string value = emit("Load", {word_type(), cell(inputs_, word_type(), word(0), scalar.slot)});
    const std::string& type = scalar.type.result;
    if (scalar.type.is("TypeBool")) {
      value = emit("INotEqual", {type, value, word(0)});
    } else if (type != word_type()) {
      value = emit(scalar.type.is("TypeFloat") ? "ConvertUToF" : "Bitcast", {type, value});
    }
    const std::string place = address_of(scalar);
    code_.push_back({"", "Store", {place, value}});
  }

  Listing listing_;
  Line entry_;
  uint32_t first_location_ = unused(listing_, "Location", 8);
  std::vector<Line> code_;
  uint32_t slots_ = 0;
  std::array<std::string, kMaxScalars> outputs_;
  std::string inputs_;
  std::string words_;
  std::string floats_;
};

Result<Program> valid_program(const Listing& listing, std::string_view name) {
  Program program{std::nullopt, listing.print()};
  return module_of(program)
      .and_then([&](const spirv::Words& words) { return spirv::validate_module(words, name, spirv::Rules::kVulkan); })
      .transform([&] { return std::move(program); });
}

}  // namespace

Result<std::vector<Program>> seeds_from(std::span<const uint32_t> module, std::string_view name) {
  Result<Listing> listing = spirv::validate_module(module, name).and_then([&] { return Listing::of(module); });
  if (!listing) return std::unexpected(listing.error());
  if (listing->find("EntryPoint") == listing->lines.size()) return fail(cat(name, ": it has no entry point"));
  keep_first_entry(*listing);
  if (!valid_program(*listing, name)) fit_for_vulkan(*listing);
  return valid_program(*listing, name).transform([&](Program plain) {
    std::vector<Program> seeds = {std::move(plain)};
    for (const bool fills : {false, true}) {
      const Result<Program> observed = valid_program(Observer(*listing).run(fills), name);
      if (observed && observed->text != seeds.back().text) seeds.push_back(*observed);
    }
    return seeds;
  });
}

}  // namespace lockstep::fuzz::assembly
