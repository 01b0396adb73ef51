// A JSON value to build and print, light enough to include anywhere: only json.cc sees the JSON library.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace lockstep::report {

class Json {
 public:
  using Array = std::vector<Json>;
  using Member = std::pair<std::string, Json>;
  using Object = std::vector<Member>;  // Keeps the order of insertion.
  using Value = std::variant<std::nullptr_t, bool, int64_t, uint64_t, double, std::string, Array, Object>;

  Json();  // null
  Json(bool value);
  Json(double value);
  Json(const char* text);
  Json(std::string_view text);
  Json(std::string text);
  Json(std::signed_integral auto number) : value_(static_cast<int64_t>(number)) {}
  Json(std::unsigned_integral auto number) : value_(static_cast<uint64_t>(number)) {}

  // Out of line, or every user would instantiate the recursive variant.
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(Json other) noexcept;
  ~Json();

  static Json object(std::initializer_list<Member> members = {});
  static Json array();
  template <typename Range>
  static Json array(const Range& elements) {
    Json result = array();
    for (const auto& element : elements) result.push(element);
    return result;
  }

  // Adds a member to an object, or replaces the one with this key.
  Json& set(std::string_view key, Json value);
  // Adds an element to an array.
  Json& push(Json element);

  const Value& value() const { return value_; }
  // What it holds, or an empty T if it holds something else. A whole number that is not negative is read as unsigned.
  template <typename T>
  T as() const {
    const T* held = std::get_if<T>(&value_);
    return held != nullptr ? *held : T();
  }
  // That member of an object, or null.
  Json operator[](std::string_view key) const;
  // Null if the text is no JSON.
  static Json parse(std::string_view text);

  // Bytes that are not UTF-8 become U+FFFD; NaN and infinities become null.
  std::string dump(bool indented = true) const;

 private:
  Value value_;
};

}  // namespace lockstep::report
