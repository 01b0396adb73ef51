// `lockstep gen`: one random shader.

#include "app/cli/command.h"
#include "fuzz/generator/generate.h"
#include "fuzz/programs/glsl/generate.h"
#include "fuzz/settings.h"
#include "ir/io/io.h"
#include "ir/text/text.h"
#include "support/files.h"
#include "support/strings.h"

namespace lockstep::cli {
namespace {

class GenCommand : public Command {
 public:
  void declare(Options& options) override {
    options.integer("--seed", seed_, "The same seed gives the same shader");
    options.text("-p,--pass", "PASS", pass_, "Aim at what this pass rewrites");
    options.flag("--portable", portable_, "Only what a GLSL compute shader can say, for another compiler");
    options.flag("--glsl", glsl_, "A shader in GLSL, as other compilers and drivers mostly get them");
    options.text("-o,--output", "OUT", output_, "Write .ssa, .spv or .spvasm here instead of to stdout");
  }

  Result<int> run() override {
    if (glsl_) return write_glsl();
    const Result<std::vector<const passes::Pass*>> passes = fuzz::select_passes(pass_);
    if (!passes) return std::unexpected(passes.error());
    if (!pass_.empty() && (passes->size() != 1 || portable_))
      return fail("--pass takes one pass, and does not go with --portable");
    const bool portable = portable_ || (pass_.empty() && (output_.ends_with(".spv") || output_.ends_with(".spvasm")));
    const Shader shader =
        fuzz::generate(seed_, {.pass = pass_.empty() ? "" : passes->front()->name, .portable = portable});
    json.set("seed", seed_).set("shader", print_shader(shader));
    if (!output_.empty()) return save_shader(shader, output_).transform([] { return kExitOk; });
    print(print_shader(shader));
    return kExitOk;
  }

 private:
  Result<int> write_glsl() {
    if (!pass_.empty() || portable_) return fail("--glsl does not go with --pass or --portable");
    const fuzz::Program program = fuzz::glsl::generate(seed_, false);
    const std::string text = cat(program.text, "// Stage: ", program.extension(), '\n');
    json.set("seed", seed_).set("shader", program.text).set("stage", program.extension());
    if (output_.empty()) print(text);
    const Result<std::string> bytes = !output_.ends_with(".spv") ? text : module_of(program).transform(spirv::to_bytes);
    return bytes
        .and_then(
            [&](const std::string& all) { return output_.empty() ? Result<>() : write_file_atomically(output_, all); })
        .transform([] { return kExitOk; });
  }

  bool glsl_ = false;
  uint64_t seed_ = 1;
  std::string pass_;
  bool portable_ = false;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> make_gen_command() { return std::make_unique<GenCommand>(); }

}  // namespace lockstep::cli
