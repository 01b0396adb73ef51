// The subcommands, in the order of `lockstep --help`: COMMAND(name, summary, example).
// NAME_command.cc defines make_NAME_command().

// clang-format off
COMMAND(opt, "Run passes on a shader, and prove each step", "lockstep opt shader.spv -p opt_fsat,dce --verify -o out.spv")
COMMAND(check, "Prove that AFTER refines BEFORE, or find an input on which it does not", "lockstep check before.spv after.spv --assume color=0..1")
COMMAND(run, "Run one subgroup of a shader", "lockstep run shader.ssa --inputs counterexample.inputs")
COMMAND(gen, "Write one random shader, for any pass or aimed at one", "lockstep gen --seed 7 --pass opt_fsat -o shader.ssa")
COMMAND(fuzz, "Generate shaders, run the passes on them, compare and prove", "lockstep fuzz --time 8h --jobs 4 --engine both --out campaign")
COMMAND(reduce, "Shrink a failing shader", "lockstep reduce shader.spv --test './still-fails.sh {in}' -o small.spv")
COMMAND(audit, "Run a compiler on every shader of a directory, and check each result", "lockstep audit shaders --compiler 'spirv-opt -O {in} -o {out}'")
COMMAND(prove, "Prove a peephole rule at every width, or a file of rules", "lockstep prove 'iand(inot(a), inot(b)) => inot(ior(a, b))'")
COMMAND(passes, "List the passes, their options and their contracts", "lockstep passes --json")
// clang-format on

#undef COMMAND
