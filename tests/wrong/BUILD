load("//tools/bazel:cc.bzl", "lockstep_library", "lockstep_test")
load(":wrong_pass.bzl", "wrong_pass", "wrong_pass_libraries")

package(default_visibility = ["//visibility:public"])

# Makes the backward half of fold_modifiers overlook one kind of use.
OVERLOOK = "if (const auto overlooked = [](const Use& use) { return %s; }; can_clamp && definition.clamp == Clamp::kNone && std::ranges::any_of(definition.uses(), overlooked)) { const auto is_clamp = [](const Use& use) { return clamp_of(*use.user) != Clamp::kNone; }; const auto first = std::ranges::find_if(definition.uses(), is_clamp); if (first != definition.uses().end()) { definition.clamp = clamp_of(*first->user); return true; } } if (!can_clamp ||"

exports_files(["wrong_passes.def"])

wrong_pass(
    name = "opt_fsat_stale_phi",
    base = "opt_fsat",
    edits = {
        "ends_[source.def] | ends_[phi];": "ends_[source.def] | (ends_[phi] & ~(source.def->is_phi() ? kOtherUse : 0));",
    },
)

wrong_pass(
    name = "opt_fsat_one_definition",
    base = "opt_fsat",
    edits = {
        "for (const Operand& source : instr.srcs()) result |=": "if (instr.is_phi() && instr.num_srcs() > 0) return modes(instr.src(0)); for (const Operand& source : instr.srcs()) result |=",
    },
)

wrong_pass(
    name = "opt_fsat_through_neg",
    base = "opt_fsat",
    edits = {
        "!instr.src(0).has_modifier()": "!instr.src(0).abs",
    },
)

wrong_pass(
    name = "opt_fsat_through_abs",
    base = "opt_fsat",
    edits = {
        "!instr.src(0).has_modifier()": "!instr.src(0).neg",
    },
)

wrong_pass(
    name = "opt_fsat_loses_flush",
    base = "opt_fsat",
    edits = {
        "fsat.has(kFlush) ? kFlushing : kKeeping": "fsat.has(kFlush) ? kKeeping : kKeeping",
    },
)

wrong_pass(
    name = "opt_uniform_subgroup_ignores_cluster",
    base = "opt_uniform_subgroup",
    edits = {
        "if (instr.cluster != 0) return false;": "",
    },
)

wrong_pass(
    name = "opt_uniform_subgroup_cluster_is_uniform",
    analysis = "divergence",
    base = "opt_uniform_subgroup",
    edits = {
        "instr.op == Op::kReduce && instr.cluster == 0": "instr.op == Op::kReduce",
    },
)

wrong_pass(
    name = "opt_uniform_subgroup_narrow_mask",
    base = "opt_uniform_subgroup",
    edits = {
        "Instr* counts = b_.bit_count(lanes);": "if (fold_.op != Op::kReduce) lanes = b_.iand(lanes, b_.integer(mask_type_, 0xffffffff)); Instr* counts = b_.bit_count(lanes);",
    },
)

wrong_pass(
    name = "opt_uniform_subgroup_one_component",
    base = "opt_uniform_subgroup",
    edits = {
        "return total;": "return b_.mov(Operand(counts).component(0));",
    },
)

wrong_pass(
    name = "opt_uniform_subgroup_unguarded_scan",
    base = "opt_uniform_subgroup",
    edits = {
        "fold_.op != Op::kExclusiveScan || !fold_.has(kPreserve)": "n != nullptr",
    },
)

wrong_pass(
    name = "opt_uniform_subgroup_folds_exact",
    base = "opt_uniform_subgroup",
    edits = {
        "return !instr.has(kExact);": "return true;",
    },
)

wrong_pass(
    name = "opt_uniform_subgroup_ignores_loop_exit",
    analysis = "divergence",
    base = "opt_uniform_subgroup",
    edits = {
        "if (from <= node(split).position) stagger(loop);": "",
    },
)

wrong_pass(
    name = "opt_uniform_subgroup_ignores_branch",
    analysis = "divergence",
    base = "opt_uniform_subgroup",
    edits = {
        "if (depends_on_jump(*phi)) mark(phi);": "",
    },
)

wrong_pass(
    name = "opt_uniform_subgroup_swizzle_reads_zero",
    analysis = "divergence",
    base = "opt_uniform_subgroup",
    edits = {
        "return instr.has(kFetchInactive);": "return true;",
    },
)

wrong_pass(
    name = "fold_modifiers_branch_swizzle",
    base = "fold_modifiers",
    edits = {
        "user->set_src(i, source.through(origin[source.def]));": "Operand folded = source.through(origin[source.def]); if (user->op == Op::kIf) folded.swizzle[0] = 0; user->set_src(i, folded);",
    },
)

wrong_pass(
    name = "fold_modifiers_invert_store",
    base = "fold_modifiers",
    edits = {
        "|| user.op == Op::kIf;": "|| user.op == Op::kIf || user.op == Op::kStore;",
        "user->set_src(i, source.through(origin[source.def]));": "Operand folded = source.through(origin[source.def]); folded.invert &= user->op != Op::kStore; user->set_src(i, folded);",
    },
)

wrong_pass(
    name = "fold_modifiers_past_write",
    base = "fold_modifiers",
    edits = {
        "#include \"passes/pass.h\"": "#include \"ir/builder.h\"\n#include \"passes/pass.h\"",
        "user->set_src(i, source.through(origin[source.def]));": "Operand folded = source.through(origin[source.def]); const Instr& load = *folded.def; if (load.op == Op::kLoad) folded.def = Builder::before(user).emit(load, load.srcs()); user->set_src(i, folded);",
    },
)

