#!/usr/bin/env bash
# Builds the fuzz targets for ClusterFuzzLite and OSS-Fuzz, with their compiler and flags and so without Bazel.
# Run it from the top of the checkout. $OUT gets the targets, their libraries, seeds, dictionaries and options.
set -euo pipefail
: "${CXX:?}" "${OUT:?}" "${LIB_FUZZING_ENGINE:?}"
# shellcheck source=tools/toolchain/env.sh
source tools/toolchain/env.sh
prefix=$LOCKSTEP_PREFIX
[[ -f $prefix/lib/libz3.so ]] || tools/toolchain/install
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# SPIRV-Tools has a C++ interface, so everything uses the standard library that it was built with. Lockstep has no C,
# so $CC and $CFLAGS have nothing to compile.
read -ra flags <<<"${CXXFLAGS:-}"
read -ra engine <<<"$LIB_FUZZING_ENGINE"
gcc_directory=$(find "$prefix/lib/gcc" -name crtbegin.o -printf '%h' -quit)
flags+=(-std=c++23 -stdlib=libstdc++ "--gcc-install-dir=$gcc_directory" -ffp-contract=off -w -I. -idirafter "$prefix/include")
cxx_headers=$gcc_directory/include/c++
flags+=(-nostdinc++ -isystem "$cxx_headers" -isystem "$cxx_headers/x86_64-conda-linux-gnu")
precompile() { "$CXX" "${flags[@]}" "${@:2}" -x c++-header -c -fpch-instantiate-templates tools/toolchain/standard_pch.h -o "$1"; }
precompile "$work/covered.pch"
precompile "$work/uncovered.pch" -fno-sanitize=fuzzer-no-link

# compile FILE: the harness and the referees are left out of the coverage.
compile() {
  local extra=(-include-pch "$work/covered.pch")
  if [[ $1 =~ ^(fuzz|smt|ir/interp)/ && $1 != fuzz/targets/entry.cc && $1 != ir/interp/machine/inputs_file.cc ]]; then
    extra=(-fno-sanitize=fuzzer-no-link -include-pch "$work/uncovered.pch")
  fi
  "$CXX" "${flags[@]}" "${extra[@]}" -c "$1" -o "$work/${1//\//_}.o"
}
mapfile -t sources < <(find support ir passes smt fuzz -name '*.cc' ! -path 'ir/io/*' ! -name glsl.cc ! -name '*_main.cc')
running=0
for source in "${sources[@]}"; do
  ((running++ < $(nproc))) || wait -n
  compile "$source" &
done
wait

# A file that failed to compile has no object, which the linker reports.
objects=("${sources[@]//\//_}")
objects=("${objects[@]/#/$work/}")
mkdir -p "$OUT/lib"
# shellcheck disable=SC2016
"$CXX" "${flags[@]}" "${objects[@]/%/.o}" "${engine[@]}" -o "$work/target" -pthread \
  -ldl -Wl,--no-as-needed "$prefix"/lib/lib{z3,SPIRV-Tools,glslang,glslang-default-resource-limits,stdc++}.so -Wl,--disable-new-dtags,-rpath,'$ORIGIN/lib' -Wl,-rpath-link,"$prefix/lib"
LD_LIBRARY_PATH=$prefix/lib ldd "$work/target" | awk -v prefix="$prefix/" 'index($3, prefix) == 1 { print $3 }' |
  xargs -I{} cp -fL {} "$OUT/lib"

grep -ho '"[a-z][a-z0-9_]*"' ir/opcodes.def ir/sampler.cc ir/text/syntax.h | sort -u >"$work/text.dict"
printf '"\\x03\\x02\\x23\\x07"\n"GLSL.std.450"\n"main"\n' >"$work/import.dict"

# add_target NAME DICTIONARY SEED...: one program serves them all, since its name says what it tests.
add_target() {
  ln -f "$work/target" "$OUT/fuzz_$1" 2>/dev/null || cp -f "$work/target" "$OUT/fuzz_$1"
  cp "$work/$2.dict" "$OUT/fuzz_$1.dict"
  printf '[libfuzzer]\nmax_len = 65536\nlen_control = 0\ntimeout = 60\n' >"$OUT/fuzz_$1.options"
  rm -f "$OUT/fuzz_$1_seed_corpus.zip"
  zip -q "$OUT/fuzz_$1_seed_corpus.zip" "${@:3}"
}
shopt -s nullglob
for mode in passes pipelines prover checker mutants export text rules inputs options; do
  add_target "$mode" text corpus/seeds/*.ssa corpus/regressions/"$mode"/*
done
add_target import import corpus/regressions/import/*
sed -n 's/^PASS(\(.*\))/\1/p' passes/passes.def | while read -r pass; do
  add_target "pass_$pass" text corpus/seeds/*.ssa tests/passes/"$pass"/*.ssa
done
