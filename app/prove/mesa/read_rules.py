"""Runs one of Mesa's rule files, and writes its rules in Lockstep's notation.

    python3 read_rules.py RULES.py OUT.json CONDITION...

`lockstep prove --nir` holds a copy of this script. It names the conditions that it has a meaning for. Mesa's generator
is replaced by one that only collects, so nothing is generated and nothing is written into the checkout.
"""

from __future__ import annotations

import argparse
import ast
import importlib
import importlib.util
import json
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest import mock

COMPONENTS = "xyzwefghijklmnop"
CONVERSIONS = {
    "i2f": "int",
    "u2f": "uint",
    "f2f": "float",
    "f2u": "float",
    "f2i": "float",
    "u2u": "uint",
    "i2i": "int",
    "b2f": "bool",
    "b2i": "bool",
    "i2b": "int",
    "f2b": "float",
}
# Opcodes whose meaning has changed since 24.3, each with a word that only the new definition has.
CHANGED = {"pack_uvec4_to_uint": "0xff"} | {
    f"{kind}{bits}": "poison" for kind in ("extract_u", "extract_i", "insert_u") for bits in (8, 16)
}
OPCODE = re.compile(r"(?P<mark>[~!]?)(?P<name>\w+)(@(?P<bits>\d+))?(\((?P<conditions>[^)]+)\))?(\.(?P<swizzle>[a-z]))?")
VARIABLE = re.compile(
    r"(?P<constant>#?)(?P<name>[A-Za-z]+)(@(?P<type>[a-z]*)(?P<bits>\d*))?"
    r"(\((?P<conditions>[^)]+)\))?(\.(?P<swizzle>[a-pxyzw]+))?"
)
# These ask who makes or uses a value, and leave every value possible.
STRUCTURAL = re.compile(
    r"many-comm-expr|is_used_once|is_(not_)?(only_)?used_by_\w+|is_only_used_as_float|is_created_as_float"
    r"|is_not_const|is_(not_)?fmul|is_not_const_and_not_fsign|u?int|float|bool"
)


class UnreadableError(Exception):
    """A rule has something that Lockstep's notation cannot say."""


class Located(tuple[Any, ...]):
    """A tuple that knows the line on which it was made."""

    line: int


def locate(line: int, value: Any) -> Any:
    """Gives a line to a tuple, or to those of a list that have none."""
    if type(value) is tuple:
        value = Located(value)
        value.line = line
    elif type(value) is list:
        value[:] = [locate(line, item) if type(item) is tuple else item for item in value]
    return value


class Locator(ast.NodeTransformer):
    """Passes each tuple that is written out, and each list that a call returns, through locate()."""

    def visit_Tuple(self, node: ast.Tuple) -> ast.AST:
        self.generic_visit(node)
        return self.wrap("__locate__", node) if isinstance(node.ctx, ast.Load) else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        return self.wrap("__locate_list__", node)

    @staticmethod
    def wrap(function: str, node: ast.expr) -> ast.AST:
        return ast.copy_location(ast.Call(ast.Name(function, ast.Load()), [ast.Constant(node.lineno), node], []), node)


def may_hold(condition: str, wanted: bool = True) -> bool:
    """Whether a C condition on the options can come out so, with denormals kept and rounding to nearest."""
    condition = condition.strip()
    for operator in ("||", "&&"):
        depth = 0
        for at, letter in enumerate(condition):
            depth += (letter == "(") - (letter == ")")
            if depth == 0 and condition.startswith(operator, at):
                answers = [may_hold(part, wanted) for part in (condition[:at], condition[at + 2 :])]
                return any(answers) if wanted == (operator == "||") else all(answers)
    if condition.startswith("!"):
        return may_hold(condition[1:], not wanted)
    if condition.startswith("(") and condition.endswith(")") and "==" not in condition and "!=" not in condition:
        return may_hold(condition[1:-1], wanted)
    if mode := re.search(r"nir_is_(denorm|rounding_mode)_(\w+)", condition):
        return condition.startswith("nir_is") and wanted == (mode[2] in ("preserve", "rtne"))
    return True


