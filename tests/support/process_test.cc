#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

#include "support/directories.h"
#include "support/files.h"
#include "support/program.h"
#include "support/shell.h"
#include "support/strings.h"

namespace lockstep {
namespace {

Exit shell(const std::string& command, double seconds = 600, const std::vector<std::string>& environment = {}) {
  return run_program(std::vector<std::string>{"/bin/sh", "-c", command}, seconds, environment).value();
}

bool is_running(const std::string& id) { return kill(std::stoi(id), 0) == 0; }

TEST(Child, GivesItsStatusOutputAndChannel) {
  const auto body = [] { return write(STDERR_FILENO, "said", 4) + write(kChannel, "sent", 4) == 8 ? 7 : 1; };
  Child child(body, {.has_channel = true});
  const Exit exit = child.finish(600);
  EXPECT_TRUE(exit.exited_with(7));
  EXPECT_EQ(exit.output, "said");
  std::string sent(4, ' ');
  EXPECT_EQ(read(child.channel(), sent.data(), 4), 4);
  EXPECT_EQ(sent, "sent");
}

TEST(Child, IsStoppedByTimeOrOnRequest) {
  EXPECT_TRUE(Child(pause).finish(0.01).timed_out());
  EXPECT_EQ(Child(pause).finish(600, [] { return true; }).end, Exit::End::kInterrupted);
}

TEST(Program, TellsASignalFromAStatus) {
  EXPECT_EQ(shell("kill -SEGV $$").signal(), SIGSEGV);
  EXPECT_EQ(shell("kill -TERM $$").signal(), SIGTERM);
  EXPECT_TRUE(shell("exit 139").exited_with(139));
}

TEST(Program, KeepsTheEndOfALongOutput) {
  const Exit exit = shell("seq 1000000; echo why >&2");
  EXPECT_EQ(exit.output.size(), kMaxKeptOutput);
  EXPECT_TRUE(exit.output.ends_with("1000000\nwhy\n"));
}

TEST(Program, LeavesNoProcessEvenOfAnotherSession) {
  const Exit exit = shell("sleep 600 & echo $!; setsid sleep 600 & echo $!");
  ASSERT_TRUE(exit.succeeded());
  const std::vector<std::string_view> ids = split(trim(exit.output), '\n');
  ASSERT_EQ(ids.size(), 2);
  for (const std::string_view id : ids) EXPECT_FALSE(is_running(std::string(id)));
}

TEST(Program, SaysWhyItCannotStart) {
  const TemporaryDirectory scratch = TemporaryDirectory::create().value();
  ASSERT_TRUE(shell(cat("cd ", quote_word(scratch.path()), "; echo '#!/nowhere' >tool; chmod +x tool")).succeeded());
  EXPECT_TRUE(run_program(std::vector{scratch / "tool"}, 600).error().message.contains("No such file"));
  EXPECT_TRUE(run_program(std::vector<std::string>{"no-such-tool"}, 600).error().message.contains("not on PATH"));
}

TEST(Shell, ANameIsNeverReadAsACommand) {
  const std::string name = "a  'b' \"c\" $(exit) `d` * ;\\";
  for (const char* word :
       {"{in}", "'{in}'", "\"{in}\"", "\"$(printf %s {in})\"", "\"$(printf %s '{in}')\"", "''{in}\"\""}) {
    const std::string command = refer_to_variable(cat("printf '<%s>' ", word), "{in}", "NAME");
    EXPECT_EQ(shell(command, 600, {"NAME=" + name}).output, cat('<', name, '>')) << command;
  }
}

TEST(Shell, FindsTheProgramsOfAPipeline) {
  using Names = std::vector<std::string>;
  EXPECT_EQ(programs_of_pipeline("a x 2>&1 | ./b 'c | d' >y"), (Names{"a", "./b"}));
  EXPECT_EQ(programs_of_pipeline("A=1 a | $B | c"), Names{"c"});
  EXPECT_EQ(programs_of_pipeline("cd there && ./a"), Names{});
  EXPECT_EQ(programs_of_pipeline("a || b"), Names{});
}

}  // namespace
}  // namespace lockstep
