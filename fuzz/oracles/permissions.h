// What a rewrite may lose though no value changes as written: a limit on the compilers after it, or an access that
// others can see. These look at the instructions alone, and are cheap enough for every change.
#pragma once

#include <string>

#include "ir/narrowing.h"
#include "ir/shader.h"

namespace lockstep::fuzz {

// Each is in words, or empty.
struct Losses {
  // On its way to a result, AFTER may round, fuse, flush, narrow or ignore NaN, and nothing on BEFORE's way there may.
  std::string permission;
  // The same of the last operation alone. That is only a suspicion: dropping an exact multiplication by 1 leaves the
  // result to the operation before it, and gains nothing.
  std::string suspicion;
  // It is of narrowing alone, or the float operations on the way are the same as they were.
  bool is_weak_suspicion = true;
  // A result depends on an access that is less volatile, coherent or aliased than any to that variable in BEFORE.
  std::string qualifier;

  // What only a proof excuses.
  const std::string& plain() const { return permission.empty() ? qualifier : permission; }
};

Losses find_losses(const Shader& before, const NarrowingMap& before_narrowing, const Shader& after,
                   const NarrowingMap& after_narrowing);

}  // namespace lockstep::fuzz
