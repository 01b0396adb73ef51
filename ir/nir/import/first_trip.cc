#include "ir/nir/import/first_trip.h"

#include <algorithm>

namespace lockstep::nir {
namespace {

using Form = Statement::Form;

std::optional<bool> truth_of(const Implementation& function, uint32_t value) {
  const Statement* constant = find_statement(
      function.body, [&](const Statement& each) { return each.form == Form::kConstant && each.result == value; });
  return constant != nullptr ? std::optional(constant->constants[0] != 0) : std::nullopt;
}

size_t count_in(const Implementation& function, const std::vector<Statement>& list) {
  size_t count = 0;
  std::string_view block;
  for (const Statement& each : list) {
    if (each.form == Form::kLabel) block = each.name;
    if (each.form == Form::kLoop && find_first_trip(function, each, block)) ++count;
    count += count_in(function, each.first) + count_in(function, each.second);
  }
  return count;
}

}  // namespace

std::optional<FirstTrip> find_first_trip(const Implementation& function, const Statement& loop,
                                         std::string_view entry) {
  const auto branch = std::ranges::find_if(loop.first, [](const Statement& each) {
    return each.form != Form::kLabel && each.form != Form::kPhi && each.form != Form::kConstant &&
           each.form != Form::kUndefined && each.form != Form::kAlu && each.form != Form::kDeref;
  });
  if (!loop.second.empty() || branch == loop.first.end() || branch->form != Form::kIf) return std::nullopt;
  const std::span head(loop.first.begin(), branch);
  const auto flag = std::ranges::find_if(
      head, [&](const Statement& each) { return each.form == Form::kPhi && each.result == branch->sources[0].value; });
  if (flag == head.end() || flag->sources.size() < 2) return std::nullopt;
  const auto on_entry = std::ranges::find(flag->sources, entry, &Source::role);
  const std::optional<bool> at_first =
      on_entry != flag->sources.end() ? truth_of(function, on_entry->value) : std::nullopt;
  const auto is_other = [&](const Source& source) {
    return source.role == entry || truth_of(function, source.value) == !*at_first;
  };
  if (!at_first || !std::ranges::all_of(flag->sources, is_other)) return std::nullopt;
  const FirstTrip trip{head,
                       *at_first ? branch->first : branch->second,
                       *at_first ? branch->second : branch->first,
                       {branch + 1, loop.first.end()}};
  const auto has = [](std::span<const Statement> list, std::string_view jump) {
    return find_statement(list, [&](const Statement& each) {
             return each.form == Form::kJump && each.name.starts_with(jump);
           }) != nullptr;
  };
  return has(trip.first, "") || has(trip.later, "continue") ? std::nullopt : std::optional(trip);
}

size_t count_first_trips(const Print& print) {
  size_t count = 0;
  for (const Implementation& function : print.functions) count += count_in(function, function.body);
  return count;
}

}  // namespace lockstep::nir
