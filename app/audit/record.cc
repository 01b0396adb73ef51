#include "app/audit/record.h"

#include <algorithm>
#include <charconv>
#include <csignal>
#include <cstring>

#include "support/strings.h"

namespace lockstep::audit {
namespace {

// A record is this tag and its fields, each ended by a zero byte.
constexpr std::string_view kTag = "lockstep verdict 3";
constexpr size_t kFields = 15;

double to_number(std::string_view text) {
  double number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

}  // namespace

bool Record::is_finding() const {
  return verdict == "refuted" || verdict == "crash" || verdict == "hang" || verdict == "failed" || verdict == "invalid";
}

std::string encode(const Record& record) {
  std::string bytes;
  for (std::string field : {std::string(kTag), record.verdict, record.reason, record.culprit, record.details,
                            fixed(record.check_seconds, 6), fixed(record.compiler_seconds, 6), cat(int{record.changed}),
                            cat(int{record.cached}), record.kind, cat(int{record.vacuous}), record.assumed,
                            record.parting, record.kept, record.assumptions}) {
    std::ranges::replace(field, '\0', ' ');
    bytes += field + '\0';
  }
  return bytes;
}

std::optional<Record> decode(std::string_view bytes) {
  std::optional<Record> last;
  std::vector<std::string> fields;
  for (size_t end = bytes.find('\0'); end != std::string_view::npos; end = bytes.find('\0')) {
    fields.emplace_back(bytes.substr(0, end));
    bytes.remove_prefix(end + 1);
    if (fields[0] != kTag) break;
    if (fields.size() < kFields) continue;
    last = {
        fields[1],        fields[2],        fields[3], fields[4],         to_number(fields[5]), to_number(fields[6]),
        fields[7] == "1", fields[8] == "1", fields[9], fields[10] == "1", fields[11],           fields[12],
        fields[13],       fields[14]};
    fields.clear();
  }
  return last;
}

Record decode_sent(std::string_view bytes, int signal) {
  if (std::optional<Record> sent = decode(bytes)) return std::move(*sent);
  if (signal == SIGKILL) return {"error", "the checker was killed, perhaps for lack of memory"};
  return {"error", cat("Lockstep itself crashed", signal != 0 ? cat(" (", strsignal(signal), ')') : "")};
}

}  // namespace lockstep::audit
