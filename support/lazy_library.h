// Shared libraries that are loaded on first use, since loading them takes longer than most checks.
//
// A file includes the library's headers between the two macros. Its calls are then weak references, for which the
// linker records no library, and each is bound when it is first made, or under LD_BIND_NOW by load_library().
#pragma once

// AFL++ has everything bound at the start, so instrumented programs link as usual.
#if __has_feature(address_sanitizer)
#define LOCKSTEP_BEGIN_LAZY_LIBRARY
#define LOCKSTEP_END_LAZY_LIBRARY
#else
#define LOCKSTEP_BEGIN_LAZY_LIBRARY _Pragma("clang attribute push(__attribute__((weak)), apply_to = function)")
#define LOCKSTEP_END_LAZY_LIBRARY _Pragma("clang attribute pop")
#endif

namespace lockstep {

// Must come before any such call. If it fails the installation is broken, and the program ends as for bad input.
void load_library(const char* name);

}  // namespace lockstep
