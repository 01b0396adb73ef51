#include "fuzz/compiler/own_coverage.h"

#include <sys/shm.h>

#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "support/files.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep {
namespace {

// A byte for each edge. AFL++'s runtime refuses a map that is smaller than its program needs.
constexpr size_t kMapBytes = size_t{1} << 21;

}  // namespace

OwnCoverage::OwnCoverage() : dumps_(TemporaryDirectory::create()) {
  const int id = shmget(IPC_PRIVATE, kMapBytes, IPC_CREAT | 0600);
  void* map = shmat(id, nullptr, 0);
  // Linux still lets others attach it, and frees it with us however we end.
  shmctl(id, IPC_RMID, nullptr);
  if (reinterpret_cast<intptr_t>(map) != -1) {
    map_ = {static_cast<uint64_t*>(map), kMapBytes / sizeof(uint64_t)};
    environment_ = {cat("__AFL_SHM_ID=", id), cat("AFL_MAP_SIZE=", kMapBytes)};
  }
  for (const char* name : {"ASAN_OPTIONS", "UBSAN_OPTIONS"}) {
    const char* given = std::getenv(name);
    if (dumps_)
      environment_.push_back(
          cat(name, '=', given != nullptr ? given : "", ":coverage=1:coverage_dir=\"", dumps_->path(), '"'));
  }
}

OwnCoverage::~OwnCoverage() {
  if (!map_.empty()) shmdt(map_.data());
}

void OwnCoverage::collect(const std::function<void(uint64_t)>& visit) {
  // The runtime sets the first byte as it attaches, so without that the rest need not be read.
  for (size_t i = !map_.empty() && map_[0] != 0 ? 0 : map_.size(); i < map_.size(); ++i) {
    uint64_t edge = 8 * i;
    for (uint64_t counts = std::exchange(map_[i], 0); counts != 0; counts >>= 8, ++edge) {
      if ((counts & 0xff) != 0) visit(mix(edge, std::bit_width(counts & 0xff)));
    }
  }
  // A dump is named MODULE.PID.sancov, and holds a magic number and then offsets, all of 64 bits.
  for (const std::string& name : dumps_ ? list_directory(dumps_->path()) : std::vector<std::string>()) {
    const std::string bytes = read_file(*dumps_ / name).value_or("");
    remove_tree(*dumps_ / name);
    const uint64_t module = hash_text(name.substr(0, name.find('.')));
    for (size_t at = sizeof(uint64_t); at + sizeof(uint64_t) <= bytes.size(); at += sizeof(uint64_t)) {
      uint64_t offset = 0;
      std::memcpy(&offset, &bytes[at], sizeof offset);
      visit(mix(module, offset));
    }
  }
}

}  // namespace lockstep
