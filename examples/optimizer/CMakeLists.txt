cmake_minimum_required(VERSION 3.16)
project(optimizer LANGUAGES NONE)
enable_testing()

find_package(Lockstep 0.2 REQUIRED)
lockstep_add_audit_test(NAME audit SHADERS shaders COMPILER ./optimize.sh {in} {out} STRICT)
lockstep_add_rules_test(NAME rules RULES peephole.rules)
