#include "fuzz/oracles/tally.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cassert>
#include <cstring>

#include "support/files.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::fuzz {

Tally::Tally() : Tally(mmap(nullptr, sizeof(Rows), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) {}

Tally::Tally(void* mapping) : rows_(static_cast<Rows*>(mapping), [](Rows* rows) { munmap(rows, sizeof(Rows)); }) {
  assert(mapping != MAP_FAILED);
}

Result<Tally> Tally::open(const std::string& path, bool reset) {
  // Written out in full: a store into a hole of the file would be fatal on a full disk.
  const Result<> written = reset ? write_file_atomically(path, std::string(sizeof(Rows), 0)) : Result<>();
  if (!written) return std::unexpected(written.error());
  const int file = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  void* mapping = file < 0 ? MAP_FAILED : mmap(nullptr, sizeof(Rows), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  const int code = errno;
  if (file >= 0) close(file);
  if (mapping == MAP_FAILED) return fail(cat(path, ": cannot map: ", std::strerror(code)));
  return Tally(mapping);
}

// Once all rows are taken, new names share one.
Tally::Row& Tally::find(std::string_view name) const {
  const uint64_t key = hash_text(name) | 1;
  for (size_t probe = 0; probe < rows_->size(); ++probe) {
    Row& row = (*rows_)[((key >> 1) + probe) % rows_->size()];
    uint64_t found = 0;
    if (row.key.compare_exchange_strong(found, key) || found == key) return row;
  }
  return rows_->back();
}

uint64_t Tally::add(std::string_view row, Count count) { return ++find(row).counts[static_cast<size_t>(count)]; }

void Tally::raise(std::string_view row, Count count, uint64_t at_least) {
  std::atomic<uint64_t>& value = find(row).counts[static_cast<size_t>(count)];
  for (uint64_t old = value; old < at_least && !value.compare_exchange_weak(old, at_least);) continue;
}

uint64_t Tally::get(std::string_view row, Count count) const { return find(row).counts[static_cast<size_t>(count)]; }

}  // namespace lockstep::fuzz
