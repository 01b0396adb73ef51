// Lets AFL++ run objects that were instrumented for libFuzzer, so that the code under test is compiled only once.
// libFuzzer's instrumentation counts edges in an array of bytes, which is just what AFL++'s map is. So this file
// reserves a stretch of the map for the array, and copies it there after each run of the persistent loop.

#include <sys/prctl.h>
#include <sys/shm.h>

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

extern "C" {
extern uint8_t* __afl_area_ptr;
void __sanitizer_cov_trace_pc_guard_init(uint32_t* begin, uint32_t* end);
int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*run)(const uint8_t*, size_t));
int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);
}

namespace {

// Global because the instrumentation reports it through a callback, before main.
struct Counters {
  uint8_t* begin = nullptr;
  size_t size = 0;
  size_t offset_in_map = 0;
} counters;

int run(const uint8_t* data, size_t size) {
  // Each process that the fork server starts follows it, as that follows afl-fuzz. Else it would stay, stopped.
  [[maybe_unused]] static const int kFollows = prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::memset(counters.begin, 0, counters.size);
  const int result = LLVMFuzzerTestOneInput(data, size);
  std::memcpy(__afl_area_ptr + counters.offset_in_map, counters.begin, counters.size);
  return result;
}

}  // namespace

// All instrumented code is linked statically, so there is one array.
extern "C" void __sanitizer_cov_8bit_counters_init(uint8_t* begin, uint8_t* end) {
  if (counters.begin != nullptr || begin == end) return;
  counters = {begin, static_cast<size_t>(end - begin)};
  // AFL++ sizes its map by numbering guards, consecutively.
  auto* guards = static_cast<uint32_t*>(std::calloc(counters.size, sizeof(uint32_t)));
  if (guards == nullptr) std::abort();
  __sanitizer_cov_trace_pc_guard_init(guards, guards + counters.size);
  counters.offset_in_map = guards[0];
  std::free(guards);
}

int main(int argc, char** argv) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // afl-fuzz frees its shared memory only if it ends in good order. Once it is marked, Linux frees it with its last
  // user, and still lets others attach it until then.
  for (const char* name : {"__AFL_SHM_ID", "__AFL_SHM_FUZZ_ID"}) {
    if (const char* id = std::getenv(name)) shmctl(static_cast<int>(std::strtol(id, nullptr, 10)), IPC_RMID, nullptr);
  }
  return LLVMFuzzerRunDriver(&argc, &argv, run);
}
