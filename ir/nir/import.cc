#include "ir/nir/import.h"

#include <algorithm>
#include <bit>

#include "ir/access.h"
#include "ir/attributes.h"
#include "ir/nir/import/context.h"
#include "ir/nir/import/first_trip.h"
#include "ir/nir/import/picks.h"
#include "ir/nir/import/retype.h"
#include "ir/transform/promote.h"
#include "ir/transform/tidy.h"
#include "ir/validate/validate.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

// Each round but the last learns something, and a chain of copies hands a member on by one copy a round.
constexpr int kMostRounds = 32;

std::vector<uint64_t> constants_of(std::span<const Print> prints) {
  std::vector<uint64_t> constants;
  for (const Print& print : prints) {
    print.for_each([&](const Statement& each) {
      if (each.form == Statement::Form::kConstant && each.bits == 32) constants.append_range(each.constants);
    });
  }
  std::ranges::sort(constants);
  constants.erase(std::ranges::unique(constants).begin(), constants.end());
  return constants;
}

Reading reading_for(std::span<const Print> prints, std::span<const uint64_t> constants) {
  const Print& first = prints.front();
  const Print& last = prints.back();
  const auto gains = [&](std::string_view name) { return last.count(name) > first.count(name); };
  return {
      .prints = prints,
      .constants = constants,
      .interpolates_by_intrinsic = first.count("load_interpolated_input") + last.count("load_interpolated_input") != 0,
      .peels_first_trips = count_first_trips(last) < count_first_trips(first),
      .packs_toward_zero = gains("pack_half_2x16_rtz_split"),
      .narrows_toward_zero = gains("f2f16_rtz")};
}

Imported translate(const Print& print, Layouts& layouts, const Reading& reading) {
  Context c(print, layouts, reading);
  read_header(c);
  translate_entry(c);
  declare_varyings(c);
  return {std::move(c.shader), std::move(c.uses)};
}

// An output that only ever gets undefined values is as if it were not written.
void drop_idle_stores(Shader& shader) {
  std::vector<Instr*> stores = shader.entry().instructions();
  std::erase_if(stores, [](const Instr* each) { return each->op != Op::kStore || !each->variable->is_varying(); });
  std::set<const Variable*> written;
  for (const Instr* store : stores) {
    if (store->srcs().back().def->op != Op::kUndef) written.insert(store->variable);
  }
  for (Instr* store : stores) {
    if (!written.contains(store->variable)) shader.entry().erase(store);
  }
}

std::set<std::string> live_cells(const Shader& shader) {
  std::set<std::string> cells;
  for (const Instr* each : shader.entry().instructions()) {
    if (each->is(OpClass::kMemory) && each->variable->is_varying())
      cells.insert(cat(each->variable->space(), ' ', resolve_access(*each).value_or(Access()).offset % kVertexStride));
  }
  return cells;
}

Result<> make_ssa(Shader& shader) {
  // What is wrong with the text itself has been reported by now.
  if (const Result<> valid = validate(shader); !valid) return unsupported(valid.error().message);
  promote_locals(shader, Promote::kAll);
  drop_idle_stores(shader);
  remove_unused(shader.entry());
  return {};
}

Result<> finish(Shader& shader, bool splits_picks) {
  retype(shader);
  if (splits_picks) split_compared_picks(shader.entry());
  remove_unused(shader.entry());
  return validate(shader);
}

// 24.3 has one number, which is a size from 4 on; later versions have a range.
std::pair<uint64_t, uint64_t> subgroup_sizes(const Print& print) {
  const uint64_t required = print.number("subgroup_size");
  if (required >= kMinLanes) return {required, required};
  return {print.number("min_subgroup_size"),
          print.header.contains("max_subgroup_size") ? print.number("max_subgroup_size") : kMaxLanes};
}

void describe(std::span<const Print> prints, std::vector<Imported>& all) {
  uint64_t least = kMinLanes;
  uint64_t most = kMaxLanes;
  for (size_t i = 0; i < all.size(); ++i) {
    const auto [low, high] = subgroup_sizes(prints[i]);
    least = std::max(least, low);
    most = std::min({most, high, static_cast<uint64_t>(all[i].uses.most_lanes)});
  }
  most = std::bit_floor(std::max<uint64_t>(most, kMinLanes));
  least = std::min(std::bit_floor(least), most);
  for (auto& [shader, uses] : all) {
    if (uses.most_lanes < kMaxLanes)
      uses.assumptions.insert(cat("a ballot of ", uses.most_lanes, " bits holds every lane"));
    shader.attributes.push_back({std::string(kLeastLanesAttribute), cat(least)});
    shader.attributes.push_back({std::string(kMostLanesAttribute), cat(most)});
    for (const std::string& each : uses.assumptions)
      shader.attributes.push_back({std::string(kAssumedAttribute), each});
  }
}

}  // namespace

Result<std::vector<Imported>> import_prints(std::span<const Print> prints, const Leeway& of_first) {
  const std::vector<uint64_t> constants = constants_of(prints);
  Reading reading = reading_for(prints, constants);
  Layouts layouts;
  std::vector<Imported> all;
  try {
    for (int round = 0; round == 0 || layouts.take_growth(); ++round) {
      if (round == kMostRounds) return unsupported(cat("a chain of more than ", kMostRounds, " copies of a struct"));
      all.clear();
      for (reading.side = 0; reading.side < prints.size(); ++reading.side) {
        reading.leeway = reading.side == 0 ? of_first : Leeway();
        all.push_back(translate(prints[reading.side], layouts, reading));
      }
    }
  } catch (const Error& error) {
    return std::unexpected(error);
  }
  std::vector<Shader*> shaders;
  for (Imported& each : all) {
    if (const Result<> done = make_ssa(each.shader); !done) return std::unexpected(done.error());
    shaders.push_back(&each.shader);
  }
  retype_unknowns(shaders);
  const auto picks = [](const Print& print) { return print.count("fmin") + print.count("fmax"); };
  const bool gains_picks = picks(prints.back()) > picks(prints.front());
  for (Imported& each : all) {
    if (const Result<> done = finish(each.shader, gains_picks); !done) return std::unexpected(done.error());
    each.uses.cells = live_cells(each.shader);
  }
  describe(prints, all);
  return all;
}

}  // namespace lockstep::nir
