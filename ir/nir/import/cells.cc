// Inputs and outputs, component by component. Derefs and the lowered intrinsics both come down to these, so that a pass
// that lowers, splits or merges them can be proved.

#include <algorithm>

#include "ir/nir/import/context.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

constexpr uint32_t kCellBytes = 4;
constexpr uint32_t kMostChoices = 1024;

struct Run {
  uint32_t start;
  uint32_t count;
};

// The cells that make one variable with the one at `address`: all of a built-in's, or else like ones in its location.
Run run_around(const VaryingSpace& space, const Layouts::Cells& cells, uint32_t address) {
  if (!space.builtin.empty()) {
    const uint32_t least = space.builtin == "Position" || space.builtin == "FragCoord"
                               ? 4
                               : (space.builtin.ends_with("InvocationId") && space.builtin != "InvocationId" ? 3 : 1);
    return {0, std::max(least, (cells.rbegin()->first / kCellBytes) + 1)};
  }
  const auto belongs = [&](uint32_t other) {
    return other / kLocationBytes == address / kLocationBytes && cells.contains(other) &&
           cells.at(other) == cells.at(address);
  };
  Run run{address, 0};
  while (run.start != 0 && belongs(run.start - kCellBytes)) run.start -= kCellBytes;
  while (belongs(run.start + (run.count * kCellBytes))) ++run.count;
  return run;
}

Variable declare(const Context& c, const VaryingSpace& space, const VaryingCell& cell, Run run) {
  const bool is_shared = c.shader.stage == Stage::kTessControl || c.shader.stage == Stage::kMesh;
  Variable variable{.name = cell.name, .storage = Storage::kInput, .builtin = space.builtin};
  if (space.is_output) variable.storage = is_shared ? Storage::kGroupOutput : Storage::kOutput;
  variable.location = run.start / kLocationBytes;
  variable.component = run.start % kLocationBytes / kCellBytes;
  if (variable.name.empty())
    variable.name = space.builtin.empty() ? cat(space.is_output ? "out" : "in", variable.location) : space.builtin;
  if (variable.component != 0) append(variable.name, '_', "xyzw"[variable.component]);

  const bool is_array = run.count > kMaxComponents || space.builtin.ends_with("Distance") ||
                        space.builtin.starts_with("TessLevel") || space.builtin == "SampleMask";
  variable.type = DataType::of(cell.type.with_components(is_array ? 1 : static_cast<int>(run.count)));
  variable.type.is_unsigned = cell.is_unsigned;
  if (is_array) variable.type = DataType::array(variable.type, run.count);
  variable.type.stride = kCellBytes;
  if (cell.vertices != 0) {
    variable.type = DataType::array(variable.type, cell.vertices);
    variable.type.stride = kVertexStride;
  }
  const auto mark = [&](bool holds, std::string name, std::string value = "") {
    if (holds) variable.attributes.push_back({std::move(name), std::move(value)});
  };
  mark(space.is_of_patch, "Patch");
  mark(space.is_second, "Index", "1");
  mark(cell.is_per_primitive, "PerPrimitiveEXT");
  mark(cell.interpolation == "flat" && cell.type.is_float(), "Flat");
  mark(cell.interpolation.starts_with("noperspective"), "NoPerspective");
  mark(cell.interpolation.ends_with("centroid"), "Centroid");
  mark(cell.interpolation.ends_with(".sample"), "Sample");
  return variable;
}

std::string key_of(const VaryingSpace& space, uint32_t address) {
  return cat(space.is_output ? "out " : "in ", space.builtin, ' ', int{space.is_of_patch}, int{space.is_second}, ' ',
             address);
}

