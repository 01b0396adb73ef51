// Control flow and calls. A phi becomes a temporary that each predecessor writes, and a call a copy of its function,
// in which the derefs that it was given are known.

#include <algorithm>

#include "ir/nir/import/context.h"
#include "ir/nir/import/first_trip.h"
#include "ir/transform/demote.h"
#include "support/limits.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

using Form = Statement::Form;

// Those that a known intrinsic may have. What is not read where that is translated does not bear on its result: a
// range or an alignment is a promise, and `base` of an input only the driver's number for it.
constexpr std::string_view kKnownKeys =
    " access align_mul align_offset atomic_op base binding bit_size call_idx cluster_size column committed component"
    " desc_set desc_type dest_type divergent dst_access dualsrc exact execution_scope explicit_strict fetch_inactive"
    " format fp-fast-math gs_streams high_16bits image_array image_dim interp_mode invariant legacy_fabs legacy_fneg"
    " legacy_fsat location mediump mem_modes mem_semantics memory_scope no-contract no-reassoc no-transform"
    " no_sysval_output no_validate no_varying num_array_elems num_components offset0 offset1 offset_shift param_idx"
    " preserve:inf preserve:nan preserve:sz range range_base ray_query_value reduction_op resource_type slots"
    " src_access src_type st64 stream_id swizzle_mask wrmask xfb xfb2 ";

void translate_intrinsic(Context& c) {
  const bool is_known = translate_deref_access(c) || translate_descriptor(c) || translate_offset_access(c) ||
                        translate_varying(c) || translate_system_value(c) || translate_subgroup(c) ||
                        translate_image(c) || translate_pipeline(c);
  if (!is_known && !translate_export_amd(c) && !translate_matrix(c) && !translate_opaque(c))
    c.refuse(cat("NIR's intrinsic ", c.at->name));
  for (const auto& [key, value] : is_known ? c.at->keys : Keys()) {
    if (!kKnownKeys.contains(cat(' ', key, ' '))) c.refuse(cat("'", key, "' on ", c.at->name));
  }
  if (c.at->bits != 0 && !c.frame->values.contains(c.at->result)) c.reject(cat(c.at->name, " has no result"));
}

class FunctionTranslator {
 public:
  // `end` is the block that a return leaves; null in the entry point.
  FunctionTranslator(Context& c, Context::Frame& frame, Instr* end, size_t& instances, int depth)
      : c_(c), frame_(frame), end_(end), instances_(instances), depth_(depth) {}

  void run() {
    Context::Frame* const caller = std::exchange(c_.frame, &frame_);
    find_phis(frame_.function->body);
    if (end_ == nullptr) initialise(c_, c_.print.variables);
    initialise(c_, frame_.function->variables);
    if (translate(frame_.function->body)) leave(end_);
    c_.frame = caller;
  }

 private:
  struct Feed {
    const Statement* phi;
    const Source* source;
  };
  struct Loop {
    Instr* whole = nullptr;
    Instr* body = nullptr;  // The block before its continue construct, if it has one.
  };

  void find_phis(const std::vector<Statement>& list) {
    for (const Statement& each : list) {
      if (each.form == Form::kPhi && each.sources.size() != 1) {
        for (const Source& source : each.sources) feeds_[source.role].push_back({&each, &source});
      }
      find_phis(each.first);
      find_phis(each.second);
    }
  }

  // A value has no type, so they are all integers until retype() has seen their uses.
  Place temporary(const Statement& phi, int component) {
    const Type type = Context::type_of(phi.bits, Kind::kInt);
    Variable*& variable = temporaries_[{phi.result, component}];
    if (variable == nullptr) {
      variable = add_temporary(c_.shader, type);
      variable->name = phi.components == 1 ? cat(phi.result) : cat(phi.result, '_', component);
    }
    return {variable, {}, type};
  }

  void end_block() {
    const auto found = feeds_.find(std::exchange(block_, ""));
    for (const auto& [phi, source] : found != feeds_.end() ? std::span(found->second) : std::span<Feed>()) {
      const Value value = c_.value(*source);
      if (std::cmp_not_equal(value.size(), phi->components))
        c_.reject(cat('%', source->value, " does not fit its phi"));
      for (int i = 0; i < phi->components; ++i) c_.store(temporary(*phi, i), value[i]);
    }
  }

  void leave(Instr* construct) { construct != nullptr ? c_.b.break_to(construct) : c_.b.emit({.op = Op::kReturn}); }

  // Says whether control reaches the list's end. What it cannot reach is left out.
  bool translate(std::span<const Statement> list) {
    for (const Statement& each : list) {
      c_.at = &each;
      c_.b.location = {each.line, 1};
      if (c_.b.function().id_bound() > kMaxInstructions * 4) c_.refuse("a shader that is too large");
      if (each.form == Form::kJump) {
        jump(each.name);
        return false;
      }
      if (each.form != Form::kIf && each.form != Form::kLoop) {
        translate(each);
      } else if (!goes_on_after(each.form == Form::kIf ? branch(each) : loop(each))) {
        return false;
      }
    }
    end_block();
    return true;
  }

  bool goes_on_after(const Instr* construct) {
    const bool is_left = std::ranges::contains(construct->jumps(), Op::kBreak, &Instr::op);
    if (!is_left) c_.b.emit({.op = Op::kUnreachable});
    return is_left;
  }

