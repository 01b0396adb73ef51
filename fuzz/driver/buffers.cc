#include "fuzz/driver/buffers.h"

#include <algorithm>
#include <cstring>

namespace lockstep::device {

using Shape = DataType::Shape;

// A run-time array ends with its last stride, since the device works out its length from the buffer's size.
uint64_t size_of(const DataType& type, uint32_t length) {
  if (type.shape == Shape::kValue) return ((type.value.components - 1) * type.stride) + type.value.scalar_bytes();
  if (type.shape != Shape::kStruct)
    return type.length == 0 ? length * type.stride : ((type.length - 1) * type.stride) + size_of(type.parts[0], length);
  uint64_t size = 0;
  for (const DataType& field : type.parts) size = std::max(size, field.offset + size_of(field, length));
  return size;
}

void put(Bytes& bytes, uint64_t offset, Scalar value) {
  std::memcpy(&bytes[offset], &value.bits, value.type.scalar_bytes());
}

Scalar get(const Bytes& bytes, uint64_t offset, Type type) {
  Scalar value{type};
  std::memcpy(&value.bits, &bytes[offset], type.scalar_bytes());
  return value;
}

}  // namespace lockstep::device
