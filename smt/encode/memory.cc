#include "smt/encode/memory.h"

#include <algorithm>
#include <numeric>

#include "support/strings.h"

namespace lockstep::smt {
namespace {

// The last address that an access within bounds can reach.
uint64_t reach(const Place& place) {
  uint64_t last = place.offset;
  for (const Place::Index& index : place.indices) {
    if (index.length == 0) return UINT64_MAX;
    last += index.stride * (index.length - 1);
  }
  return last;
}

// Takes the indices that two places share out of both, and says whether what is left cannot meet.
bool surely_apart(Place& a, Place& b) {
  std::erase_if(a.indices, [&](const Place::Index& index) {
    const auto twin = std::ranges::find(b.indices, index);
    if (twin == b.indices.end()) return false;
    b.indices.erase(twin);
    return true;
  });
  uint64_t common_stride = 0;
  for (const Place* place : {&a, &b}) {
    for (const Place::Index& index : place->indices) common_stride = std::gcd(common_stride, index.stride);
  }
  if (common_stride == 0) return a.offset != b.offset;
  return a.offset % common_stride != b.offset % common_stride || reach(a) < b.offset || reach(b) < a.offset;
}

// Whether `term` has one value for the whole run.
bool is_fixed_for_lane(const Terms& terms, Term term) {
  if ((terms[term].traits & (kHasState | kHasChoice | kHasPermission)) != 0) return false;
  Cone cone(terms);
  cone.add(term);
  return std::ranges::none_of(
      cone.members(), [&](Term part) { return terms[part].form == Form::kCall && terms.symbol(part).loop != 0; });
}

bool may_cover(const Footprint& footprint, const Place& place) {
  return !std::ranges::all_of(footprint, [&](Place part) {
    Place other = place;
    return surely_apart(part, other);
  });
}

}  // namespace

Footprint everywhere() { return {{0, {{kNoTerm, 1, 0}}}}; }

Space helper_space() { return {"helper", 1, Space::Start::kZero, Space::Audience::kNextStage}; }

Space image_space(const Variable& image) {
  return {image.aliased ? "images" : "images." + image.space(), 32, Space::Start::kZero, Space::Audience::kWorkgroup};
}

Term address_of(Terms& terms, const Place& place) {
  Term address = terms.constant(64, place.offset);
  for (const Place::Index& index : place.indices) {
    const Term stride = terms.constant(64, index.stride);
    address = terms.op(Prim::kAdd, address, terms.op(Prim::kMul, terms.resize(index.value, 64), stride));
  }
  return address;
}

void Memory::rewind(Time time) {
  for (auto& [space, log] : logs_) {
    while (!log.empty() && log.back().time >= time) log.pop_back();
  }
  now_ = time;
}

void Memory::write(const Space& space, Term guard, Place place, Term value, const Instr* store) {
  if (guard != kFalse) logs_[space].push_back({now_++, guard, std::move(place), value, {}, {}, store});
}

void Memory::carry(const Space& space, Term guard, Place place, Term value, Term is_written) {
  // Beyond its bound an index would name some other cell, and no access has gone there.
  for (const Place::Index& index : place.indices) {
    if (index.length != 0) guard = terms_->both(guard, terms_->below(index.value, terms_->constant(32, index.length)));
  }
  logs_[space].push_back({now_++, guard, std::move(place), value, {}, {}, nullptr, is_written});
}

void Memory::reset(const Space& space, Term guard, const std::string& version, uint64_t loop, Footprint footprint,
                   const Space* like) {
  // The simulation goes by `space`, and should not tell apart locals that the two shaders only name differently.
  const Symbol contents{.name = cat(like != nullptr ? like->name : space.name, ':', space.width, '@', version),
                        .space = space.start == Space::Start::kUndefined ? std::string(kLocalContents) : space.name,
                        .loop = loop};
  logs_[space].push_back({now_++, guard, {}, kNoTerm, contents, std::move(footprint)});
}

Term Memory::same_place(const Place& a, const Place& b) const {
  if (a.indices.empty() && b.indices.empty()) return a.offset == b.offset ? kTrue : kFalse;
  Place left = a;
  Place right = b;
  if (surely_apart(left, right)) return kFalse;
  const Term address = address_of(*terms_, left);
  return terms_->equal(address, address_of(*terms_, right));
}

Term Memory::contents(const Symbol& symbol, const Space& space, const Place& place, bool per_lane, Type type) const {
  const std::array args = {address_of(*terms_, place), terms_->lane()};
  const Term term = terms_->call(symbol, space.width, std::span(args).first(per_lane ? 2 : 1));
  if (!type.is_void()) terms_->set_type(term, type);
  return term;
}

Term Memory::initial(const Space& space, const Place& place, Type type) const {
  if (space.start == Space::Start::kZero) return terms_->constant(space.width, 0);
  if (space.start == Space::Start::kUndefined) return terms_->choice(terms_->constant(space.width, 0));
  const bool is_input = !space.is_shared() || space.audience == Space::Audience::kEveryone;
  const Symbol symbol{cat(space.name, ':', space.width), is_input ? Symbol::Role::kContent : Symbol::Role::kOther,
                      space.name};
  return contents(symbol, space, place, space.start == Space::Start::kPerLane, type);
}

// Selects what `pick` makes of the newest entry that reaches `place`. It may decline an entry with kNoTerm.
template <typename Pick>
Term Memory::look_back(const Space& space, const Place& place, Term path, Time time, Term oldest, Pick pick) const {
  const auto found = logs_.find(space);
  if (found == logs_.end()) return oldest;
  std::vector<std::pair<Term, Term>> cases;
  for (auto entry = found->second.rbegin(); entry != found->second.rend(); ++entry) {
    terms_->budget().tick();
    if (entry->time >= time) continue;
    const Term reaches = entry->value != kNoTerm ? same_place(entry->place, place)
                                                 : static_cast<Term>(may_cover(entry->footprint, place));
    if (reaches == kFalse) continue;
    const Term hit = terms_->both(terms_->restrict(entry->guard, path), reaches);
    const Term value = hit == kFalse ? kNoTerm : pick(*entry);
    if (value == kNoTerm) continue;
    cases.emplace_back(hit, value);
    if (hit == kTrue) break;
  }
  Term result = oldest;
  for (auto at = cases.rbegin(); at != cases.rend(); ++at) result = terms_->ite(at->first, at->second, result);
  return terms_->given(result, path);
}

Term Memory::read(const Space& space, const Place& place, Term path, Time time, Type type, Term unwritten) const {
  return look_back(space, place, path, time, unwritten != kNoTerm ? unwritten : initial(space, place, type),
                   [&](const Entry& entry) {
                     return entry.value != kNoTerm ? entry.value : contents(entry.contents, space, place, true, type);
                   });
}

Term Memory::background(const Space& space, const Place& place, Term path, Time time) const {
  return look_back(space, place, path, time, initial(space, place, kVoid), [&](const Entry& entry) {
    return entry.value != kNoTerm ? kNoTerm : contents(entry.contents, space, place, true, kVoid);
  });
}

Term Memory::written(const Space& space, const Place& place, Term path, Time time) const {
  return look_back(space, place, path, time, kFalse,
                   [](const Entry& entry) { return entry.value != kNoTerm ? entry.is_written : kFalse; });
}

std::vector<const Memory::Entry*> Memory::visible(const Space& space, Term path, Time time) const {
  std::vector<const Entry*> entries;
  const auto found = logs_.find(space);
  if (found == logs_.end()) return entries;
  for (const Entry& entry : found->second) {
    if (entry.time >= time) break;
    if (terms_->excludes(path, entry.guard)) continue;
    if (entry.value == kNoTerm && terms_->implies(path, entry.guard)) entries.clear();
    entries.push_back(&entry);
  }
  return entries;
}

void Memory::add_terms_to(Cone& cone) const {
  for (const auto& [space, log] : logs_) {
    for (const Entry& entry : log) {
      cone.add(entry.guard);
      if (entry.value != kNoTerm) cone.add(entry.value);
      if (space.is_shared()) cone.add(entry.is_written);
      for (const Place::Index& index : entry.place.indices) cone.add(index.value);
    }
  }
}

std::vector<const Memory::Entry*> Memory::between(const Space& space, Time from, Time to) const {
  std::vector<const Entry*> entries;
  const auto found = logs_.find(space);
  if (found == logs_.end()) return entries;
  for (const Entry& entry : found->second) {
    if (entry.time >= from && entry.time < to) entries.push_back(&entry);
  }
  return entries;
}

bool Memory::add_footprints(Time time, Term repeats, std::map<Space, Footprint>& writes) const {
  bool grew = false;
  for (const auto& [space, log] : logs_) {
    for (auto entry = log.rbegin(); entry != log.rend() && entry->time >= time; ++entry) {
      // No iteration comes after a write on the way out.
      if (terms_->excludes(repeats, entry->guard)) continue;
      for (Place place : entry->value == kNoTerm ? entry->footprint : Footprint{entry->place}) {
        for (Place::Index& index : place.indices) {
          if (index.value != kNoTerm && !is_fixed_for_lane(*terms_, index.value)) index.value = kNoTerm;
        }
        if (std::ranges::contains(writes[space], place)) continue;
        writes[space].push_back(std::move(place));
        grew = true;
      }
    }
  }
  return grew;
}

bool Memory::has_writes(const Space& space) const {
  const auto found = logs_.find(space);
  return found != logs_.end() &&
         std::ranges::any_of(found->second, [](const Entry& entry) { return entry.value != kNoTerm; });
}

std::vector<Space> Memory::touched_since(Time time) const {
  std::vector<Space> spaces;
  for (const auto& [space, log] : logs_) {
    if (!log.empty() && log.back().time >= time) spaces.push_back(space);
  }
  return spaces;
}

}  // namespace lockstep::smt
