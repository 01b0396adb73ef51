"""Makes a library of a Mesa checkout's constant folding alone, and lists its opcodes.

    python3 folding.py MESA OUT

OUT/folding.so has nir_eval_const_opcode(). OUT/opcodes.txt has a line for each opcode, in the order of their numbers:
its name, and then the components and the type of its result and of each source.
"""

import importlib
import subprocess
import sys
from pathlib import Path

# What the generated file needs of nir.h, for the default float mode.
HEADER = """
#include <stdbool.h>
#include <stdint.h>
#include "util/macros.h"
typedef union { bool b; float f32; double f64; int8_t i8; uint8_t u8; int16_t i16; uint16_t u16;
                int32_t i32; uint32_t u32; int64_t i64; uint64_t u64; } nir_const_value;
#define nir_is_rounding_mode_rtz(mode, bits) false
#define nir_is_denorm_flush_to_zero(mode, bits) false
"""
FLAGS = ["-shared", "-fPIC", "-w", "-fwrapv", "-ffp-contract=off", "-D_GNU_SOURCE", "-DHAVE_ENDIAN_H", "-DHAVE_PTHREAD"]
FLAGS += ["-DHAVE_STRUCT_TIMESPEC", "-DHAVE___BUILTIN_CLZ", "-DHAVE___BUILTIN_CLZLL", "-DHAVE___BUILTIN_FFS"]


def main() -> None:
    mesa, out = Path(sys.argv[1]), Path(sys.argv[2])
    nir = mesa / "src/compiler/nir"
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(nir))
    opcodes = sorted(importlib.import_module("nir_opcodes").opcodes.items())
    with (out / "opcodes.txt").open("w") as table:
        for name, opcode in opcodes:
            places = zip(
                [opcode.output_size, *opcode.input_sizes], [opcode.output_type, *opcode.input_types], strict=True
            )
            print(name, *(f"{size} {kind}" for size, kind in places), file=table)
    numbers = ", ".join(f"nir_op_{name}" for name, _ in opcodes)
    (out / "nir_constant_expressions.h").write_text(f"{HEADER}typedef enum {{ {numbers} }} nir_op;\n")
    with (out / "folding.c").open("w") as source:
        subprocess.run([sys.executable, "-B", nir / "nir_constant_expressions.py"], stdout=source, check=True)
    sources = [out / "folding.c", *(mesa / f"src/util/{name}.c" for name in ("half_float", "softfloat", "double"))]
    includes = [f"-I{mesa / folder}" for folder in ("include", "src", "src/util")]
    subprocess.run(["clang", *FLAGS, *includes, *sources, "-lm", "-o", out / "folding.so"], check=True)


if __name__ == "__main__":
    main()
