// What every kind of audit does with a verdict: words it, and leaves the two sides of a finding in a folder.
#pragma once

#include <string>
#include <string_view>

#include "app/audit/record.h"
#include "app/report/counterexample.h"
#include "smt/check.h"

namespace lockstep::audit {

Record to_record(const smt::CheckResult& result, const report::Sources& sources);
// With that verdict, unless the error is of something unsupported.
Record not_checked(const Error& error, std::string verdict);
// A shader gets the verdict of its worst entry point.
int severity(const Record& record);
// The name of a folder that is this shader's alone.
std::string folder_for(const std::string& path);

// Those of the audit's assumptions that name something of this shader.
Assumptions assumptions_for(const Shader& shader, Assumptions all);
// As Record::assumed has them.
std::string names_of(const Assumptions& assumptions);

// Writes before.EXTENSION, after.EXTENSION and report.txt, and says in the record where they are.
void leave_finding(Record& record, const std::string& folder, std::string_view title, std::string_view extension,
                   std::string_view before, std::string_view after);

}  // namespace lockstep::audit
