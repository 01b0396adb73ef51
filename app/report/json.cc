#include "app/report/json.h"

#include <nlohmann/json.hpp>

namespace lockstep::report {
namespace {

using Document = nlohmann::ordered_json;

struct Converter {
  Document operator()(const auto& scalar) const { return Document(scalar); }

  Document operator()(const Json::Array& elements) const {
    Document result = Document::array();
    for (const Json& element : elements) result.push_back(std::visit(*this, element.value()));
    return result;
  }

  Document operator()(const Json::Object& members) const {
    Document result = Document::object();
    for (const auto& [key, member] : members) result[key] = std::visit(*this, member.value());
    return result;
  }
};

Json from_document(const Document& document) {
  if (document.is_boolean()) return document.get<bool>();
  if (document.is_number_unsigned()) return document.get<uint64_t>();
  if (document.is_number_integer()) return document.get<int64_t>();
  if (document.is_number()) return document.get<double>();
  if (document.is_string()) return document.get<std::string>();
  if (!document.is_structured()) return {};
  Json result = document.is_array() ? Json::array() : Json::object();
  for (const auto& item : document.items())
    document.is_array() ? result.push(from_document(item.value()))
                        : result.set(item.key(), from_document(item.value()));
  return result;
}

}  // namespace

Json::Json() = default;
Json::Json(bool value) : value_(value) {}
Json::Json(double value) : value_(value) {}
Json::Json(const char* text) : value_(std::string(text)) {}
Json::Json(std::string_view text) : value_(std::string(text)) {}
Json::Json(std::string text) : value_(std::move(text)) {}
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

Json& Json::operator=(Json other) noexcept {
  value_ = std::move(other.value_);
  return *this;
}

Json Json::object(std::initializer_list<Member> members) {
  Json result;
  result.value_.emplace<Object>(members);
  return result;
}

Json Json::array() {
  Json result;
  result.value_.emplace<Array>();
  return result;
}

Json& Json::set(std::string_view key, Json value) {
  auto& members = std::get<Object>(value_);
  for (auto& [name, member] : members) {
    if (name != key) continue;
    member = std::move(value);
    return *this;
  }
  members.emplace_back(key, std::move(value));
  return *this;
}

Json& Json::push(Json element) {
  std::get<Array>(value_).push_back(std::move(element));
  return *this;
}

Json Json::operator[](std::string_view key) const {
  if (const auto* members = std::get_if<Object>(&value_)) {
    for (const auto& [name, member] : *members) {
      if (name == key) return member;
    }
  }
  return {};
}

Json Json::parse(std::string_view text) { return from_document(Document::parse(text, nullptr, false)); }

std::string Json::dump(bool indented) const {
  return std::visit(Converter{}, value_).dump(indented ? 2 : -1, ' ', false, Document::error_handler_t::replace);
}

}  // namespace lockstep::report
