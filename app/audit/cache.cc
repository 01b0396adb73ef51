#include "app/audit/cache.h"

#include <sys/stat.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>

#include "ir/spirv/binary.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/strings.h"

namespace lockstep::audit {
namespace {

constexpr size_t kBlockBytes = 64;
using State = std::array<uint32_t, 8>;

// SHA-256's constants are the first 32 bits of the fractions of the square and cube roots of the primes.
template <size_t kCount>
std::array<uint32_t, kCount> prime_roots(bool cubic) {
  std::array<uint32_t, kCount> fractions{};
  size_t found = 0;
  for (int number = 2; found < kCount; ++number) {
    int divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor < number) continue;
    const double root = cubic ? std::cbrt(number) : std::sqrt(number);
    fractions[found++] = static_cast<uint32_t>(std::ldexp(root - std::floor(root), 32));
  }
  return fractions;
}

void compress(State& state, std::string_view block) {
  using std::rotr;
  static const std::array<uint32_t, 64> kRounds = prime_roots<64>(true);
  std::array<uint32_t, 64> w{};
  for (size_t i = 0; i < kBlockBytes; ++i) w[i / 4] = w[i / 4] << 8 | static_cast<uint8_t>(block[i]);
  for (size_t i = 16; i < w.size(); ++i) {
    w[i] = w[i - 16] + (rotr(w[i - 15], 7) ^ rotr(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7] +
           (rotr(w[i - 2], 17) ^ rotr(w[i - 2], 19) ^ w[i - 2] >> 10);
  }
  State next = state;
  for (size_t i = 0; i < w.size(); ++i) {
    const auto [a, b, c, d, e, f, g, h] = next;
    const uint32_t first = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + kRounds[i] + w[i];
    const uint32_t second = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    next = {first + second, a, b, c, d + first, e, f, g};
  }
  for (size_t i = 0; i < state.size(); ++i) state[i] += next[i];
}

}  // namespace

std::string sha256(std::string_view bytes) {
  State state = prime_roots<8>(false);
  const uint64_t bits = bytes.size() * 8;
  for (; bytes.size() >= kBlockBytes; bytes.remove_prefix(kBlockBytes)) compress(state, bytes);
  std::string tail = cat(bytes, '\x80');
  while (tail.size() % kBlockBytes != kBlockBytes - 8) tail += '\0';
  for (int shift = 56; shift >= 0; shift -= 8) tail += static_cast<char>(bits >> shift);
  for (size_t at = 0; at < tail.size(); at += kBlockBytes) compress(state, std::string_view(tail).substr(at));
  std::string digest;
  for (const uint32_t word : state) digest += hex(word, 8).substr(2);
  return digest;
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
