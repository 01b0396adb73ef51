#include "fuzz/campaign/engine.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <unordered_set>

#include "fuzz/campaign/subject.h"
#include "fuzz/generator/propose.h"
#include "fuzz/targets/worker.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/program.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

constexpr int kMaxInputBytes = 1 << 16;
// Of a compiler on one input, while its flags are halved.
constexpr double kMostRuns = 8;

// After this long on one input, a worker counts as hung.
int input_seconds(const Settings& settings) {
  return 40 + static_cast<int>(std::min(kMostRuns * settings.outside_seconds(), 1e6));
}

std::string slot_directory(const std::string& directory, size_t slot) { return cat(directory, kWork, slot, '/'); }

std::vector<std::string> libfuzzer_command(const Programs& programs, const Settings& settings) {
  return {programs.libfuzzer,   cat("-max_len=", kMaxInputBytes), cat("-timeout=", input_seconds(settings)),
          "-rss_limit_mb=3072", "-report_slow_units=1000",        cat("-artifact_prefix=", settings.directory, kInbox)};
}

int run_afl(const Programs& programs, const Settings& settings, const std::string& own, uint64_t seed) {
  if (!make_directories(own + "seeds") || !write_file_atomically(own + "seeds/empty", "\n")) return 2;
  std::vector<std::string> environment = to_environment(settings);
  environment.push_back("AFL_CUSTOM_MUTATOR_LIBRARY=" + programs.afl_mutator);
  for (const char* flag : {"CUSTOM_MUTATOR_ONLY", "DISABLE_TRIM", "NO_UI", "NO_AFFINITY", "SKIP_CPUFREQ", "FAST_CAL",
                           "IMPORT_FIRST", "SYNC_TIME", "I_DONT_CARE_ABOUT_MISSING_CRASHES", "NO_CRASH_README"}) {
    environment.push_back(cat("AFL_", flag, "=1"));
  }
  environment.push_back(cat("AFL_HANG_TMOUT=", input_seconds(settings) * 1000));
  environment.emplace_back("AFL_FORKSRV_INIT_TMOUT=60000");
  environment.emplace_back("ASAN_OPTIONS=abort_on_error=1:symbolize=0:detect_leaks=0:allocator_may_return_null=1");
  return execute({"afl-fuzz", "-M", "main", "-F", cat(settings.directory, kCorpus), "-i", own + "seeds", "-o", own,
                  "-t", "8000", "-G", cat(kMaxInputBytes), "-s", cat(seed), "--", programs.afl},
                 environment);
}

// The input that is running stays in a file, which collect() takes for a crash if the process has ended.
int run_random(const Settings& settings, const std::string& own, uint64_t seed) {
  Result<Worker> worker = Worker::start(settings);
  const int current = open((own + "current").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (!worker || current < 0) return 2;
  const std::string corpus = cat(settings.directory, kCorpus);
  std::vector<std::string> seeds = list_directory(corpus);
  // Of someone else's, it keeps what is new. So each of those that are there runs once as it is, between the others.
  const bool keeps = is_outside(settings.mode);
  size_t unseen = keeps ? seeds.size() : 0;
  Random random(seed);
  // What is new tends to be large, and a compiler's time goes with the size.
  const auto pick = [&] {
    std::string first = read_file(corpus + random.pick(seeds)).value_or("");
    std::string second = keeps ? read_file(corpus + random.pick(seeds)).value_or("") : first;
    return first.size() <= second.size() ? first : second;
  };
  for (std::string input; true;) {
    const bool replays = unseen != 0 && random.chance(50);
    if (replays) {
      std::swap(seeds[random.below(unseen)], seeds[unseen - 1]);
      input = read_file(corpus + seeds[--unseen]).value_or("");
    } else {
      if (!seeds.empty() && random.chance(keeps ? 80 : 20)) input = pick();
      input = propose(settings, random.chance(70) ? input : "", random);
    }
    if (pwrite(current, input.data(), input.size(), 0) < 0 || ftruncate(current, std::ssize(input)) != 0) return 2;
    alarm(input_seconds(settings));
    if (worker->test(input) && !replays && write_file_atomically(corpus + name_in_corpus(input), input))
      seeds.push_back(name_in_corpus(input));
  }
}

// Copies under a name that depends on the contents alone, so that nothing is there twice.
Result<> adopt(const std::string& file, const std::string& prefix) {
  const Result<std::string> bytes = read_file(file);
  if (!bytes || bytes->empty()) return {};
  const std::string path = prefix + name_in_corpus(*bytes);
  return access(path.c_str(), F_OK) == 0 ? Result<>() : write_file_atomically(path, *bytes);
}

}  // namespace

