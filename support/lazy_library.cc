#include "support/lazy_library.h"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

namespace lockstep {

void load_library(const char* name) {
  constexpr int kExitBadInput = 2;
  if (dlopen(name, RTLD_LAZY | RTLD_GLOBAL | RTLD_NOLOAD) != nullptr) return;
  const char* binds_now = std::getenv("LD_BIND_NOW");
  const bool is_too_late = binds_now != nullptr && *binds_now != 0;
  if (!is_too_late && dlopen(name, RTLD_LAZY | RTLD_GLOBAL) != nullptr) return;
  std::fprintf(stderr, "lockstep: cannot load %s: %s\n", name, is_too_late ? "LD_BIND_NOW is set" : dlerror());
  std::_Exit(kExitBadInput);
}

}  // namespace lockstep
