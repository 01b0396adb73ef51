#!/usr/bin/env bash
# `prove --nir` on rule files of our own, in a stand-in for Mesa's checkout.
# shellcheck disable=SC2119
set -u
lockstep=$PWD/app/cli/lockstep
corpus=$PWD/corpus/mesa
# shellcheck source=tests/cli/harness.sh
source tests/cli/harness.sh

nir=src/compiler/nir
file=$nir/rules.py

# rules <RULES: a rule file whose first rule is on line 5, beside the two modules that such a file imports.
rules() {
  mkdir -p $nir
  cat >$nir/nir_algebraic.py <<'END'
import enum
import mako.template
class AlgebraicPass:
    def __init__(self, *arguments, **more):
        raise RuntimeError("the generator must not run")
class TransformCondExpr:
    def __init__(self, text):
        self.text = text
TestStatus = enum.Enum("TestStatus", "XFAIL")
END
  cat >$nir/nir_opcodes.py <<'END'
from types import SimpleNamespace
opcodes = {}
for names, size, result, sizes, sources in [
    ("iadd imul iand udiv new_opcode", 0, "int", [0, 0], "int int"),
    ("ineg", 0, "int", [0], "int"),
    ("ishl ushr", 0, "int", [0, 0], "int uint32"),
    ("fadd fmul fmax fdiv", 0, "float", [0, 0], "float float"),
    ("fneg fabs frcp", 0, "float", [0], "float"),
    ("ffma", 0, "float", [0, 0, 0], "float float float"),
    ("flt", 0, "bool1", [0, 0], "float float"),
    ("bcsel", 0, "uint", [0, 0, 0], "bool1 uint uint"),
    ("find_lsb", 0, "int32", [0], "int"),
    ("fdot2", 1, "float", [2, 2], "float float"),
    ("vec2", 2, "uint", [1, 1], "uint uint"),
    ("unpack_64_2x32", 2, "uint32", [1], "uint64"),
    ("unpack_64_2x32_split_y", 0, "uint32", [0], "uint64"),
]:
    for name in names.split():
        opcodes[name] = SimpleNamespace(output_size=size, output_type=result, input_sizes=sizes,
                                        input_types=sources.split(), const_expr="")
END
  {
    printf '%s\n' 'import argparse, nir_algebraic' 'a, b, c = "abc"' 'when = nir_algebraic.TransformCondExpr' 'own = ['
    cat
    printf '%s\n' ']' 'parser = argparse.ArgumentParser()' 'parser.add_argument("--out", required=True)'
    printf '%s\n' 'open(parser.parse_args().out, "w").write(nir_algebraic.AlgebraicPass("own_pass", own).render())'
  } >$file
}

# verdicts VERDICT...: of all rules in order, a refutation by the values that it is wrong for.
verdicts() {
  local seen
  seen=$(python3 -c 'import json; print(*(r.get("wrong_for", r["verdict"]) for r in json.load(open("stdout"))["rules"]))')
  [[ $seen == "$*" ]] || complain "the verdicts are: $seen"
}

prove() { expect "$1" prove --nir $file --timeout 60 "${@:2}"; }

test_each_rule_has_its_text_line_and_verdict() {
  rules <<'END'
    (('iadd', a, 0), a),
    (('fadd', a, 0.0), a),
    (('ishl', a, -32), a, 'options->lower_nothing'),
    *[((op, (op, a)), a) for op in ('ineg', 'fneg')],
END
  prove 1 --json
  verdicts proved special ordinary proved proved
  has stderr "running $file with python3"
  has stdout "\"rule\": \"\(\('ishl', 'a', -32\), 'a', 'options->lower_nothing'\)\""
  must [ "$(grep -oE '"line": [0-9]+' stdout | xargs)" = 'line: 5 line: 6 line: 7 line: 8 line: 8' ]
  has stdout '"pass": "own_pass"'
  prove 1 --html page.html --junit cases.xml
  has stdout '^Wrong for ordinary values \(1\):$'
  has stdout "^$file:7: \(\('ishl'"
  has stdout 'refuted: a = 1 \(at i64\): the left side is .* and the right side 1'
  has stdout '^3 proved, 2 refuted \(1 for ordinary values\)$'
  has cases.xml 'failures="2"'
  has page.html 'rules.py:7'
  must [ "$(cd $nir && echo *)" = 'nir_algebraic.py nir_opcodes.py rules.py' ]
  prove 0 --only 5 --only fneg
  has stdout '^2 proved$'
  prove 2 --only 99
  has stderr 'no rule is on a line'
}

test_mesas_notation_is_read_as_mesa_reads_it() {
  rules <<'END'
    (('imul', a, '#b(is_pos_power_of_two)'), ('ishl', a, ('find_lsb', b))),
    (('imul', a, '#b(is_odd)'), ('ishl', a, ('find_lsb', b))),
    (('fadd(nsz,is_used_once)', a, 0.0), a),
    (('fadd(nnan)', a, 0.0), a),
    (('~fadd', ('fmul', a, b), c), ('ffma', a, b, c)),
    (('fadd', ('fmul', 'a@32', b), c), ('ffma', a, b, c)),
    (('iadd(only_lower_8_bits_used)', ('iand', a, 0xff), b), ('iadd', a, b)),
    (('iadd(only_lower_16_bits_used)', ('iand', a, 0xff), b), ('iadd', a, b)),
    (('fdot2', ('vec2', a, 1.0), b), ('fadd', ('fmul', a, 'b.x'), 'b.y')),
    (('fdot2', ('vec2', a, 1.0), b), ('fadd', ('fmul', a, 'b.y'), 'b.x')),
    (('unpack_64_2x32.y', a), ('unpack_64_2x32_split_y', a)),
    (('unpack_64_2x32.x', a), ('unpack_64_2x32_split_y', a)),
    (('flt', 'a(is_not_negative)', 0.0), False),
    (('flt', -1.0, 'a(is_not_negative)'), True),
    (('b2f', ('flt', a, b)), ('bcsel', ('flt', a, b), 1.0, 0.0), 'true', nir_algebraic.TestStatus.XFAIL),
    (('b2f', ('flt', a, b)), ('bcsel', ('flt', a, b), 1, 0.0)),
END
  prove 1 --json
  verdicts proved ordinary proved special proved ordinary proved ordinary proved ordinary proved ordinary \
    proved special proved ordinary
}

