#!/usr/bin/env bash
# Bad input gets a message and exit code 2, and damages nothing. Text as people save it reads like clean text.
set -u
tool=$PWD/app/cli/lockstep
lockstep=capped
locale=()
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh

# Everything here runs in 1 GB of address space, and with the usual stack.
capped() { (ulimit -v $((1 << 20)) -s 8192 -f "${file_blocks:-unlimited}" && exec env "${locale[@]}" "$tool" "$@"); }

# repeat COUNT TEXT
repeat() { yes -- "$2" | head -n "$1"; }

# every_reader_refuses FILE PATTERN
every_reader_refuses() {
  local command
  for command in "check clamp.ssa $1" "opt $1 -o kept.ssa" "run $1" "reduce $1 --test true -o kept.ssa"; do
    echo precious >kept.ssa
    read -ra words <<<"$command"
    expect 2 "${words[@]}"
    has stderr "$1"
    has stderr "$2"
    has kept.ssa precious
  done
}

test_empty_cut_and_mistaken_files() {
  expect 0 opt tint.frag -o whole.spv
  touch empty.{ssa,spv,spvasm,frag}
  head -c 130 clamp.ssa >cut.ssa
  head -c 202 whole.spv >ragged.spv
  head -c 200 whole.spv >cut.spv
  head -c 90 tint.frag >cut.frag
  cp whole.spv module.ssa
  cp clamp.ssa text.spv
  cp clamp.ssa text.png
  mkdir folder.spv
  every_reader_refuses empty.ssa ':1:1: expected the version line'
  every_reader_refuses empty.spv 'is empty'
  every_reader_refuses empty.spvasm 'invalid SPIR-V'
  every_reader_refuses empty.frag 'entry point|is empty'
  every_reader_refuses cut.ssa ':[0-9]+:[0-9]+: '
  every_reader_refuses ragged.spv 'cut short'
  every_reader_refuses cut.spv 'invalid SPIR-V'
  every_reader_refuses cut.frag ':[0-9]+:'
  every_reader_refuses module.ssa 'is SPIR-V'
  every_reader_refuses text.spv 'not SPIR-V'
  every_reader_refuses folder.spv 'directory'
  every_reader_refuses missing.ssa 'No such file'
  expect 2 check clamp.ssa text.png
  has stderr 'text.png: unknown kind of file'
}

test_invalid_spirv() {
  expect 0 opt clamp.ssa -o valid.spvasm
  sed 's/OpFAdd %float/OpFAdd %void/;s/OpFMul %float/OpFMul %void/;s/OpLoad %float/OpLoad %void/' valid.spvasm >invalid.spvasm
  every_reader_refuses invalid.spvasm 'invalid SPIR-V: .'
  sed 's/OpLoad/OpLode/' valid.spvasm >misspelt.spvasm
  every_reader_refuses misspelt.spvasm ':[0-9]+:[0-9]+: .*OpLode'
}

test_mismatched_interfaces() {
  printf 'lockstep 1\nshader fragment\ninput @x: i32\noutput @y: i32\nfn main() {\n%%x = load @x\nstore @y, %%x\n}\n' >integers.ssa
  expect 2 check clamp.ssa integers.ssa
  has stderr 'clamp.ssa against integers.ssa: .*f32.*i32'
  sed -i /^shader/d integers.ssa
  expect 2 check clamp.ssa integers.ssa
  has stderr 'different stages'
}

test_a_missing_compiler() {
  expect 2 audit . --compiler 'no-such-compiler {in} {out}'
  has stderr "cannot run 'no-such-compiler'"
  expect 2 fuzz --compiler 'no-such-compiler {in} {out}'
  has stderr 'no-such-compiler.*not found'
}

test_outputs_that_cannot_be_written() {
  local option
  for option in --junit --html --save-inputs --dump-smt; do
    expect 2 check clamp.ssa unclamped.ssa --assume x=-1..0.50001 $option clamp.ssa/below
    has stderr 'clamp.ssa/below: cannot '
  done
  expect 2 fuzz --engine random --out clamp.ssa/below
  has stderr 'clamp.ssa/below: cannot '
  expect 2 gen -o /dev/full
  has stderr 'No space left'
}

# A limit on the size of files stands in for a full disk: the write fails part of the way through.
test_a_write_that_fails_leaves_the_old_file() {
  mkdir out && echo precious | tee out/report.html >out/shader.spvasm
  file_blocks=1 expect 2 check clamp.ssa folded.ssa --html out/report.html
  has stderr 'out/report.html: cannot write'
  { echo 'lockstep 1' && seq -f 'output @o%.0f: f32' 30 && echo 'fn main() {}'; } >wide.ssa
  file_blocks=1 expect 2 opt wide.ssa -o out/shader.spvasm
  must test "$(cat out/*)" = $'precious\nprecious'
  must test "$(find out -type f | wc -l)" = 2
}