@dataclass
class Mesa:
    """What the meaning of a rule depends on in the checkout."""

    opcodes: dict[str, Any]
    has_float_classes: bool  # Its ranges are all of floats, and may hold of a NaN. In 24.3 two of them test a constant.
    tests_once: bool  # Its matcher ignores a condition on a variable that it has met before, as that of 24.3 does.
    conditions: frozenset[str]  # Those that Lockstep knows.


@dataclass
class Translation:
    """One rule on its way into Lockstep's notation."""

    mesa: Mesa
    is_search: bool = True
    is_inexact: bool = False
    sizes: dict[str, int] = field(default_factory=dict)
    widths: dict[str, str] = field(default_factory=dict)
    seen: set[str] = field(default_factory=set)
    conditions: list[str] = field(default_factory=list)
    unmodelled: list[str] = field(default_factory=list)

    def rule(self, search: Any, replacement: Any) -> str:
        if parts_of(search) is None:
            raise UnreadableError("what it searches for is no operation")
        count = self.components(search) or 1
        self.survey(search, count)
        left = self.value(search, count, "", is_root=True)
        self.is_search = False
        right = self.value(replacement, count, "")
        conditions = " if " + ", ".join(dict.fromkeys(self.conditions)) if self.conditions else ""
        return f"{'~' * self.is_inexact}{left} => {right}{conditions}"

    def signature(self, parts: Sequence[Any]) -> tuple[re.Match[str], int, str, list[tuple[int, str]]]:
        """The opcode as written, the size and type of its result, and those of its sources."""
        written = OPCODE.fullmatch(parts[0]) if parts and isinstance(parts[0], str) else None
        if written is None:
            raise UnreadableError(f"{parts[:1]!r} names no opcode")
        name = written["name"]
        if name in CONVERSIONS:
            size, result, sources = 0, "", [(0, CONVERSIONS[name])]
        elif opcode := self.mesa.opcodes.get(name):
            size, result = opcode.output_size, opcode.output_type
            sources = list(zip(opcode.input_sizes, opcode.input_types, strict=True))
        else:
            raise UnreadableError(f"nir_opcodes.py has no opcode {name}")
        if len(sources) != len(parts) - 1:
            raise UnreadableError(f"{name} takes {len(sources)} sources, not {len(parts) - 1}")
        return written, size, result, sources

    def components(self, value: Any) -> int:
        """How many components a search can give at most, or 0 for any number."""
        if (parts := parts_of(value)) is None:
            return 0
        written, size, _, sources = self.signature(parts)
        if written["swizzle"] or size:
            return 1 if written["swizzle"] else size
        limits = [self.components(part) for part, (fixed, _) in zip(parts[1:], sources, strict=True) if not fixed]
        return min(filter(None, limits), default=0)

    def survey(self, value: Any, count: int) -> None:
        """Notes the size and any stated width of each variable."""
        if (parts := parts_of(value)) is not None:
            for part, (fixed, _) in zip(parts[1:], self.signature(parts)[3], strict=True):
                self.survey(part, fixed or count)
        elif isinstance(value, str) and (written := VARIABLE.fullmatch(value)):
            self.sizes[written["name"]] = max(count, self.sizes.get(written["name"], 0))
            if written["bits"] or written["type"] == "bool":
                self.widths[written["name"]] = written["bits"] or "1"

    def stated_width(self, value: Any) -> str:
        """The width that the rule or an opcode gives to a value, if any does."""
        if (parts := parts_of(value)) is None:
            written = VARIABLE.fullmatch(value) if isinstance(value, str) else None
            return self.widths.get(written["name"], "") if written else ""
        opcode, _, result, sources = self.signature(parts)
        alike = [part for part, (_, kind) in zip(parts[1:], sources, strict=True) if result and not width_of(kind)]
        return opcode["bits"] or width_of(result) or next(filter(None, map(self.stated_width, alike)), "")

    def value(self, value: Any, count: int, read_as: str, is_root: bool = False) -> str:
        """`count` components of a value, for a user that reads it as that type of NIR's."""
        if parts_of(value) is not None:
            return self.operation(value, count, read_as, is_root)
        if isinstance(value, str):
            return self.variable(value, count, read_as)
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, int):
            return (hex(value) if value > 255 else str(value)) + ("@1" if read_as == "bool" else "")
        if isinstance(value, float):
            return repr(value)
        raise UnreadableError(f"{value!r} is no value")

    def variable(self, value: str, count: int, read_as: str) -> str:
        written = VARIABLE.fullmatch(value)
        if written is None or written["name"] not in self.sizes:
            raise UnreadableError(f"{value!r} is no variable of the search")
        name = written["name"]
        if written["swizzle"] and self.is_search:
            raise UnreadableError("a swizzle on a variable of the search")
        picked = [index_of(letter) for letter in written["swizzle"] or COMPONENTS] + [0] * count
        if max(picked[:count]) >= self.sizes[name]:
            raise UnreadableError(f"it reads more components of {name} than the search matches")
        swizzle = "." + "".join(COMPONENTS[index] for index in picked[:count]) if self.sizes[name] > 1 else ""
        bits = written["bits"] or self.widths.get(name) or width_of(read_as)
        if "bool" in (read_as, written["type"]) and bits != "1":
            self.conditions.append(f"is_wide_bool({name})")
        is_tested = self.is_search and not (self.mesa.tests_once and name in self.seen)
        self.seen.add(name)
        for condition in listed(written["conditions"]) if is_tested else []:
            kind = read_as.rstrip("0123456789")
            if condition == "is_not_const_zero":
                condition = "is_not_zero" if written["constant"] else "is_not_const"
            elif self.mesa.has_float_classes and f"{condition}_float" in self.mesa.conditions:
                kind = "float"
            self.require(condition, name, swizzle, kind)
        return f"{written['constant']}{name}{'@' + bits if bits else ''}{swizzle}"

    def require(self, condition: str, name: str, swizzle: str, read_as: str) -> None:
        if condition in ("is_zero_to_one", "is_gt_0_and_lt_1") and not self.mesa.has_float_classes:
            condition = "is_a_number" + condition.removeprefix("is")
        known = [each for each in (f"{condition}_{read_as}", condition) if each in self.mesa.conditions]
        if condition == "is_any_comp_nan" and swizzle:
            test = "false"
            for letter in swizzle[1:]:
                test = f"ior(is_nan({name}.{letter}), {test})"
            self.conditions.append(test)
        elif known:
            self.conditions.append(f"{known[0]}({name}{swizzle})")
        elif not STRUCTURAL.fullmatch(condition):
            self.unmodelled.append(condition)

    def operation(self, value: Any, count: int, read_as: str, is_root: bool) -> str:
        parts = parts_of(value) or ()
        written, size, _, inputs = self.signature(parts)
        name, conditions = written["name"], listed(written["conditions"])
        own = next((int(each[3:]) for each in conditions if re.fullmatch(r"vec\d", each)), size or count)
        sources = [self.value(part, fixed or own, kind) for part, (fixed, kind) in zip(parts[1:], inputs, strict=True)]
        if name in ("b2f", "b2i") and self.stated_width(parts[1]) not in ("", "1"):
            sources = [f"ine({sources[0]}, 0)"]
        # A search for a part that lies beyond its value finds no valid NIR, in any version.
        is_invalid = self.is_search and CHANGED.get(name) == "poison"
        if is_invalid or (name in CHANGED and CHANGED[name] in self.mesa.opcodes[name].const_expr):
            name = "_today_" + name
        controls = self.controls(written, sources, is_root) if self.is_search else []
        if written["mark"] == "!" or getattr(value, "ignore_exact", False):
            controls.append("exact")
        bits = written["bits"] or ("" if self.stated_width(value) else width_of(read_as))
        if not written["swizzle"] and count > own:
            raise UnreadableError(f"it reads {count} components of {name}")
        swizzle = COMPONENTS[index_of(written["swizzle"])] * count if written["swizzle"] else ""
        swizzle = swizzle or (COMPONENTS[:count] if count < size else "")
        return (
            f"{name}{'[' + ', '.join(controls) + ']' if controls else ''}{'@' + bits if bits else ''}"
            f"({', '.join(sources)}){'.' + swizzle if swizzle else ''}"
        )

    def controls(self, written: re.Match[str], sources: list[str], is_root: bool) -> list[str]:
        """Takes in the conditions on an operation of the search, and returns those that are permissions."""
        permissions = []
        self.is_inexact |= written["mark"] == "~"
        for condition in listed(written["conditions"]):
            low_bits = re.fullmatch(r"only_lower_(\d+)_bits_used", condition)
            test = f"{condition}_{written['name']}"
            if condition in ("nsz", "nnan", "ninf", "is_only_used_as_float_nsz"):
                permissions.append(condition.removeprefix("is_only_used_as_float_"))
            elif condition == "contract":
                self.is_inexact = True
            elif low_bits and is_root:
                self.conditions.append(f"low_bits({low_bits[1]})")
            elif test in self.mesa.conditions and not any("[" in source for source in sources):
                self.conditions.append(f"{test}({', '.join(sources)})")
            elif not STRUCTURAL.fullmatch(condition):
                self.unmodelled.append(condition)
        return permissions


