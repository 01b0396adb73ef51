# The label that release 1 gave the program.
alias(
    name = "filetest",
    actual = "//app/filetest",
    visibility = ["//visibility:public"],
)
