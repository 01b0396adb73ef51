#include "ir/text/names.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ir/text/syntax.h"
#include "support/strings.h"

namespace lockstep::text {
namespace {

std::string_view keep(std::string_view text, std::pmr::memory_resource& memory) {
  char* copy = static_cast<char*>(memory.allocate(text.size(), 1));
  std::ranges::copy(text, copy);
  return {copy, text.size()};
}

}  // namespace

bool is_word(std::string_view name) {
  return !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, is_name_letter);
}

std::string quoted(std::string_view raw) {
  std::string out = "\"";
  for (const char letter : raw) {
    const auto code = static_cast<unsigned char>(letter);
    out +=
        code < ' ' || code >= 0x7f || letter == '"' || letter == '\\' ? cat('\\', hex(code, 2).substr(2)) : cat(letter);
  }
  return out + '"';
}

std::string word_or_quoted(std::string_view name) { return is_word(name) ? std::string(name) : quoted(name); }

void make_unique(std::span<std::string_view> names, std::string_view stem, std::pmr::memory_resource& memory) {
  std::pmr::unordered_set<std::string_view> taken(names.size(), &memory);
  std::pmr::vector<std::string_view*> waiting(&memory);
  for (std::string_view& name : names) {
    const bool needs_stem = !stem.empty() && !name.empty() && is_digit(name[0]);
    if (needs_stem || !std::ranges::all_of(name, is_name_letter)) {
      std::string clean = cat(needs_stem ? stem : "", name);
      std::ranges::replace_if(clean, [](char letter) { return !is_name_letter(letter); }, '_');
      name = keep(clean, memory);
    }
    if (name.empty() || !taken.insert(name).second) waiting.push_back(&name);
  }
  std::pmr::unordered_map<std::string_view, uint32_t> counters(&memory);
  for (std::string_view* name : waiting) {
    const std::string_view wanted = *name;
    uint32_t& counter = counters[wanted];
    do {
      *name = keep(wanted.empty() ? cat(stem, ++counter) : cat(wanted, '_', ++counter), memory);
    } while (!taken.insert(*name).second);
  }
}

Globals::Globals(const Shader& shader) : shader_(&shader) {
  for (const auto& variable : shader.variables()) variables_.push_back(variable->name);
  make_unique(variables_, "v", memory_);
  std::pmr::vector<std::string_view> names(&memory_);
  for (const auto& function : shader.functions()) names.push_back(function->name);
  make_unique(names, "f", memory_);
  for (size_t i = 0; i < names.size(); ++i) functions_.emplace_back(shader.functions()[i].get(), names[i]);
  std::ranges::sort(functions_);
}

std::string_view Globals::operator[](const Variable& variable) const {
  const bool is_ours = variable.id < variables_.size() && shader_->variables()[variable.id].get() == &variable;
  return is_ours ? variables_[variable.id] : variable.name;
}

std::string_view Globals::operator[](const Function& function) const {
  const auto found = std::ranges::lower_bound(functions_, std::pair(&function, std::string_view()));
  return found != functions_.end() && found->first == &function ? found->second : function.name;
}

}  // namespace lockstep::text