def parts_of(value: Any) -> Sequence[Any] | None:
    """The opcode and the sources of an operation. None for any other value."""
    if hasattr(value, "opcode") and hasattr(value, "sources"):
        return (value.opcode, *value.sources)
    return value if isinstance(value, tuple) else None


def listed(conditions: str | None) -> list[str]:
    return [each.strip() for each in conditions.split(",")] if conditions else []


def index_of(letter: str) -> int:
    return "xyzw".index(letter) if letter in "xyzw" else ord(letter) - ord("a")


def width_of(nir_type: str) -> str:
    """The width that a type such as int32 fixes. A bool has one bit unless the rule says otherwise."""
    return "1" if nir_type == "bool" else nir_type.lstrip("abcdefghijklmnopqrstuvwxyz")


def show(value: Any) -> str:
    """As in Mesa's file, but with what Python has computed."""
    if isinstance(value, tuple):
        return "(" + ", ".join(map(show, value)) + ")"
    if isinstance(value, str):
        return repr(" ".join(value.split()))
    return " ".join(str(value).split())


def describe(rule: Any, pass_name: str, mesa: Mesa) -> dict[str, Any]:
    entry: dict[str, Any] = {"rule": show(rule), "pass": pass_name, "line": getattr(rule, "line", 0)}
    translation = Translation(mesa)
    try:
        if not isinstance(rule, tuple | list) or len(rule) < 2:
            raise UnreadableError("it is no pair of a search and a replacement")
        entry["translation"] = translation.rule(rule[0], rule[1])
    except UnreadableError as error:
        return entry | {"obstacle": str(error)}
    options = " && ".join(f"({extra})" for extra in rule[2:] if isinstance(extra, str)) or "true"
    if not may_hold(options):
        translation.unmodelled.append("its float mode")
    if any(not isinstance(extra, str) and type(extra).__name__ != "TestStatus" for extra in rule[2:]):
        translation.unmodelled.append("its when()")
    entry["unmodelled"] = ", ".join(dict.fromkeys(translation.unmodelled))
    entry["is_lowering"] = (
        re.search(r"(?<![!\w])options->lower_(?!\w+ &[^&|]*== 0)|!options->has_", options) is not None
    )
    return entry


