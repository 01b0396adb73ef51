# The label that release 1 gave the program.
alias(
    name = "lockstep",
    actual = "//app/cli:lockstep",
    visibility = ["//visibility:public"],
)