Place place_in(Context& c, const VaryingSpace& space, uint32_t address, Operand vertex) {
  const Layouts::Cells& cells = c.layouts.varyings().at(space);
  const VaryingCell& cell = cells.at(address);
  const Run run = run_around(space, cells, address);
  Place place{c.variable(key_of(space, run.start), [&] { return declare(c, space, cell, run); }), {}, cell.type};
  if (cell.vertices != 0) place.indices.push_back(vertex);
  const DataType& held = cell.vertices != 0 ? place.variable->type.parts[0] : place.variable->type;
  if (held.shape == DataType::Shape::kArray || run.count > 1)
    place.indices.push_back(c.b.i32((address - run.start) / kCellBytes));
  return place;
}

Place locate(Context& c, const CellAccess& access) {
  if (access.address >= kMostChoices * kLocationBytes) c.refuse("an input or output beyond every location");
  const VaryingCell& cell = c.layouts.cell(access.space, access.address, access.cell);
  if ((cell.vertices != 0) != (access.vertex.def != nullptr))
    c.refuse("a location that is used both for each vertex and for all");
  return place_in(c, access.space, access.address, access.vertex);
}

// Calls `visit` for each cell that the first step may pick, with the condition under which it does.
void for_each_choice(Context& c, CellAccess access, const std::function<void(Operand, const CellAccess&)>& visit) {
  const CellAccess::Step step = access.steps[0];
  access.steps.erase(access.steps.begin());
  if (step.count > kMostChoices) c.refuse("an index into so many inputs or outputs");
  for (uint32_t i = 0; i < step.count; ++i, access.address += step.stride)
    visit(c.b.ieq(step.index, c.b.i32(i)), access);
}

CellAccess half_of(CellAccess access, int half) {
  access.address += half * kCellBytes;
  access.cell.type = kI32;
  return access;
}

}  // namespace

Operand load_cell(Context& c, const CellAccess& access) {
  const Type type = access.cell.type;
  if (!access.steps.empty()) {
    // Such a load may be hoisted out of its guard, so beyond the array it has some value.
    Operand chosen =
        c.as(c.unknown("beyond_inputs", Context::type_of(type.bits, Kind::kInt), {access.steps[0].index}), type);
    for_each_choice(c, access, [&](Operand picked, const CellAccess& one) {
      chosen = c.b.bcsel(picked, c.as(load_cell(c, one), type), chosen);
    });
    return chosen;
  }
  if (type.bits == 64)
    return c.op(Op::kPack64,
                {c.as(load_cell(c, half_of(access, 0)), kI32), c.as(load_cell(c, half_of(access, 1)), kI32)});
  const Place place = locate(c, access);
  // Interpolated in another way, it is another input.
  const bool is_own =
      c.layouts.cell(access.space, access.address, access.cell).interpolation == access.cell.interpolation;
  if (!is_own && !access.is_as_declared && access.space.builtin.empty())
    return load_input(c, cat(access.cell.interpolation, '.', type.bits), type, access.address / kCellBytes);
  const Operand value = c.load(place);
  return value.type().bits == type.bits ? value : c.as(value, type);
}

void store_cell(Context& c, const CellAccess& access, Operand value) {
  if (!access.steps.empty()) {
    for_each_choice(c, access,
                    [&](Operand picked, const CellAccess& one) { c.when(picked, [&] { store_cell(c, one, value); }); });
  } else if (value.type().bits == 64) {
    store_cell(c, half_of(access, 0), c.resize(value, 32));
    store_cell(c, half_of(access, 1), c.op(Op::kUnpack64High, {c.as_int(value)}));
  } else {
    c.store(locate(c, access), value);
  }
}

Operand load_input(Context& c, const std::string& builtin, Type type, uint32_t component) {
  return load_cell(
      c, {.space = {.builtin = builtin}, .address = component * (type.bits == 64 ? 8 : kCellBytes), .cell = {type}});
}

// Each print declares what any of them uses, since to drop an unused declaration changes nothing in NIR.
void declare_varyings(Context& c) {
  for (const auto& [space, cells] : c.layouts.varyings()) {
    for (const auto& [address, cell] : cells) place_in(c, space, address, c.b.i32(0));
  }
}

}  // namespace lockstep::nir