def parse_nothing(nir: Path) -> Callable[..., argparse.Namespace]:
    """In place of parse_args(): what a rule file must be told is where NIR is, and where its output goes."""

    def parse(parser: argparse.ArgumentParser, *_: Any) -> argparse.Namespace:
        values = {action.dest: os.devnull if action.required else action.default for action in parser._actions}
        return argparse.Namespace(**values | {"import_path": str(nir)})

    return parse


def run(path: Path, nir: Path) -> list[tuple[str, list[Any]]]:
    """Runs the file, and returns the name and the rules of each pass that it makes."""
    passes: list[tuple[str, list[Any]]] = []

    def collect(name: str, transforms: Iterable[Any], *_: Any, **__: Any) -> Any:
        passes.append((name, list(transforms)))
        return mock.Mock(**{"render.return_value": "", "render_tests.return_value": ""})

    # Only the generator needs Mako.
    if importlib.util.find_spec("mako") is None:
        sys.modules.update({"mako": mock.Mock(), "mako.template": mock.Mock()})
    tree = ast.fix_missing_locations(Locator().visit(ast.parse(path.read_bytes(), str(path))))
    names = {
        "__name__": "__main__",
        "__file__": str(path),
        "__locate__": locate,
        "__locate_list__": lambda line, value: locate(line, value) if type(value) is list else value,
    }
    with (
        mock.patch("nir_algebraic.AlgebraicPass", collect),
        mock.patch("argparse.ArgumentParser.parse_args", parse_nothing(nir)),
        mock.patch("sys.argv", [str(path)]),
    ):
        try:
            exec(compile(tree, str(path), "exec"), names)
        except SystemExit as stop:
            if stop.code:
                raise
    # A file that only lists rules.
    lists = [(name, value) for name, value in names.items() if name.endswith("optimizations")]
    return passes or [(name, value) for name, value in lists if isinstance(value, list)]


