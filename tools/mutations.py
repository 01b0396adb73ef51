"""Lists one-line mutations of the passes, their helpers and the analyses, for tools/score.

    mutations.py SEED

Each line of the output has a file, a line number, the passes that use the file, a kind of edit and the new line,
separated by tabs. The order is random, and favours the rare kinds.
"""

import hashlib
import math
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

# They choose and run passes, and rewrite nothing.
NOT_REWRITERS = {"pass", "pipeline", "registry", "statistics"}

# From a line, and the whole text of its file, to the lines that may replace it.
Edit = Callable[[str, str], Iterator[str]]


@dataclass(frozen=True)
class Mutation:
    file: Path
    number: int
    kind: str
    line: str


def substitute(*rules: tuple[str, str]) -> Edit:
    """Applies one of the rules, at one of the places where it matches."""

    def edit(line: str, _text: str) -> Iterator[str]:
        for pattern, replacement in rules:
            for match in re.finditer(pattern, line):
                yield line[: match.start()] + match.expand(replacement) + line[match.end() :]

    return edit


def swap(*pairs: tuple[str, str]) -> Edit:
    return substitute(*((re.escape(old), new) for pair in pairs for old, new in (pair, pair[::-1])))


def operand_length(text: str, opening: str, closing: str) -> int | None:
    """How far the operand of a logical operator reaches into `text`; None if beyond it."""
    depth = 0
    for at, letter in enumerate(text):
        depth += (letter in opening) - (letter in closing)
        if depth < 0 or (depth == 0 and re.match(r"[;,]| (&&|\|\||[?:=]|nruter)( |$)", text[at:])):
            return at
    return None


def drop_operand(line: str, _text: str) -> Iterator[str]:
    for match in re.finditer(r" (&&|\|\|) ", line):
        left, right = line[: match.start()], line[match.end() :]
        if length := operand_length(right, "([{", ")]}"):
            yield left + right[length:]
        if length := operand_length(left[::-1], ")]}", "([{"):
            yield left[:-length] + right


def change_number(line: str, _text: str) -> Iterator[str]:
    for match in re.finditer(r"(?<![\w.])\d+(?![\w.'])", line):
        for number in {int(match[0]) + 1, abs(int(match[0]) - 1)}:
            yield f"{line[: match.start()]}{number}{line[match.end() :]}"


def change_enumerator(line: str, text: str) -> Iterator[str]:
    """To the next of its type that the file names."""
    for match in re.finditer(r"\b(\w+::)k\w+", line):
        names = sorted(set(re.findall(rf"\b{match[1]}k\w+", text)))
        yield line[: match.start()] + names[(names.index(match[0]) + 1) % len(names)] + line[match.end() :]


EDITS: dict[str, Edit] = {
    "guard": substitute((r"^( *)if \(.*\) (return\b.*|continue|break);$", r"\1;")),
    "statement": substitute((r"^( *)(if \(.*\) )?(\+\+|--)?[\w:.>\[\]-]+(\(.*\)| [|&+-]?= .*|);$", r"\1;")),
    "operand": drop_operand,
    "logic": swap((" && ", " || "), ("any_of", "all_of")),
    "equality": swap((" == ", " != ")),
    "order": swap((" < ", " <= "), (" > ", " >= "), ("std::min", "std::max")),
    "bound": substitute((r"; (\w+) < ", r"; \1 + 1 < "), (r"(for \(\w+ \w+ = )(\d);", r"\g<1>\2 + 1;")),
    "negation": substitute((r"([ (])[!~](?=[a-z(])", r"\1")),
    "truth": swap((" true", " false"), ("(true", "(false")),
    "number": change_number,
    "arithmetic": substitute((r" \+ ", " - "), (" - ", " + "), (r" \|= ", " = "), (r" \| ", " & "), (" & ", " | ")),
    "enumerator": change_enumerator,
    "flag": substitute(
        (r"\bkStrict\b", "kExact"),
        (r"\bkStrict\b", "kPreserve"),
        (r"\bk(Preserve|Flush|OpenNan|Unsigned)\b", "kExact"),
        (r"\bkExact\b", "kPreserve"),
        (r"\bkLowUnsigned\b", "kLowSigned"),
    ),
}


def mutations_of(file: Path) -> Iterator[Mutation]:
    text = file.read_text()
    for number, whole in enumerate(text.splitlines(), 1):
        # From here on a pass only describes itself.
        if re.match(r"Pass \w+_pass\(", whole):
            return
        line = whole.partition("//")[0].rstrip()
        if re.search(r'^#|assert|"|^ *(return|continue|break);|reserve\(', line):
            continue
        for kind, edit in EDITS.items():
            yield from (Mutation(file, number, kind, new) for new in sorted(set(edit(line, text)) - {line}))


def users_of(file: Path, passes: list[str]) -> list[str]:
    """The passes that reach `file` through includes. All of them run within passes/pass.cc."""
    reached = {file.stem}
    sources = {
        source: "".join(part.read_text() for part in (source, source.with_suffix(".h")) if part.exists())
        for source in Path("passes").glob("*.cc")
    }
    headers = {file.with_suffix(".h")}
    while more := {each for each, text in sources.items() if any(f'"{header}"' in text for header in headers)}:
        reached |= {each.stem for each in more}
        headers = {each.with_suffix(".h") for each in more if each.stem not in passes}
        sources = {each: text for each, text in sources.items() if each not in more}
    return [name for name in passes if name in reached or "pass" in reached]


def main(seed: str) -> None:
    passes = re.findall(r"^PASS\((\w+)\)", Path("passes/passes.def").read_text(), re.MULTILINE)
    files = [file for file in Path("passes").glob("*.cc") if file.stem not in NOT_REWRITERS]
    files += [Path("passes/rewrite.h"), *Path("ir/analysis").glob("*.cc")]
    users = {file: [file.stem] if file.stem in passes else users_of(file, passes) for file in files}
    mutations = [mutation for file in sorted(files) for mutation in mutations_of(file)]
    sizes = Counter(mutation.kind for mutation in mutations)

    # Sorting by an exponential variate draws without replacement, with a weight of 1 / sqrt(size).
    def rank(mutation: Mutation) -> float:
        original = mutation.file.read_text().splitlines()[mutation.number - 1]
        digest = hashlib.sha256(f"{seed} {mutation.file} {original} {mutation.line}".encode()).digest()
        return -math.log((int.from_bytes(digest[:6], "big") + 1) / 2**48) * math.sqrt(sizes[mutation.kind])

    for each in sorted(mutations, key=rank):
        print(each.file, each.number, ",".join(users[each.file]), each.kind, each.line, sep="\t")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
