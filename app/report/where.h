// Shows where a proof got stuck.
#pragma once

#include "app/report/counterexample.h"
#include "smt/where.h"

namespace lockstep::report {

std::string to_text(const smt::Where& where, const Sources& sources);
Json to_json(const smt::Where& where);

}  // namespace lockstep::report