wrong_pass(
    name = "fold_modifiers_ignore_phi",
    base = "fold_modifiers",
    edits = {
        "if (!can_clamp ||": OVERLOOK % "use.user->is_phi()",
    },
)

wrong_pass(
    name = "fold_modifiers_ignore_store",
    base = "fold_modifiers",
    edits = {
        "if (!can_clamp ||": OVERLOOK % "use.user->op == Op::kStore",
    },
)

wrong_pass(
    name = "fold_modifiers_ignore_branch",
    base = "fold_modifiers",
    edits = {
        "if (!can_clamp ||": OVERLOOK % "use.user->type.is_bool()",
    },
)

wrong_pass(
    name = "fold_modifiers_cross_bitcast",
    base = "fold_modifiers",
    edits = {
        "&& user.op != Op::kBitcast;": ";",
        "user->set_src(i, source.through(origin[source.def]));": "Operand folded = source.through(origin[source.def]); if (user->op == Op::kBitcast) folded.abs = folded.neg = false; user->set_src(i, folded);",
    },
)

wrong_pass(
    name = "fold_modifiers_silent_backward",
    base = "fold_modifiers",
    edits = {
        "progress |= fold_clamp_into(*instr);": "fold_clamp_into(*instr);",
    },
)

wrong_pass(
    name = "lower_precision_ignores_highp_ops",
    analysis = "precision",
    base = "lower_precision",
    edits = {
        "instr.info().has(kHighp) || instr.is(OpClass::kLane)": "instr.is(OpClass::kLane)",
    },
)

wrong_pass(
    name = "lower_precision_narrows_bit_count",
    base = "lower_precision",
    edits = {
        "#include \"ir/copier.h\"": "#include \"ir/builder.h\"\n#include \"ir/copier.h\"",
        "return apply(function, all, kept);": "bool more = false; for (Instr* count : all) { if (!count->info().has(kLowResult) || count->src(0).type().bits != 32) continue; count->set_src(0, Builder::before(count).op(Op::kI2imp, {count->src(0)})); more = true; } return apply(function, all, kept) || more;",
    },
)

wrong_pass(
    name = "lower_precision_narrows_coordinate",
    base = "lower_precision",
    edits = {
        "#include \"ir/copier.h\"": "#include \"ir/builder.h\"\n#include \"ir/copier.h\"",
        "return apply(function, all, kept);": "bool more = apply(function, all, kept); for (Instr* tex : all) { if (tex->op != Op::kTexture || !is_relaxed(tex->variable->precision)) continue; for (size_t i = 0; i < tex->num_srcs(); ++i) { if (tex->src(i).type() != kF32 || tex->src(i).def->is_const()) continue; tex->set_src(i, Builder::before(tex).op(Op::kF2fmp, {tex->src(i)})); more = true; } } return more;",
    },
)

wrong_pass(
    name = "lower_precision_drops_builtin",
    base = "lower_precision",
    edits = {
        "return apply(function, all, kept);": "bool more = apply(function, all, kept); for (Instr* call : all) { if (call->op != Op::kCall || call->region() == nullptr || call->callee->has_body() || call->type.is_void()) continue; replace(call, function.constant(call->type, {})); more = true; } return more;",
    },
)

wrong_pass(
    name = "opt_sampler_forgets_mlod",
    base = "opt_sampler",
    edits = {
        "tex.has(kMlodInAi) || !ai_is_free(tex)": "!ai_is_free(tex)",
    },
)

wrong_pass(
    name = "opt_sampler_forgets_layer",
    base = "opt_sampler",
    edits = {
        "|| tex.has(kPackedLayer)) return false;": ") return false;",
    },
)

wrong_pass(
    name = "opt_sampler_unsigned_layer",
    base = "opt_sampler",
    edits = {
        "return b.op(Op::kF2u,": "not_negative = b.bcsel(b.op(Op::kFlt, {ai, b.real(kF32, -0.5)}), b.real(kF32, kLayerMask), not_negative); return b.op(Op::kF2u,",
    },
)

wrong_pass(
    name = "opt_sampler_silent_mlod",
    base = "opt_sampler",
    edits = {
        "progress |= move_mlod(tex);": "move_mlod(tex);",
    },
)

wrong_pass(
    name = "opt_sampler_false_progress",
    base = "opt_sampler",
    edits = {
        "if (product->op != Op::kFmul": "progress = true; if (product->op != Op::kFmul",
    },
)

wrong_pass(
    name = "opt_sampler_overwrites_progress",
    base = "opt_sampler",
    edits = {
        "progress |= use_ld_l(tex);": "if (target_.has_ld_l) progress = use_ld_l(tex);",
    },
)

wrong_pass(
    name = "opt_sampler_mlod_first",
    base = "opt_sampler",
    edits = {
        "progress |= pack_layer(tex);": "progress |= move_mlod(tex); progress |= pack_layer(tex);",
        "|| !ai_is_free(tex)": "",
    },
)

lockstep_library(
    name = "wrong",
    srcs = ["wrong_passes.cc"],
    hdrs = ["wrong_passes.h"],
    textual_hdrs = ["wrong_passes.def"],
    deps = ["//passes"] + wrong_pass_libraries(),
)

lockstep_library(
    name = "linked",
    srcs = ["linked.cc"],
    deps = [
        ":wrong",
        "//passes",
    ],
    alwayslink = True,
)

lockstep_test(
    name = "wrong_test",
    srcs = ["wrong_test.cc"],
    data = ["//tests/passes:files"],
    deps = [
        ":wrong",
        "//app/filetest:file_test",
        "//ir/interp/compare",
        "//ir/text",
        "//ir/validate",
        "//passes",
        "//smt",
    ],
)
