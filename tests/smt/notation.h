// Terms written as text, for the tests of the rules: "(fadd:rs x (relax y))".
//
// x, y, z are f32; g, h are f16; i, j are i32; c, d are bool. Each is the lane's own. 1.5 is an f32, 1.5h an f16, #7 an
// i32. After a colon come the permissions: r rewrite, s ignore specials, n narrow, p pick either; and of r's parts,
// c contract, a reassociate, q reciprocal, f formula.
#pragma once

#include <algorithm>
#include <sstream>
#include <string>

#include "smt/terms/terms.h"

namespace lockstep::smt {

inline constexpr std::array kPermissions = {kMayRewrite,  kMayIgnoreSpecials, kMayNarrow,        kMayPickEither,
                                            kMayContract, kMayReassociate,    kMayUseReciprocal, kMayFollowFormula};

class Notation {
 public:
  Notation(Terms& terms, const std::string& text) : terms_(terms) {
    for (const char letter : text) words_ << (letter == '(' ? "( " : letter == ')' ? " )" : std::string(1, letter));
  }

  Term read() {
    std::string word;
    words_ >> word;
    if (word == ")") return kNoTerm;
    if (word != "(") return leaf(word);
    words_ >> word;
    std::vector<Term> args;
    for (Term arg = read(); arg != kNoTerm; arg = read()) args.push_back(arg);
    const size_t colon = std::min(word.find(':'), word.size());
    Permissions permissions = 0;
    for (size_t i = colon + 1; i < word.size(); ++i)
      permissions |= kPermissions[std::string_view("rsnpcaqf").find(word[i])];
    args.resize(3, kNoTerm);
    return apply(word.substr(0, colon), args, permissions);
  }

 private:
  Term leaf(const std::string& word) {
    if (word == "true" || word == "false") return word == "true" ? kTrue : kFalse;
    if (word[0] == '#') return terms_.constant(32, std::stoll(word.substr(1), nullptr, 0));
    if (word.size() > 1) return terms_.real(word.ends_with('h') ? 16 : 32, std::stod(word));
    const Type type = word >= "x" ? kF32 : word >= "i" ? kI32 : word >= "g" ? kF16 : kBool;
    const Term lane = terms_.lane();
    const Term term = terms_.call({word}, type.bits, {&lane, 1});
    terms_.set_type(term, type);
    return term;
  }

  Term apply(const std::string& name, const std::vector<Term>& args, Permissions permissions) {
    using Kind = CrossLaneOp::Kind;
    if (name == "relax") return terms_.relax(args[0]);
    if (name == "either") return terms_.either(args[0], args[1]);
    if (name == "undef") return terms_.choice(args[0]);
    if (name == "half" || name == "single")
      return terms_.apply(Prim::kFConvert, name == "half" ? 16 : 32, args[0], kNoTerm, kNoTerm, permissions);
    // These take a mask and an operand.
    if (name == "sum" || name.starts_with("ddx")) {
      const CrossLaneOp op = name == "sum" ? CrossLaneOp{Kind::kFold, Op::kReduce, Op::kFadd}
                                           : CrossLaneOp{Kind::kDerivative, *find_op(name)};
      return terms_.cross(op, 32, {terms_.lane(), kFalse, args[0], args[1]}, permissions);
    }
    const Prim prim = std::ranges::find(kPrimTable, name, &PrimInfo::name)->prim;
    const int width = has(prim, PrimInfo::kCompares) ? 1 : terms_.width(args[0]);
    return terms_.apply(prim, width, args[0], args[1], args[2], permissions);
  }

  Terms& terms_;
  std::stringstream words_;
};

inline Term parse_term(Terms& terms, const std::string& text) { return Notation(terms, text).read(); }

}  // namespace lockstep::smt
