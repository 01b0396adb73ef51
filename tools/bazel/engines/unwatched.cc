// Keeps ASan's allocator and interceptors out of the way while fuzz::Watching is off.
//
// A block may be freed on either side of that switch, so its address says where it came from.
#include <dlfcn.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

#include "fuzz/oracles/watching.h"

namespace {

using lockstep::fuzz::Watching;

// Each page is cut into blocks of one size, a power of two.
constexpr size_t kPageBytes = 1 << 17;
constexpr size_t kPages = 256;
constexpr size_t kLeastBytes = __STDCPP_DEFAULT_NEW_ALIGNMENT__;

struct Free {
  Free* next;
};

// Static, so that the leak checker follows the pointers in it.
alignas(kLeastBytes) std::array<std::array<std::byte, kPageBytes>, kPages> pages;
std::array<uint8_t, kPages> log_size_of_page;
size_t used_pages = 0;
// Only one thread stops watching, but another may free its blocks.
thread_local std::array<Free*, std::bit_width(kPageBytes)> free_blocks;

void add_free(void* block, int log_size) { free_blocks[log_size] = new (block) Free{free_blocks[log_size]}; }

// Null if it has no such block.
void* take_block(size_t size) {
  if (size > kPageBytes) return nullptr;
  const int log_size = std::bit_width((size > kLeastBytes ? size : kLeastBytes) - 1);
  if (free_blocks[log_size] == nullptr) {
    if (used_pages == kPages) return nullptr;
    for (size_t at = kPageBytes; at > 0;) add_free(&pages[used_pages][at -= size_t{1} << log_size], log_size);
    log_size_of_page[used_pages++] = log_size;
  }
  return std::exchange(free_blocks[log_size], free_blocks[log_size]->next);
}

void* allocate(size_t size) {
  void* block = Watching::is_on() ? nullptr : take_block(size);
  return block != nullptr ? block : std::malloc(size);
}

void release(void* block) {
  const uintptr_t page = (std::bit_cast<uintptr_t>(block) - std::bit_cast<uintptr_t>(pages.data())) / kPageBytes;
  page < kPages ? add_free(block, log_size_of_page[page]) : std::free(block);
}

}  // namespace

void* operator new(size_t size) {
  void* block = allocate(size);
  return block != nullptr ? block : throw std::bad_alloc();
}
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept { return allocate(size); }
void operator delete(void* block) noexcept { release(block); }
void operator delete(void* block, size_t /*size*/) noexcept { release(block); }
void operator delete(void* block, const std::nothrow_t& /*tag*/) noexcept { release(block); }

// The linker sends calls of NAME here, and they go on to its interceptor or to the C library's PLAIN.
#define BYPASS(name, plain, Result, parameters, arguments)                                             \
  extern "C" Result __real_##name parameters;                                                          \
  static const auto kPlain_##name = std::bit_cast<decltype(&__real_##name)>(dlsym(RTLD_NEXT, #plain)); \
  extern "C" Result __wrap_##name parameters {                                                         \
    return Watching::is_on() ? __real_##name arguments : kPlain_##name arguments;                      \
  }

// NOLINTBEGIN: the linker chooses these names.
BYPASS(memcpy, memcpy, void*, (void* to, const void* from, size_t size), (to, from, size))
BYPASS(memmove, memmove, void*, (void* to, const void* from, size_t size), (to, from, size))
BYPASS(memset, memset, void*, (void* to, int byte, size_t size), (to, byte, size))
BYPASS(__asan_memcpy, memcpy, void*, (void* to, const void* from, size_t size), (to, from, size))
BYPASS(__asan_memmove, memmove, void*, (void* to, const void* from, size_t size), (to, from, size))
BYPASS(__asan_memset, memset, void*, (void* to, int byte, size_t size), (to, byte, size))
BYPASS(memcmp, memcmp, int, (const void* a, const void* b, size_t size), (a, b, size))
BYPASS(bcmp, memcmp, int, (const void* a, const void* b, size_t size), (a, b, size))
BYPASS(memchr, memchr, void*, (const void* in, int byte, size_t size), (in, byte, size))
BYPASS(strlen, strlen, size_t, (const char* text), (text))
// NOLINTEND
