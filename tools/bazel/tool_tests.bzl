"""The tests that only run the tool. The tarball has this file too, so it loads nothing that compiles."""

load(":script_test.bzl", "script_test")

def tool_test(name, action, tool, srcs, env, data = [], **kwargs):
    """Runs `action` of tool_test.sh. `args` in `kwargs` reach the tool as more options."""
    script_test(
        name = name,
        program = Label(":tool_test.sh"),
        srcs = srcs,
        data = data + [tool],
        env = env | {"ACTION": action, "TOOL": "$(rootpath %s)" % tool},
        **kwargs
    )

def audit_test(name, tool, srcs, compiler, strict, known_findings, env, data, **kwargs):
    """lockstep_audit_test, for the program `tool`."""
    env = env | {"COMPILER": compiler, "STRICT": "1" if strict else ""}
    if known_findings:
        env["KNOWN"] = "$(rootpath %s)" % known_findings
        data = data + [known_findings]
    tool_test(name, "audit", tool, srcs, env, data, **kwargs)