  void translate(const Statement& statement) {
    switch (statement.form) {
      case Form::kLabel:
        end_block();
        block_ = statement.name;
        return;
      case Form::kConstant:
        return c_.define_each([&](int i) { return c_.b.integer(c_.result_type(), statement.constants[i]); });
      case Form::kUndefined:
        return c_.define_each([&](int) { return c_.b.function().undef(c_.result_type()); });
      case Form::kPhi:
        if (statement.sources.size() != 1)
          return c_.define_each([&](int i) { return c_.load(temporary(statement, i)); });
        frame_.values[statement.result] = Definition(c_.definition(0));
        return;
      case Form::kAlu:
        return translate_alu(c_);
      case Form::kDeref:
        return translate_deref(c_);
      case Form::kIntrinsic:
        return translate_intrinsic(c_);
      case Form::kTexture:
        return translate_texture(c_);
      default:
        return call(statement);
    }
  }

  void jump(std::string_view name) {
    end_block();
    if (name == "return" || name == "halt") return leave(name == "return" ? end_ : nullptr);
    if (loop_.whole == nullptr) c_.reject(cat("a ", name, " outside a loop"));
    if (name == "break") return leave(loop_.whole);
    loop_.body != nullptr ? c_.b.break_to(loop_.body) : c_.b.continue_to(loop_.whole);
  }

  // Writes the lists into the region, and leaves the cursor after the construct.
  void fill(Instr* construct, size_t region, std::span<const Statement> list, std::span<const Statement> head = {}) {
    const Builder after = c_.b;
    c_.b.move_to(*construct->regions()[region]);
    if (translate(head) && translate(list)) leave(construct);
    c_.b = after;
  }

  Instr* branch(const Statement& statement) {
    const Operand condition = c_.as_bool(c_.scalar(0));
    end_block();
    Instr* construct = c_.b.make_if(condition);
    fill(construct, 0, statement.first);
    fill(construct, 1, statement.second);
    return construct;
  }

  // Without its flag, `loop { H; if (again) L else F; R }` is `H; F; loop { H; R; H; L }; H`. H gives the same values
  // each time until a continue writes the temporaries of its phis, and after that those of the next trip.
  Instr* loop(const Statement& statement) {
    const std::optional<FirstTrip> trip =
        c_.reading.peels_first_trips ? find_first_trip(*frame_.function, statement, block_) : std::nullopt;
    const FirstTrip parts = trip.value_or(FirstTrip{.later = statement.second, .rest = statement.first});
    if (!translate(parts.head) || !translate(parts.first)) c_.refuse("a loop whose first trip never ends");
    const Loop outer = std::exchange(loop_, {c_.b.make_loop()});
    const Builder after = c_.b;
    c_.b.move_to(*loop_.whole->regions()[0]);
    if (parts.later.empty()) {
      if (translate(parts.rest)) c_.b.continue_to(loop_.whole);
    } else {
      fill(loop_.body = c_.b.make_block(), 0, parts.rest, parts.head);
      if (goes_on_after(std::exchange(loop_.body, nullptr)) && translate(parts.head) && translate(parts.later))
        c_.b.continue_to(loop_.whole);
    }
    c_.b = after;
    translate(parts.head);
    return std::exchange(loop_, outer).whole;
  }

  void call(const Statement& statement) {
    Context::Frame callee{.instance = ++instances_};
    for (const Implementation& each : c_.print.functions) {
      if (statement.name == each.name || statement.name.starts_with(each.name + ' ')) callee.function = &each;
    }
    if (callee.function == nullptr) c_.refuse(cat("a call of '", statement.name, "', which has no body"));
    if (depth_ > kMaxNesting / 4) c_.refuse("calls that recurse, or nest too deeply");
    for (const Source& source : statement.sources) callee.parameters.push_back(c_.definition(source));
    Instr* end = c_.b.make_block();
    const Builder after = c_.b;
    c_.b.move_to(*end->regions()[0]);
    FunctionTranslator(c_, callee, end, instances_, depth_ + 1).run();
    c_.b = after;
  }

  Context& c_;
  Context::Frame& frame_;
  Instr* end_;
  size_t& instances_;
  int depth_;
  std::map<std::string, std::vector<Feed>> feeds_;  // By the block that they leave.
  std::map<std::pair<uint32_t, int>, Variable*> temporaries_;
  std::string block_;
  Loop loop_;
};

// 24.3 does not mark it. A front end declares it before the functions that it comes to call.
const Implementation& find_entry(const Print& print) {
  const auto rank = [&](const Implementation& function) {
    const auto calls_it = [&](const Implementation& other) {
      return find_statement(other.body, [&](const Statement& each) {
               return each.form == Form::kCall && each.name == function.name;
             }) != nullptr;
    };
    return std::tuple(function.is_entry, std::ranges::none_of(print.functions, calls_it), function.name == "main",
                      !function.name.contains('('));
  };
  return *std::ranges::max_element(print.functions, {}, rank);
}

}  // namespace

void translate_entry(Context& c) {
  // Shared variables are told apart by their order, which is then that of their declarations.
  for (const Declaration& each : c.print.variables) {
    if (each.mode == "shared") variable_of(c, *root_of(c, each), {});
  }
  Context::Frame frame{&find_entry(c.print)};
  size_t instances = 0;
  Instr* const placeholder = c.shader.entry().body().first();
  FunctionTranslator(c, frame, nullptr, instances, 0).run();
  if (placeholder != nullptr) c.shader.entry().erase(placeholder);
}

}  // namespace lockstep::nir
