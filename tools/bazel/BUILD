# Macros and repository rules; see docs/building.md.
