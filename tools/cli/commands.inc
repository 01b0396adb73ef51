// The subcommands, in the order of `lockstep --help`: COMMAND(name, summary, example).
// NAME_command.cc defines make_NAME_command().

// clang-format off
// clang-format on

#undef COMMAND
