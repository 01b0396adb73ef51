#include "fuzz/compiler/crash_place.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "support/files.h"
#include "support/interrupts.h"
#include "support/program.h"
#include "support/strings.h"

namespace lockstep {
namespace {

constexpr std::string_view kMark = "\nplace: ";
constexpr size_t kStackWords = 4096;
constexpr size_t kMaxFrames = 6;
constexpr double kSymbolizerSeconds = 20;

struct Code {
  uint64_t begin;
  uint64_t end;
  uint64_t base;  // Where its file starts.
  std::string file;
};

bool is_system_library(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return std::ranges::any_of(std::array{"libc.", "libm.", "libstdc++", "libc++", "libgcc", "libpthread", "ld-linux"},
                             [&](const char* start) { return name.starts_with(start); });
}

// Code that was made at run time has no file.
std::vector<Code> code_of(pid_t thread) {
  std::vector<Code> found;
  Code last{};
  const std::string maps = read_file(cat("/proc/", thread, "/maps")).value_or("");
  for (const std::string_view line : split(trim(maps), '\n')) {
    const std::string range(line.substr(0, line.find(' ')));
    const std::string file(line.substr(std::min(line.find('/'), line.size())));
    const uint64_t begin = std::strtoull(range.c_str(), nullptr, 16);
    last = {begin, std::strtoull(&range[range.find('-') + 1], nullptr, 16), file == last.file ? last.base : begin,
            file};
    if (line.size() > range.size() + 3 && line[range.size() + 3] == 'x' && !is_system_library(file))
      found.push_back(last);
  }
  return found;
}

// Lines of "OFFSET FILE", from the innermost. There may be no frame pointers, so the words on the stack that point into
// code are taken for return addresses.
std::string locate(pid_t thread) {
  user_regs_struct registers{};
  if (ptrace(PTRACE_GETREGS, thread, nullptr, &registers) != 0) return "";
  std::vector<uint64_t> addresses(1 + kStackWords);
  addresses[0] = registers.rip;
  const int memory = open(cat("/proc/", thread, "/mem").c_str(), O_RDONLY | O_CLOEXEC);
  std::ignore = pread(memory, &addresses[1], kStackWords * sizeof(uint64_t), static_cast<off_t>(registers.rsp));
  const std::vector<Code> code = code_of(thread);
  // Back into the call, since the next instruction may be another function's.
  for (uint64_t& address : std::span(addresses).subspan(1)) --address;
  std::string frames;
  for (const uint64_t address : addresses) {
    const auto found =
        std::ranges::find_if(code, [&](const Code& at) { return address >= at.begin && address < at.end; });
    if (found == code.end()) continue;
    Elf64_Ehdr header{};
    std::ignore = pread(memory, &header, sizeof header, static_cast<off_t>(found->base));
    append(frames, hex(address - (header.e_type == ET_EXEC ? 0 : found->base)), ' ', found->file, '\n');
  }
  return frames;
}

int trace(const std::function<void()>& body) {
  const pid_t first = fork();
  if (first == 0) {
    if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0 && raise(SIGSTOP) == 0) body();
    _exit(0);
  }
  constexpr int kOptions =
      PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
  int status = 0;
  for (pid_t thread = 0; (thread = waitpid(-1, &status, __WALL)) > 0;) {
    if (!WIFSTOPPED(status) && thread == first) break;
    if (!WIFSTOPPED(status)) continue;
    const int signal = status >> 16 != 0 ? 0 : WSTOPSIG(status);
    if (std::ranges::contains(std::array{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP}, signal)) {
      std::fputs(cat(kMark, locate(thread)).c_str(), stdout);
      break;
    }
    if (signal == SIGSTOP) ptrace(PTRACE_SETOPTIONS, thread, nullptr, kOptions);
    ptrace(PTRACE_CONT, thread, nullptr, signal == SIGSTOP ? 0 : signal);
  }
  return 0;
}

// The first function that the symbol names and that is not the standard library's, which may be in its arguments.
std::string own_function(std::string_view demangled) {
  const std::string whole = replace_all(std::string(demangled), "(anonymous namespace)::", "");
  const std::string_view symbol = whole;
  for (size_t open = symbol.find('('); open != std::string_view::npos; open = symbol.find('(', open + 1)) {
    const size_t start = symbol.find_last_of(" <>,(*&", open - (open > 0 ? 1 : 0)) + 1;
    const std::string_view name = symbol.substr(start, open - std::min(start, open));
    if (!name.empty() && !name.starts_with("std::") && !name.contains("operator") && !name.starts_with("::_") &&
        !name.ends_with(':'))
      return std::string(name);
  }
  return symbol.contains('(') || symbol.starts_with("??") ? "" : std::string(symbol);
}

}  // namespace

std::string crash_place(const std::function<void()>& body, double timeout_seconds) {
  const std::string output = Child([&] { return trace(body); }).finish(timeout_seconds, was_interrupted).output;
  const size_t mark = output.rfind(kMark);
  if (mark == std::string::npos) return "";
  const std::vector<std::string_view> frames = split(std::string_view(output).substr(mark + kMark.size()), '\n');
  std::string first;
  for (const std::string_view frame : std::span(frames).first(std::min(frames.size(), kMaxFrames))) {
    if (!frame.contains(' ')) break;
    const std::string offset(frame.substr(0, frame.find(' ')));
    const std::string file(frame.substr(offset.size() + 1));
    if (file.empty()) return "generated code";
    if (first.empty()) first = cat(file.substr(file.rfind('/') + 1), '+', offset);
    const Result<Exit> named = run_program(
        std::array<std::string, 4>{"llvm-symbolizer", "--no-inlines", "--obj=" + file, offset}, kSymbolizerSeconds);
    if (!named || !named->succeeded()) break;
    if (std::string name = own_function(split(named->output, '\n')[0]); !name.empty()) return name;
  }
  return first;
}

}  // namespace lockstep
