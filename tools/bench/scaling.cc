// Time and memory at 1,000, 10,000 and 100,000 instructions.
//
// A small shader stays in the processor's caches from one repetition to the next and a large one cannot, so the caches
// are filled with something else before each. The fastest repetition counts.
#include <benchmark/benchmark.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <functional>
#include <limits>

#include "fuzz/settings.h"
#include "ir/spirv/import.h"
#include "ir/text/text.h"
#include "smt/check.h"
#include "support/clock.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/strings.h"
#include "tools/bench/bench.h"
#include "tools/bench/heap.h"
#include "tools/bench/shapes.h"

namespace lockstep::bench {
namespace {

constexpr std::array<size_t, 3> kSizes = {1000, 10000, 100000};
constexpr int kRepetitions = 5;
constexpr double kTooLongToRepeat = 3;

// Prepares one repetition, and returns the part that is measured. That says whether it did its job.
using Work = std::function<bool()>;
using Setup = std::function<Work(const Shape&)>;

struct Cost {
  double seconds;
  double bytes;
};

class Fastest : public benchmark::BenchmarkReporter {
 public:
  double seconds = std::numeric_limits<double>::infinity();

  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Iteration) seconds = std::min(seconds, run.real_accumulated_time);
    }
  }
};

Result<Cost> measure(const Setup& setup, const Shape& shape, std::vector<char>& filler) {
  const Work counted = setup(shape);
  bool did_its_job = false;
  const double start = monotonic_seconds();
  const size_t bytes = peak_heap_bytes([&] { did_its_job = counted(); });
  if (!did_its_job) return fail(cat("it failed on the shape ", shape.name));
  if (const double once = monotonic_seconds() - start; once > kTooLongToRepeat)
    return Cost{once, static_cast<double>(bytes)};
  const auto repeat = [&](benchmark::State& state) {
    const Work work = setup(shape);
    for (size_t i = 0; i < filler.size(); i += 64) ++filler[i];
    benchmark::ClobberMemory();
    while (state.KeepRunning()) work();
  };
  benchmark::ClearRegisteredBenchmarks();
  benchmark::RegisterBenchmark("work", repeat)->Iterations(1)->Repetitions(kRepetitions);
  Fastest fastest;
  benchmark::RunSpecifiedBenchmarks(&fastest, "all");
  return Cost{fastest.seconds, static_cast<double>(bytes)};
}

std::vector<std::pair<std::string_view, Setup>> tasks(std::span<const passes::Pass* const> chosen) {
  std::vector<std::pair<std::string_view, Setup>> all = {
      {"parse", [](const Shape& shape) { return [&] { return parse_shader(shape.text).has_value(); }; }},
      {"spirv-val",
       [](const Shape& shape) { return [&] { return spirv::validate_module(shape.module, "").has_value(); }; }},
      {"import",
       [](const Shape& shape) {
         return [&] { return spirv::import_module(shape.module, {.is_validated = true}).has_value(); };
       }},
      {"check", [](const Shape& shape) {
         return [&] {
           const Result<smt::CheckResult> result = smt::check(shape.shader, shape.edited, {.timeout_seconds = 60});
           return result && result->verdict == smt::Verdict::kProved;
         };
       }}};
  for (const passes::Pass* pass : chosen) {
    all.emplace_back(pass->name, [pass](const Shape& shape) {
      return [pass, copy = std::make_shared<Shader>(shape.shader.clone()), target = parse_target("xe2").value()] {
        return run_pass(*copy, *pass, target);
      };
    });
  }
  return all;
}

// For a profiler.
Result<> keep(const std::vector<std::vector<Shape>>& shapes, const std::string& directory) {
  if (directory.empty()) return {};
  Result<> done = make_directories(directory);
  for (size_t size = 0; size < kSizes.size(); ++size) {
    for (const Shape& shape : shapes[size]) {
      const std::string stem = cat(directory, '/', shape.name, '-', kSizes[size]);
      if (done) done = write_file_atomically(stem + ".before.ssa", shape.text);
      if (done) done = write_file_atomically(stem + ".after.ssa", print_shader(shape.edited));
    }
  }
  return done;
}

}  // namespace

Result<report::Table> scaling(const Request& request) {
  const auto chosen = fuzz::select_passes(request.passes);
  if (!chosen) return std::unexpected(chosen.error());
  std::vector<std::vector<Shape>> shapes;
  for (const size_t size : kSizes) shapes.push_back(make_shapes(size));
  if (const Result<> kept = keep(shapes, request.keep); !kept) return std::unexpected(kept.error());
  std::vector<char> filler(size_t{64} << 20);
  report::Table table = {{"", "shape", "1,000", "10,000", "100,000", "time grows", "memory", "memory grows"}};
  for (const auto& [name, setup] : tasks(*chosen)) {
    for (size_t index = 0; index < shapes[0].size(); ++index) {
      std::vector<std::string> row = {std::string(name), std::string(shapes[0][index].name)};
      std::vector<Cost> costs;
      for (const std::vector<Shape>& of_size : shapes) {
        const Result<Cost> cost = measure(setup, of_size[index], filler);
        if (!cost) return fail(cat(name, ": ", cost.error().message));
        costs.push_back(*cost);
        row.push_back(duration(cost->seconds));
      }
      const auto growth = [&](double Cost::* what) {
        return cat(fixed(costs[1].*what / costs[0].*what, 1), ", ", fixed(costs[2].*what / costs[1].*what, 1));
      };
      row.insert(row.end(), {growth(&Cost::seconds), fixed(costs[2].bytes / 1e6, 1) + " MB", growth(&Cost::bytes)});
      if (isatty(STDERR_FILENO) != 0) std::fputs(cat(join(row, "  "), '\n').c_str(), stderr);
      table.push_back(std::move(row));
    }
  }
  return table;
}

}  // namespace lockstep::bench
