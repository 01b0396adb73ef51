// Greedy: each edit is tried on each instruction, last first, and what it leaves dead goes with it.
#include <algorithm>
#include <array>

#include "fuzz/programs/assembly/listing.h"
#include "fuzz/reduce/reduce_program.h"

namespace lockstep::fuzz {
namespace {

using assembly::Line;
using assembly::Listing;

// Returns false if the line at that index has no such variant.
using Edit = bool (*)(Listing&, size_t index, size_t variant);

void erase(Listing& listing, size_t index) {
  listing.lines.erase(listing.lines.begin() + static_cast<ptrdiff_t>(index));
}

bool is_droppable(const Line& line) {
  return line.is_any({"Store", "CopyMemory", "FunctionCall", "ImageWrite", "ControlBarrier", "MemoryBarrier",
                      "EmitVertex", "EndPrimitive"}) ||
         line.opcode.starts_with("Atomic");
}

bool drop(Listing& listing, size_t index, size_t variant) {
  const Line& line = listing.lines[index];
  const bool is_hint = line.is("Decorate") && line.operands.size() == 2;
  if (variant != 0 ||
      !(is_droppable(line) || is_hint || line.is_any({"Capability", "Extension", "ExecutionMode", "LoopMerge"})))
    return false;
  erase(listing, index);
  return true;
}

// With its names and decorations, and from the entry point's interface.
void forget(Listing& listing, const std::string& id) {
  std::erase_if(listing.lines,
                [&](const Line& line) { return (line.is_annotation() ? line.operands[0] : line.result) == id; });
  for (Line& line : listing.lines) {
    if (line.is("EntryPoint")) std::erase(line.operands, id);
  }
}

// By itself, where the compiler needs other dead code.
bool drop_unused(Listing& listing, size_t index, size_t variant) {
  const Line own = listing.lines[index];
  const auto uses = [&](const Line& line) {
    return !line.is_annotation() && !line.is("EntryPoint") && std::ranges::contains(line.operands, own.result);
  };
  if (variant != 0 || own.result.empty() || own.is_any({"Function", "Label"}) ||
      std::ranges::any_of(listing.lines, uses))
    return false;
  forget(listing, own.result);
  return true;
}

bool take_branch(Listing& listing, size_t index, size_t variant) {
  Line& line = listing.lines[index];
  const size_t at = 1 + (line.is("Switch") ? 2 * variant : variant);
  if (!line.is_any({"BranchConditional", "Switch"}) || at >= line.operands.size()) return false;
  line = {"", "Branch", {line.operands[at]}};
  if (listing.lines[index - 1].is("SelectionMerge")) erase(listing, index - 1);
  return true;
}

// By a null, by 1, or by one of its own operands.
bool replace_value(Listing& listing, size_t index, size_t variant) {
  const Line line = listing.lines[index];
  if (index < listing.find("Function") || !line.has_type() || line.is_any({"Function", "FunctionParameter"}) ||
      variant > line.operands.size())
    return false;
  const Line type = *listing.definition(line.operands[0]);
  const bool is_number = type.is_any({"TypeInt", "TypeFloat"});
  std::string by;
  if (variant >= 2) {
    const Line* operand = listing.definition(line.operands[variant - 1]);
    if (operand != nullptr && operand->has_type() && operand->operands[0] == type.result) by = operand->result;
  } else if (is_number) {
    by = listing.global("Constant", {type.result, variant == 0 ? "0" : "1"});
  } else if (variant == 0 && !type.is_any({"TypePointer", "TypeVoid"})) {
    by = listing.global("ConstantNull", {type.result});
  }
  if (by.empty()) return true;
  listing.replace_uses(line.result, by);
  forget(listing, line.result);
  return true;
}

bool join_blocks(Listing& listing, size_t index, size_t variant) {
  const Line branch = listing.lines[index];
  if (variant != 0 || !branch.is("Branch") || listing.lines[index + 1].result != branch.operands[0]) return false;
  size_t start = index;
  while (!listing.lines[start].is("Label")) --start;
  erase(listing, index);
  erase(listing, index);
  listing.replace_uses(branch.operands[0], std::string(listing.lines[start].result));
  return true;
}

constexpr auto kEdits = std::to_array<Edit>({drop, drop_unused, take_branch, replace_value, join_blocks});

// A constant that takes the place of an instruction makes it smaller too, and so does a branch that goes one way.
size_t size_of(const Listing& listing) {
  const auto is_choice = [](const Line& line) { return line.is_any({"BranchConditional", "Switch"}); };
  return (2 * listing.lines.size()) - listing.find("Function") + std::ranges::count_if(listing.lines, is_choice);
}

class Reducer {
 public:
  Reducer(const Program& program, const AcceptsProgram& accepts, const std::function<bool()>& is_over)
      : best_(Listing::parse(program.text)), accepts_(accepts), is_over_(is_over) {}

  void run() {
    accept(best_);
    drop_effects();
    for (bool again = true; again;) {
      again = false;
      for (size_t from_end = 1; from_end <= best_.lines.size() && !is_over_(); ++from_end) {
        while (from_end <= best_.lines.size() && try_at(best_.lines.size() - from_end)) again = true;
      }
    }
  }

 private:
  // What is dead may be what the compiler trips over, so a last try keeps it.
  bool accept(Listing edited) {
    remove_unreachable(edited);
    Listing swept = edited;
    remove_unused(swept);
    return std::ranges::any_of(std::array<const Listing*, 2>{&swept, &edited}, [&](const Listing* candidate) {
      if (is_over_() || size_of(*candidate) >= size_of(best_) || !accepts_({std::nullopt, candidate->print()}))
        return false;
      best_ = Listing(*candidate);
      return true;
    });
  }

  void drop_effects() {
    const auto count = [&] { return static_cast<size_t>(std::ranges::count_if(best_.lines, is_droppable)); };
    for (size_t length = count() / 2; length > 1; length /= 2) {
      for (size_t first = 0; first < count() && !is_over_();) {
        Listing fewer = best_;
        size_t seen = 0;
        std::erase_if(fewer.lines, [&](const Line& line) { return is_droppable(line) && seen++ - first < length; });
        if (!accept(std::move(fewer))) first += length;
      }
    }
  }

  bool try_at(size_t index) {
    for (const Edit edit : kEdits) {
      for (size_t variant = 0; !is_over_(); ++variant) {
        Listing edited = best_;
        if (!edit(edited, index, variant)) break;
        if (accept(std::move(edited))) return true;
      }
    }
    return false;
  }

  Listing best_;
  const AcceptsProgram& accepts_;
  const std::function<bool()>& is_over_;
};

}  // namespace

void reduce_assembly(const Program& program, const AcceptsProgram& accepts, const std::function<bool()>& is_over) {
  Reducer(program, accepts, is_over).run();
}

}  // namespace lockstep::fuzz
