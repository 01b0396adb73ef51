#include "tools/bench/heap.h"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <new>

namespace {

// Global because the allocation functions are.
struct {
  bool is_on = false;
  ptrdiff_t used = 0;
  ptrdiff_t peak = 0;
} heap;

void* counted(void* block) {
  if (block == nullptr) throw std::bad_alloc();
  if (heap.is_on) heap.peak = std::max(heap.peak, heap.used += static_cast<ptrdiff_t>(malloc_usable_size(block)));
  return block;
}

void release(void* block) {
  if (heap.is_on) heap.used -= static_cast<ptrdiff_t>(malloc_usable_size(block));
  std::free(block);
}

}  // namespace

void* operator new(size_t size) { return counted(std::malloc(size)); }
void* operator new(size_t size, std::align_val_t align) { return counted(memalign(static_cast<size_t>(align), size)); }
void operator delete(void* block) noexcept { release(block); }
void operator delete(void* block, std::align_val_t /*align*/) noexcept { release(block); }

size_t lockstep::bench::peak_heap_bytes(const std::function<void()>& work) {
  heap = {.is_on = true};
  work();
  heap.is_on = false;
  return heap.peak;
}
