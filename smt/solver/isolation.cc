#include "smt/solver/isolation.h"

#include <sys/mman.h>

#include <memory>

#include "support/child.h"
#include "support/strings.h"
#include "support/watchdog.h"

namespace lockstep::smt {

std::vector<uint64_t> run_isolated(const Budget& budget, size_t count,
                                   const std::function<void(std::span<uint64_t>)>& work) {
  constexpr double kGlanceSeconds = 0.004;
  constexpr int kOutOfMemory = 3;
  const size_t bytes = count * sizeof(uint64_t);
  void* const mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw Exhausted{Exhausted::Cause::kMemory};
  const auto unmap = [bytes](uint64_t* start) { munmap(start, bytes); };
  const std::unique_ptr<uint64_t, decltype(unmap)> shared(static_cast<uint64_t*>(mapped), unmap);

  const auto body = [&] {
    try {
      work({shared.get(), count});
    } catch (const Exhausted&) {
      return kOutOfMemory;
    } catch (const Unmodelled&) {
      return 1;
    }
    return 0;
  };
  // The budget has counted what the terms take, but not what its host does.
  const double most = resident_megabytes() + budget.megabytes_left();
  Child child(body, {.to_stderr = true});
  while (true) {
    if (const std::optional<Exit> exit = child.wait(kGlanceSeconds)) {
      if (exit->succeeded()) return {shared.get(), shared.get() + count};
      if (exit->exited_with(kOutOfMemory) || !child.started()) throw Exhausted{Exhausted::Cause::kMemory};
      throw Unmodelled{"a query on which Z3 fails"};
    }
    if (budget.remaining() <= 0) throw Exhausted{Exhausted::Cause::kTime};
    if (resident_megabytes(child.id()) > most) throw Exhausted{Exhausted::Cause::kMemory};
  }
}

}  // namespace lockstep::smt
