workspace(name = "lockstep")

load("//tools/bazel:setup.bzl", "lockstep_setup")

lockstep_setup()