std::string name_in_corpus(std::string_view input) { return hex(hash_text(input), 16).substr(2); }

Programs Programs::find(Mode mode) {
  const char* given = std::getenv("LOCKSTEP_ENGINES");
  std::error_code ignored;
  const std::string directory =
      given != nullptr ? std::filesystem::absolute(given, ignored)
                       : std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path() / "engines";
  Programs programs;
  for (const std::string& name : list_directory(directory)) {
    const bool suits = name.starts_with("whole_") != (runs_passes(mode) || is_outside(mode));
    if (suits && name.ends_with("_libfuzzer")) programs.libfuzzer = cat(directory, '/', name);
    if (suits && name.ends_with("_afl")) programs.afl = cat(directory, '/', name);
    if (name.ends_with("mutator.so")) programs.afl_mutator = cat(directory, '/', name);
  }
  return programs;
}

bool Programs::has(Engine engine) const {
  return engine == Engine::kAfl ? !afl.empty() && !afl_mutator.empty()
                                : engine == Engine::kRandom || !libfuzzer.empty();
}

int run_engine(Engine engine, const Programs& programs, const Settings& settings, size_t slot, uint64_t seed) {
  const std::string own = slot_directory(settings.directory, slot);
  if (!make_directories(own)) return 2;
  // What a worker that is killed leaves of its scratch files goes with its directory.
  setenv("TMPDIR", own.c_str(), 1);
  seed = 1 + (seed % INT32_MAX);
  if (engine == Engine::kAfl) return run_afl(programs, settings, own, seed);
  if (engine == Engine::kRandom) return run_random(settings, own, seed);
  std::vector<std::string> command = libfuzzer_command(programs, settings);
  command.insert(command.end(), {cat("-seed=", seed), "-len_control=0", "-mutate_depth=2", "-entropic=0", "-shrink=1",
                                 "-verbosity=0", "-print_funcs=0", cat(settings.directory, kCorpus)});
  return execute(command, to_environment(settings));
}

Result<> collect(const std::string& directory, size_t slot, bool has_ended) {
  const std::string own = slot_directory(directory, slot);
  Result<> done;
  for (const char* kind : {"crashes/", "hangs/", "queue/"}) {
    const std::string folder = cat(own, "main/", kind);
    const bool is_queue = folder.ends_with("queue/");
    for (const std::string& name : list_directory(folder)) {
      if (!done || !name.starts_with("id:") || name.contains(",sync:") || name.contains(",orig:")) continue;
      done = adopt(folder + name, is_queue ? cat(directory, kCorpus) : cat(directory, kInbox, "crash-"));
      if (done && !is_queue) remove_tree(folder + name);
    }
  }
  if (done && has_ended) done = adopt(own + "current", cat(directory, kInbox, "last-"));
  if (done && has_ended) remove_tree(own);
  return done;
}

Result<> minimize_corpus(const Programs& programs, const Settings& settings, const std::function<bool()>& cancelled) {
  const std::string corpus = cat(settings.directory, kCorpus);
  const std::string kept = cat(settings.directory, kWork, "kept/");
  remove_tree(kept);
  if (Result<> made = make_directories(kept); !made) return made;
  std::vector<std::string> command = libfuzzer_command(programs, settings);
  command.insert(command.end(), {"-merge=1", cat("-merge_control_file=", kept, "../merge"), kept, corpus});
  remove_tree(kept + "../merge");
  Settings with_all = settings;
  with_all.passes = select_passes("").value();
  Child merge([&] { return execute(command, to_environment(with_all)); });
  while (!merge.wait(0.1)) {
    if (cancelled()) return {};
  }
  if (const Exit exit = merge.finish(0); !exit.succeeded())
    return fail("minimising the corpus failed:\n" + exit.output);
  std::unordered_set<uint64_t> wanted;
  for (const std::string& name : list_directory(kept)) wanted.insert(hash_text(read_file(kept + name).value_or("")));
  if (wanted.empty()) return {};
  for (const std::string& name : list_directory(corpus)) {
    const Result<std::string> bytes = read_file(corpus + name);
    if (bytes && wanted.erase(hash_text(*bytes)) == 0 && belongs_to(settings.mode, *bytes)) remove_tree(corpus + name);
  }
  remove_tree(kept);
  return {};
}

}  // namespace lockstep::fuzz
