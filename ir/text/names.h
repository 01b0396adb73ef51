// The names that the printer gives things, which must be unique and readable again whatever the things are called.
#pragma once

#include <cstddef>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/shader.h"

namespace lockstep::text {

// Can be written without quotes.
bool is_word(std::string_view name);
std::string quoted(std::string_view raw);
std::string word_or_quoted(std::string_view name);

// Gives each thing a name of its own, in place. The first to want a name gets it; `stem` and a number stand in for
// none. Names that had to be made up live in `memory`.
void make_unique(std::span<std::string_view> names, std::string_view stem, std::pmr::memory_resource& memory);

// The printed names of a shader's variables and functions.
class Globals {
 public:
  // Each is printed under its own name.
  Globals() = default;
  explicit Globals(const Shader& shader);

  std::string_view operator[](const Variable& variable) const;
  std::string_view operator[](const Function& function) const;
  // The option that restores a name which had to be changed.
  template <typename T>
  std::string true_name(const T& thing) const {
    return (*this)[thing] == thing.name ? "" : " name=" + quoted(thing.name);
  }

 private:
  const Shader* shader_ = nullptr;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::vector<std::string_view> variables_{&memory_};
  std::pmr::vector<std::pair<const Function*, std::string_view>> functions_{&memory_};  // Sorted.
};

}  // namespace lockstep::text
