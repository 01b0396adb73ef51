#include "ir/nir/log.h"

#include <algorithm>
#include <array>

#include "ir/nir/syntax.h"
#include "support/limits.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

// A driver works on one pipeline at a time, or on one for each thread.
constexpr size_t kMostShaders = 256;
constexpr size_t kMostBytes = size_t{64} << 20;

constexpr auto kLinkedStages =
    std::to_array<std::string_view>({"vertex", "tess_ctrl", "tess_eval", "geometry", "task", "mesh", "fragment"});

bool is_identifier(std::string_view line) {
  const auto fits = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return !line.empty() && !leading_number(line) && std::ranges::all_of(line, fits);
}

// What follows `start` on the line of the header that begins with it.
std::string_view header_line(std::string_view text, std::string_view start) {
  const std::string_view header = text.substr(0, text.find("\ndecl_"));
  const size_t at = header.find(start);
  if (at == std::string_view::npos) return "";
  const std::string_view rest = header.substr(at + start.size());
  return trim(rest.substr(0, rest.find('\n')));
}

// A front end's print is of a new shader, whatever came before.
bool is_front_end(std::string_view pass) { return pass.ends_with("_to_nir"); }

// Drivers split inputs and outputs into scalars just before they link two stages.
bool prepares_link(std::string_view pass) {
  return pass.contains("lower_io_to_scalar") || pass.contains("lower_io_vars_to_scalar") ||
         pass.contains("lower_io_array") || pass.starts_with("nir_link_") || pass == "nir_opt_varyings";
}

}  // namespace

std::string_view Text::line(uint32_t number) const {
  const std::vector<std::string_view> all = split(lines, '\n');
  return number >= first_line && number - first_line < all.size() ? trim(all[number - first_line]) : "";
}

LogReader::LogReader(std::function<std::optional<std::string_view>()> next_line) : next_line_(std::move(next_line)) {
  advance();
}

bool LogReader::advance() {
  line_ = next_line_();
  ++number_;
  return line_.has_value();
}

// A print has no end mark. It is over where something other than a function follows a function.
Text LogReader::read_print() {
  Text text{.first_line = number_};
  bool has_function = false;
  bool is_inside = false;
  do {
    const std::string_view line = trim(line_.value_or(""));
    const bool is_function = line.starts_with("decl_function ") || line.starts_with("impl ");
    if (!text.lines.empty() && line.starts_with(kFirstWords)) break;
    if (has_function && !is_inside && !is_function && !line.empty()) break;
    has_function |= is_function;
    is_inside = line.starts_with("impl ") || (is_inside && !line_.value_or("").starts_with('}'));
    // What is beyond the limit is left out, and the reader then finds the shader cut short.
    if (text.lines.size() < kMaxFileBytes) append(text.lines, line_.value_or(""), '\n');
  } while (advance());
  return text;
}

std::optional<Step> LogReader::next() {
  constexpr std::string_view kFinished = " (finished)";
  // The print of a pass that runs others has no name before it in 24.3.
  std::string pass = "an_enclosing_pass";
  while (line_) {
    std::string_view line = trim(*line_);
    if (line.starts_with(kFirstWords)) {
      if (std::optional<Step> step = add_print(std::exchange(pass, "an_enclosing_pass"), read_print())) return step;
      continue;
    }
    if (line.ends_with(kFinished)) line.remove_suffix(kFinished.size());
    if (is_identifier(line)) {
      pass = line;
      saw_link_prepared_ |= prepares_link(pass);
    }
    advance();
  }
  return std::nullopt;
}

std::optional<Step> LogReader::add_print(std::string pass, Text text) {
  ++prints_;
  std::string stage(header_line(text.lines, kFirstWords));
  for (char& letter : stage) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const std::string_view hash = header_line(text.lines, "\nsource_blake3:");
  const std::string key = cat(stage, hash, header_line(text.lines, "\nname:"), header_line(text.lines, "\nlabel:"));
  auto own = std::ranges::find(shaders_, key, &Seen::key);
  if (own == shaders_.end()) {
    const uint64_t first_word = leading_number(hash.substr(std::min<size_t>(hash.size(), 1))).value_or(0);
    own = shaders_.insert(own, {key, stage, cat(stage, '-', hex(first_word, 8).substr(2)), pass});
  }

  // Whether one of the shaders printed since this one's last print, or just before its first, is of another stage.
  const auto is_linked = [](const Seen& each) { return std::ranges::contains(kLinkedStages, each.stage); };
  bool follows_neighbour = false;
  for (auto other = shaders_.begin(); other != own && is_linked(*own); ++other) {
    if (!is_linked(*other) || other->stage == stage || (own->last == nullptr && other != shaders_.begin())) continue;
    follows_neighbour = own->has_neighbour = other->has_neighbour = true;
  }
  if (pass == own->first_pass) own->is_ready_to_link = false;
  own->is_ready_to_link |= std::exchange(saw_link_prepared_, false) && is_linked(*own);
  shaders_.splice(shaders_.begin(), shaders_, own);

  Step step{.pass = std::move(pass), .shader = own->name, .before = own->last};
  bytes_ += text.lines.size() - (own->last != nullptr ? own->last->lines.size() : 0);
  own->last = step.after = std::make_shared<const Text>(std::move(text));
  forget_oldest();
  if (step.before == nullptr || is_front_end(step.pass)) return std::nullopt;
  step.number = ++own->steps;
  step.may_start_anew = step.pass == own->first_pass;
  // Under print_fs and its like the other stage is never printed, so nothing tells at which step it is worked on.
  const bool has_unseen_neighbour = own->is_ready_to_link && !own->has_neighbour;
  step.has_neighbour = own->has_neighbour || has_unseen_neighbour;
  step.may_be_linked = follows_neighbour || has_unseen_neighbour;
  return step;
}

void LogReader::forget_oldest() {
  while (shaders_.size() > kMostShaders || (bytes_ > kMostBytes && shaders_.size() > 1)) {
    bytes_ -= shaders_.back().last->lines.size();
    shaders_.pop_back();
  }
}

}  // namespace lockstep::nir
