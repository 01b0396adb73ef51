#include "fuzz/programs/assembly/listing.h"

#include <algorithm>
#include <cctype>

#include "support/strings.h"

namespace lockstep::fuzz::assembly {
namespace {

constexpr std::string_view kVersionComment = "; Version: 1.";
constexpr std::string_view kBlanks = " \t\r\n";

// Empty at the end. A string is one word, and comments are none.
std::string_view take_word(std::string_view& text) {
  while (!text.empty() && (kBlanks.contains(text[0]) || text[0] == ';'))
    text.remove_prefix(text[0] == ';' ? std::min(text.find('\n'), text.size()) : 1);
  size_t end = 0;
  for (bool is_quoted = false; end < text.size() && (is_quoted || !kBlanks.contains(text[end])); ++end) {
    is_quoted ^= text[end] == '"';
    end += text[end] == '\\' ? 1 : 0;
  }
  const std::string_view word = text.substr(0, end);
  text.remove_prefix(word.size());
  return word;
}

bool is_opcode(std::string_view word) {
  return word.size() > 2 && word.starts_with("Op") && std::isupper(static_cast<unsigned char>(word[2])) != 0;
}

}  // namespace

bool Line::is_any(std::initializer_list<std::string_view> names) const { return std::ranges::contains(names, opcode); }

bool Line::is_annotation() const {
  return is_any({"Name", "MemberName", "Decorate", "MemberDecorate", "DecorateString", "MemberDecorateString"});
}

Result<Listing> Listing::of(std::span<const uint32_t> module) {
  return spirv::disassemble(module).transform([](const std::string& text) {
    Listing listing = parse(text);
    Operands aids;
    for (const Line& line : listing.lines) {
      if (line.is("ExtInstImport") && line.operands[0].contains("NonSemantic")) aids.push_back(line.result);
    }
    std::erase_if(listing.lines, [&](const Line& line) {
      return line.opcode.starts_with("Source") || line.is_any({"String", "Line", "NoLine", "ModuleProcessed"}) ||
             std::ranges::contains(
                 aids, line.opcode.starts_with("ExtInst") && line.has_type() ? line.operands[1] : line.result);
    });
    return listing;
  });
}

Listing Listing::parse(std::string_view text) {
  Listing listing;
  if (const size_t at = text.find(kVersionComment); at != std::string_view::npos)
    listing.minor_version = std::strtoul(std::string(text.substr(at + kVersionComment.size(), 1)).c_str(), nullptr, 10);
  std::string result;
  for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
    std::string_view rest = text;
    if (word[0] == '%' && take_word(rest) == "=") {
      result = word;
      text = rest;
    } else if (is_opcode(word)) {
      listing.lines.push_back({std::exchange(result, ""), std::string(word.substr(2))});
    } else if (!listing.lines.empty()) {
      listing.lines.back().operands.emplace_back(word);
    }
  }
  return listing;
}

std::string Listing::print() const {
  std::string text = cat(kVersionComment, minor_version, '\n');
  for (const Line& line : lines) {
    append(text, line.result, line.result.empty() ? "Op" : " = Op", line.opcode);
    for (const std::string& operand : line.operands) append(text, ' ', operand);
    text += '\n';
  }
  return text;
}

const Line* Listing::definition(std::string_view id) const {
  const auto found = std::ranges::find(lines, id, &Line::result);
  return found != lines.end() && !id.empty() ? &*found : nullptr;
}

size_t Listing::find(std::string_view opcode) const {
  return std::ranges::find(lines, opcode, &Line::opcode) - lines.begin();
}

std::string Listing::new_id() {
  if (ids_ == 0) {
    for (const Line& line : lines) {
      if (line.result.starts_with("%n")) ids_ = std::max<uint32_t>(ids_, std::strtoul(&line.result[2], nullptr, 10));
    }
  }
  return cat("%n", ++ids_);
}

void Listing::insert(size_t index, Line line) {
  lines.insert(lines.begin() + static_cast<ptrdiff_t>(index), std::move(line));
}

std::string Listing::add_global(std::string opcode, Operands operands) {
  std::string id = new_id();
  insert(find("Function"), {id, std::move(opcode), std::move(operands)});
  return id;
}

std::string Listing::global(std::string opcode, Operands operands) {
  const auto found =
      std::ranges::find_if(lines, [&](const Line& line) { return line.is(opcode) && line.operands == operands; });
  return found != lines.end() ? found->result : add_global(std::move(opcode), std::move(operands));
}

void Listing::decorate(Operands operands, std::string opcode) {
  insert(std::ranges::find_if(lines, &Line::is_type) - lines.begin(), {"", std::move(opcode), std::move(operands)});
}

void Listing::replace_uses(const std::string& id, const std::string& by) {
  for (Line& line : lines) {
    if (!line.is_annotation()) std::ranges::replace(line.operands, id, by);
  }
}

}  // namespace lockstep::fuzz::assembly