test_what_is_beyond_a_limit_is_refused() {
  truncate -s 2G huge.ssa huge.spv
  every_reader_refuses huge.ssa 'limit of 32 MiB'
  every_reader_refuses huge.spv 'limit of 32 MiB'
  expect 2 check clamp.ssa /dev/zero
  has stderr 'limit of 32 MiB'
  { printf 'lockstep 1\nfn main() {\n' && repeat 250001 barrier && echo '}'; } >long.ssa
  { printf 'lockstep 1\nfn main() {\n' && repeat 100000 'loop {' && repeat 100001 '}'; } >deep.ssa
  { printf 'lockstep 1\nlocal @x: ' && repeat 100000 '[' && echo f32; } >type.ssa
  { echo 'lockstep 1' && repeat 16000000 '(' | tr -d '\n'; } >signs.ssa
  { echo 'lockstep 1' && seq -f 'fn f%.0f() {}' 20000; } >functions.ssa
  { echo 'lockstep 1' && seq -f 'local @v%.0f: f32' 300000; } >variables.ssa
  { printf '#version 450\nlayout(location = 0) out float o;\nvoid main() { o = ' && repeat 100000 '1.0 +' && echo 'o; }'; } >sum.frag
  { printf '#version 450\nlayout(location = 0) out float o;\nvoid main() { o = o' && repeat 100000 '+ o' && echo '; }'; } >chain.frag
  { printf '#version 450\nvoid main() ' && repeat 100000 '{' && repeat 100000 '}'; } >blocks.frag
  for file in long.ssa:'250000 instructions' deep.ssa:'deeper than 256' type.ssa:'deeper than 256' signs.ssa:'words and signs' \
    functions.ssa:'10000 functions' variables.ssa:'250000 declarations' sum.frag:limit chain.frag:limit blocks.frag:'deeper than'; do
    expect 2 opt "${file%%:*}"
    has stderr "${file%%:*}:.*${file#*:}"
  done
  expect 2 prove "$(repeat 5000 'ineg(' | tr -d '\n')a"
  has stderr 'deep|terms'
}

test_what_is_at_a_limit_is_checked() {
  { printf 'lockstep 1\ninput @x: i32\noutput @y: i32\nfn main() {\n%%v0 = load @x\n' &&
    seq 249000 | awk '{ print "%v" $1 " = imul %v" $1 - 1 ", %v" int($1 / 2) }' &&
    printf 'store @y, %%v249000\n}\n'; } >long.ssa
  expect 0 opt long.ssa -p dce,cse -o same.ssa
  expect 0 check long.ssa same.ssa --timeout 10m
  { printf 'lockstep 1\ninput @x: bool\noutput @y: i32\nfn main() {\n%%x = load @x\n' && repeat 255 'if %x {' &&
    echo 'store @y, 1' && repeat 256 '}'; } >deep.ssa
  expect 0 opt deep.ssa --verify --timeout 10m
  expect 0 run deep.ssa
}

# The output without its times, and with rules quoted in one case.
comparable() { sed -E 's/[0-9.]+ m?s\b//;s/0X[0-9A-F]+/\L&/' stdout; }

# Makes a locale that has nothing but a decimal comma, and puts it in force for the programs that are started.
use_decimal_comma() {
  printf '<code_set_name> UTF-8\nCHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n' >charmap
  printf 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n' >comma.source
  localedef -c -f ./charmap -i ./comma.source ./comma 2>/dev/null
  locale=(LOCPATH="$PWD" LC_NUMERIC=comma)
  must test "$(env "${locale[@]}" printf %.1f 1)" = 1,0
}

# same_result_however_saved FILE ARGUMENT...: the arguments name FILE.
same_result_however_saved() {
  local file=$1 form
  expect 0 "${@:2}"
  comparable >clean.out
  mv "$file" clean
  for form in "sed s/\$/\\r/" 'iconv -f UTF-8 -t UTF-16' 'iconv -f UTF-8 -t UTF-16BE' 'sed 1s/^/\xef\xbb\xbf/' 'tr \n \r' 'head -c -1' \
    'sed s/\x20\x20/\t/g' 'sed -E s/0x([0-9a-f]+)/0X\U\1/g'; do
    read -ra words <<<"$form"
    "${words[@]}" <clean >"$file"
    expect 0 "${@:2}"
    comparable | cmp -s clean.out || complain "another result after: $form"
  done
}

test_text_as_people_save_it() {
  mkdir 'größe 日本' && cp {,un}clamp*.ssa 'größe 日本' && cd 'größe 日本' || return
  printf 'lockstep 1\n// café 日本\ninput @x: f32\noutput @y: f32\nfn main() {\n  %%x = load @x\n  %%a = fadd %%x, 0x3fc0000a\n  %%b = fmul %%a, 0.25\n  store @y, %%b\n}\n' >é.ssa
  expect 0 opt é.ssa -o é.spvasm
  printf '#version 450\n// café 日本\nlayout(location = 0) out float o;\nvoid main() {\n  o = 1.5 + float(0xff);\n}\n' >é.frag
  printf 'lockstep-inputs 1\n# café 日本\nseed  0xff\nx = 1.5\nx @ 1 = 0x3e80000a\n' >é.inputs
  printf 'lockstep-rules 1\n// café 日本\n  iand(a@8, 0xff) => a\nfmax(fsat(a@16), -0.5) => fsat(a)\n' >é.rules
  printf 'lockstep known-findings 1\n# café 日本\nfailed  *  clamp.ssa\n' >é.known
  printf '; café 日本\n; passes: dce\n; seed:  0xff\nlockstep 1\nfn main() {}\n' >case.ssa
  expect 0 run clamp.ssa --inputs é.inputs
  mv stdout with_points
  use_decimal_comma
  expect 0 run clamp.ssa --inputs é.inputs
  must cmp stdout with_points
  expect 0 check clamp.ssa unclamped.ssa --assume x=-1..0.5 --timeout 30.5
  same_result_however_saved é.ssa opt é.ssa
  same_result_however_saved é.spvasm opt é.spvasm
  same_result_however_saved é.frag opt é.frag
  same_result_however_saved é.inputs run clamp.ssa --inputs é.inputs
  same_result_however_saved é.rules prove é.rules
  same_result_however_saved é.known audit clamp.ssa --compiler 'false {in} {out}' --known é.known --no-cache
  same_result_however_saved case.ssa fuzz --replay case.ssa
}

run_tests tests/cli/data/*
