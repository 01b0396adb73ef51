"""Makes the installed toolchain known to Bazel: `lockstep_setup()` for a WORKSPACE, `toolchain` for a module."""

load(":repositories.bzl", "debian_repository", "python_stand_in", "toolchain_repository")

_RULES_CC = "rules/cc"

def lockstep_setup(name = "lockstep", register_toolchain = True):
    """Declares everything that Lockstep needs.

    Args:
      name: unused; Bazel's convention for macros.
      register_toolchain: whether the workspace's other C++ targets use Lockstep's compiler too. Its macros always do.
    """
    toolchain_repository(name = "lockstep_toolchain")
    debian_repository(name = "lockstep_rules_cc", directory = _RULES_CC)

    # Bazel itself loads these three, and would otherwise download them.
    if not native.existing_rule("rules_cc"):
        debian_repository(name = "rules_cc", directory = _RULES_CC)
    if not native.existing_rule("bazel_skylib"):
        debian_repository(name = "bazel_skylib", directory = "tools/skylib")
    if not native.existing_rule("rules_python"):
        python_stand_in(name = "rules_python")
    if register_toolchain:
        native.register_toolchains("@lockstep_toolchain//:cc_toolchain")

def _toolchain_extension(_):
    toolchain_repository(name = "lockstep_toolchain")
    debian_repository(name = "lockstep_rules_cc", directory = _RULES_CC)

toolchain = module_extension(implementation = _toolchain_extension)
