// A buffer variable as the bytes that a device is given.
#pragma once

#include "fuzz/driver/device.h"
#include "ir/interp/machine/inputs.h"
#include "ir/variable.h"

namespace lockstep::device {

inline constexpr uint64_t kMaxBufferBytes = uint64_t{1} << 24;

// Calls visit(offset, type) for each scalar, with `length` elements in a run-time array.
template <typename Visit>
void each_scalar(const DataType& type, uint64_t offset, uint32_t length, const Visit& visit) {
  if (type.shape == DataType::Shape::kValue) {
    for (int c = 0; c < type.value.components; ++c) visit(offset + (c * type.stride), type.value.scalar());
  } else if (type.shape == DataType::Shape::kStruct) {
    for (const DataType& field : type.parts) each_scalar(field, offset + field.offset, length, visit);
  } else {
    for (uint32_t i = 0; i < (type.length != 0 ? type.length : length); ++i)
      each_scalar(type.parts[0], offset + (i * type.stride), length, visit);
  }
}

uint64_t size_of(const DataType& type, uint32_t length);
void put(Bytes& bytes, uint64_t offset, Scalar value);
Scalar get(const Bytes& bytes, uint64_t offset, Type type);

}  // namespace lockstep::device