def find_nir(path: Path) -> Path:
    """The folder of nir_algebraic.py: beside the file, in the checkout around it, or on PYTHONPATH."""
    places = [path.parent, *(folder / "src/compiler/nir" for folder in path.parents), *map(Path, sys.path)]
    for place in places:
        if (place / "nir_algebraic.py").is_file() and (place / "nir_opcodes.py").is_file():
            return place
    sys.exit("nir_algebraic.py and nir_opcodes.py are not beside it, nor in a checkout around it, nor on PYTHONPATH")


def main() -> None:
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit(f"Python 3.10 or later is needed, and this is {sys.version.split()[0]}; name another with --python")
    sys.dont_write_bytecode = True
    path, out, conditions = Path(sys.argv[1]).resolve(), Path(sys.argv[2]), frozenset(sys.argv[3:])
    nir = find_nir(path)
    sys.path[:0] = [str(path.parent), str(nir)]
    try:
        passes = run(path, nir)
        opcodes = importlib.import_module("nir_opcodes").opcodes
    except ModuleNotFoundError as error:
        sys.exit(f"it needs the module {error.name}, which {sys.executable} lacks; name another Python with --python")
    except Exception as error:  # Whatever the user's file raises.
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        sys.exit((f"line {lines[-1]}: " if lines else "") + f"{type(error).__name__}: {error}")
    helpers, matcher = (
        source.read_text("utf-8", "replace") if source.is_file() else ""
        for source in (nir / "nir_search_helpers.h", nir / "nir_search.c")
    )
    tests_once = 0 <= matcher.find("variables_seen &") < matcher.find("var->cond_index")
    mesa = Mesa(opcodes, "RELATION_AND_NUM" in helpers, tests_once, conditions)
    out.write_text(json.dumps([describe(rule, name, mesa) for name, rules in passes for rule in rules]), "utf-8")


if __name__ == "__main__":
    main()
