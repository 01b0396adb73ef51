# Macros and repository rules; see docs/building.md.
exports_files(["tool_test.sh"])
