#include "app/audit/cache.h"

#include <array>
#include <cstdlib>

#include "ir/spirv/binary.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/lazy_library.h"
#include "support/strings.h"

LOCKSTEP_BEGIN_LAZY_LIBRARY
#include <openssl/opensslv.h>
#include <openssl/sha.h>
LOCKSTEP_END_LAZY_LIBRARY

namespace lockstep::audit {

std::string sha256(std::string_view bytes) {
  load_library(cat("libcrypto.so.", OPENSSL_SHLIB_VERSION).c_str());
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  // Were it to fail, all shaders would share one verdict.
  if (SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data()) == nullptr)
    std::abort();
  std::string text;
  for (const unsigned char byte : digest) text += hex(byte, 2).substr(2);
  return text;
}

Cache::Cache(std::string directory, std::string_view settings) {
  // Two builds may share a version number and still disagree.
  const Result<std::string> program = read_file("/proc/self/exe");
  if (directory.empty() || !program || !make_directories(directory)) return;
  directory_ = std::move(directory);
  salt_ = cat(sha256(*program), sha256(spirv::tools_version()), sha256(settings));
}

std::string Cache::default_directory() {
  const char* base = std::getenv("XDG_CACHE_HOME");
  if (base != nullptr && base[0] != 0) return cat(base, "/lockstep/verdicts");
  const char* home = std::getenv("HOME");
  return home != nullptr && home[0] != 0 ? cat(home, "/.cache/lockstep/verdicts") : "";
}

std::string Cache::key(std::initializer_list<std::string_view> contents) const {
  if (directory_.empty()) return "";
  std::string all = salt_;
  for (const std::string_view content : contents) all += sha256(content);
  return sha256(all);
}

std::optional<Record> Cache::find(const std::string& key) const {
  if (directory_.empty()) return std::nullopt;
  std::optional<Record> record = decode(read_file(cat(directory_, '/', key)).value_or(""));
  if (record) record->cached = true;
  return record;
}

void Cache::keep(const std::string& key, const Record& record) const {
  // A verdict that cannot be kept is only worked out again.
  if (!directory_.empty()) std::ignore = write_file_atomically(cat(directory_, '/', key), encode(record));
}

}  // namespace lockstep::audit