test_a_condition_without_a_model_never_refutes() {
  rules <<'END'
    (('iadd', a, 'b(is_something_new)'), a),
    (('iadd(is_something_new)', a, 1), a),
    (('iadd', a, '#b'), a, when('b == 0')),
    (('fmax', a, 1e-40), 0.0, 'nir_is_denorm_flush_to_zero(info->float_controls_execution_mode, 32)'),
    (('iadd', 'a(is_something_new)', 0), a),
    (('iadd', a, 'b(is_not_const)'), a, 'options->x || !nir_is_denorm_preserve(mode, 32)'),
END
  prove 1 --json
  verdicts unknown unknown unknown unknown proved ordinary
  has stdout 'does not model is_something_new; without that it fails for'
}

test_a_condition_counts_only_where_the_matcher_tests_it() {
  rules <<<"(('fmax', a, ('fabs', ('fmax', 'a(is_a_number_gt_zero)', 0.0))), a),"
  prove 0
  echo 'if (variables_seen & bit) return true; test(var->cond_index);' >$nir/nir_search.c
  prove 1
}

test_ranges_follow_the_checkouts_helpers() {
  rules <<<"(('flt', -1.0, 'a(is_zero_to_one)'), True),"
  prove 0
  echo 'RELATION_AND_NUM(zero_to_one, classes)' >$nir/nir_search_helpers.h
  prove 1 --json
  verdicts special
}

test_a_lowering_may_round_otherwise() {
  rules <<'END'
    (('ffma@32', a, b, c), ('fadd', ('fmul', a, b), c), 'options->lower_ffma32'),
    (('ffma@32', a, b, c), ('fadd', ('fmul', a, b), c), '!options->lower_ffma32'),
    (('ffma@32', a, b, c), ('fadd', ('fmul', a, c), b), 'options->lower_ffma32'),
    (('fneg', a), ('fadd', 0.0, ('fmul', a, -1.0)), 'options->lower_fneg'),
END
  prove 1 --json
  verdicts proved ordinary ordinary special
  has stdout 'a lowering may round otherwise'
}

test_a_rule_that_cannot_be_read_is_listed() {
  rules <<'END'
    (('new_opcode', a, b), a),
    (('no_opcode', a), a),
    (('iadd', a), a),
    (('iadd', a, 0), b),
    (('iadd', 'a@16', 'b@32'), a),
    (('iadd', a, None), a),
    'text',
    (('iadd', a, 0), a),
END
  prove 3 --json
  verdicts unsupported unsupported unsupported unsupported unsupported unsupported unsupported proved
  prove 3
  has stdout "unknown opcode 'new_opcode'"
  has stdout 'iadd takes 2 sources, not 1'
}

test_a_drivers_file_finds_nir_in_the_checkout() {
  rules <<<"(('iadd', a, 0), a),"
  mkdir -p src/driver elsewhere/deep
  mv $file src/driver
  expect 0 prove --nir src/driver/rules.py
  mv src/compiler elsewhere/deep
  expect 2 prove --nir src/driver/rules.py
  has stderr 'nir_algebraic.py and nir_opcodes.py are not beside it'
  PYTHONPATH=elsewhere/deep/compiler/nir expect 0 prove --nir src/driver/rules.py
}

test_python_without_mako_will_do() {
  rules <<<"(('iadd', a, 0), a),"
  printf '#!/bin/sh\nexec python3 -S "$@"\n' >bare
  chmod +x bare
  must [ "$(./bare -c 'import mako' 2>&1 | grep -c ModuleNotFound)" = 1 ]
  prove 0 --python ./bare
}

test_what_keeps_the_file_from_running_is_named() {
  rules <<<"(('iadd', a, 0), a),"
  prove 2 --python no-such-python
  has stderr 'run with Python, and no-such-python cannot be found'
  prove 2 --python true
  has stderr 'true ended without reading its rules'
  expect 2 prove $file
  has stderr 'needs --nir'
  expect 2 prove --nir missing.py
  has stderr 'missing.py'
  rules <<<"(('iadd', a, 0), d),"
  prove 2
  has stderr "rules.py: line 5: NameError: name 'd'"
  rules <<<"(('iadd', a, 0) a),"
  prove 2
  has stderr 'SyntaxError.*line 5'
  rules <<<"__import__('no_such_module'),"
  prove 2
  has stderr 'needs the module no_such_module'
  rules </dev/null
  prove 2
  has stderr 'gives no rule'
}

test_lavapipe_has_the_wrong_rule_for_find_msb() {
  expect 1 prove 'use nir; ifind_msb(f2i32(a)) => ufind_msb(f2i32(fabs(a)))'
  expect 1 run "$corpus/find_msb.comp" --inputs "$corpus/find_msb.inputs" --device
  has stdout 'data.msb +1 +2'
  sed 's/-4.0/-5.0/' "$corpus/find_msb.inputs" >other.inputs
  expect 0 run "$corpus/find_msb.comp" --inputs other.inputs --device
}

run_tests
