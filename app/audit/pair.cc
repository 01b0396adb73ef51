#include "app/audit/pair.h"

#include <algorithm>
#include <array>

#include "app/nir/step.h"
#include "ir/io/forms.h"
#include "support/unicode.h"

namespace lockstep::audit {

Pair::Pair(std::string before_path, std::string after_path, LoadOptions loading, std::vector<Assumptions::Pin>& pins)
    : before_path_(std::move(before_path)),
      after_path_(std::move(after_path)),
      loading_(std::move(loading)),
      before_(load_specialised(before_path_, after_path_, loading_, pins)),
      after_(load_shader(after_path_, loading_)) {
  if (before_ && after_) match_copies(before_path_, *before_, *after_, loading_);
}

Result<> Pair::readable() const {
  for (const bool is_unsupported : {false, true}) {
    for (const Result<Shader>* side : {&before_, &after_}) {
      if (!*side && side->error().unsupported == is_unsupported) return std::unexpected(side->error());
    }
  }
  return {};
}

Result<smt::CheckResult> Pair::check(smt::CheckOptions options) const {
  const std::array forms = {form_of(before_path_), form_of(after_path_)};
  const bool has_text = std::ranges::contains(forms, Form::kText);
  const auto read_again = [this](const Specialisation& values) {
    LoadOptions loading = loading_;
    for (const auto& [id, value] : values) loading.specialisation[id] = value;
    return load_shader(before_path_, loading).and_then([&](Shader before) {
      return load_shader(after_path_, loading).transform([&](Shader after) {
        return std::pair(std::move(before), std::move(after));
      });
    });
  };
  if (!has_text) options.read_again = read_again;

  const auto prints = std::ranges::count(forms, Form::kNir);
  if (prints == 2) {
    const auto text = [&](const std::string& path) { return decode_text(loading_.bytes.at(path)); };
    return nir::check_prints(text(before_path_), before_path_, text(after_path_), after_path_, options);
  }
  Result<smt::CheckResult> result = smt::check(*before_, *after_, options);
  if (prints == 0 || has_text || !result || result->verdict != smt::Verdict::kRefuted) return result;
  return unsupported("a print of NIR against a module: its text has lost the layouts and sets to match them by");
}

report::Sources Pair::sources() const {
  return {before_->source_name, after_->source_name, {before_path_, after_path_}, loading_.source.include_directories};
}

std::string Pair::content(bool is_after) const {
  const std::string& path = is_after ? after_path_ : before_path_;
  const Result<spirv::Words> module = is_source(form_of(path)) ? load_spirv(path, loading_) : spirv::Words();
  return loading_.bytes.at(path) + spirv::to_bytes(module.value_or(spirv::Words()));
}

}  // namespace lockstep::audit
