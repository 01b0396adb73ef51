// Brief ways to write Z3 expressions.
#pragma once

#include <z3.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace lockstep::smt {

class Z3Builder {
 public:
  explicit Z3Builder(Z3_context context) : z_(context) {}

 protected:
  // One bit is a Bool.
  Z3_sort sort(int width) const { return width == 1 ? Z3_mk_bool_sort(z_) : Z3_mk_bv_sort(z_, width); }
  Z3_ast number(int width, uint64_t bits) const {
    if (width == 1) return bits != 0 ? Z3_mk_true(z_) : Z3_mk_false(z_);
    return Z3_mk_unsigned_int64(z_, bits, sort(width));
  }
  Z3_ast function(const std::string& name, Z3_sort result, std::span<const Z3_ast> args = {}) const {
    std::vector<Z3_sort> sorts;
    for (Z3_ast arg : args) sorts.push_back(Z3_get_sort(z_, arg));
    Z3_func_decl declared =
        Z3_mk_func_decl(z_, Z3_mk_string_symbol(z_, name.c_str()), sorts.size(), sorts.data(), result);
    return Z3_mk_app(z_, declared, args.size(), args.data());
  }

  Z3_ast ite(Z3_ast condition, Z3_ast a, Z3_ast b) const { return Z3_mk_ite(z_, condition, a, b); }
  Z3_ast equal(Z3_ast a, Z3_ast b) const { return Z3_mk_eq(z_, a, b); }
  Z3_ast negate(Z3_ast a) const { return Z3_mk_not(z_, a); }
  Z3_ast both(Z3_ast a, Z3_ast b) const { return pair(Z3_mk_and, a, b); }
  Z3_ast any(Z3_ast a, Z3_ast b) const { return pair(Z3_mk_or, a, b); }
  Z3_ast pair(Z3_ast (*make)(Z3_context, unsigned, const Z3_ast*), Z3_ast a, Z3_ast b) const {
    const std::array args = {a, b};
    return make(z_, 2, args.data());
  }

  Z3_context z_;
};

}  // namespace lockstep::smt
