// The one fuzz target, under libFuzzer and AFL++ alike. The environment says what it tests: see fuzz/settings.h.
#include <cstdio>
#include <cstdlib>

#include "fuzz/oracles/watching.h"
#include "fuzz/targets/worker.h"

namespace {

lockstep::fuzz::Worker start_worker() {
  auto worker = lockstep::fuzz::settings_from_environment().and_then(lockstep::fuzz::Worker::start);
  if (worker) return std::move(*worker);
  std::fprintf(stderr, "%s\n", worker.error().message.c_str());
  std::_Exit(2);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static lockstep::fuzz::Worker worker = start_worker();
  const lockstep::fuzz::Watching unwatched(false);
  worker.test({reinterpret_cast<const char*>(data), size});
  return 0;
}

// Allocating is most of what ASan costs. One pass frees far less than the quarantine holds, and the replay of a
// failure records where blocks came from.
extern "C" const char* __asan_default_options() {
  return "malloc_context_size=0:quarantine_size_mb=1:thread_local_quarantine_size_kb=64:max_redzone=32:"
         "max_malloc_fill_size=512:handle_abort=1";
}
