// A vector that holds its first few elements within itself. Most lists in the IR are that short, and allocating them
// would be most of the cost of building or cloning a shader.
#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <new>
#include <span>
#include <type_traits>
#include <vector>

namespace lockstep {

template <typename T, uint32_t kInline>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T> && kInline > 0);

 public:
  using value_type = T;

  SmallVector() {}  // NOLINT(modernize-use-equals-default): `{}` must not zero the storage.
  SmallVector(std::span<const T> items) { assign(items); }
  SmallVector(std::initializer_list<T> items) { assign(items); }
  SmallVector(const std::vector<T>& items) { assign(items); }
  SmallVector(const SmallVector& other) { assign(other); }
  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) assign(other);
    return *this;
  }
  ~SmallVector() { release(); }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return capacity_ > kInline ? heap_ : inline_; }
  const T* data() const { return capacity_ > kInline ? heap_ : inline_; }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  auto& operator[](this auto& self, size_t index) {
    assert(index < self.size_);
    return self.data()[index];
  }
  auto& front(this auto& self) { return self[0]; }
  auto& back(this auto& self) { return self[self.size_ - 1]; }

  void push_back(T item) {
    reserve(size_ + 1);
    data()[size_++] = item;
  }
  void pop_back() {
    assert(size_ > 0);
    --size_;
  }
  void clear() { size_ = 0; }
  void resize(size_t size) {
    reserve(size);
    while (size_ < size) data()[size_++] = T();
    size_ = static_cast<uint32_t>(size);
  }
  // `items` may not be part of this vector.
  void assign(std::span<const T> items) {
    size_ = 0;
    reserve(items.size());
    for (T* out = data(); const T& item : items) out[size_++] = item;
  }

 private:
  static constexpr size_t kItemBytes = sizeof(T[1]);

  void reserve(size_t size) {
    if (size > capacity_) [[unlikely]]
      grow(size);
  }
  [[gnu::noinline]] void grow(size_t size) {
    const size_t capacity = size + capacity_;
    void* heap = ::operator new(capacity * kItemBytes);
    std::memcpy(heap, static_cast<const void*>(data()), size_ * kItemBytes);
    release();
    heap_ = static_cast<T*>(heap);
    capacity_ = static_cast<uint32_t>(capacity);
  }
  void release() {
    if (capacity_ > kInline) ::operator delete(static_cast<void*>(heap_));
  }

  uint32_t size_ = 0;
  uint32_t capacity_ = kInline;
  union {
    T* heap_;
    T inline_[kInline];
  };
};

}  // namespace lockstep
