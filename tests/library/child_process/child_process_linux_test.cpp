#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "helpers/files.hpp"
#include "platform/child_process.hpp"

namespace gpuscope::platform {
namespace {

using Transfer = ChildProcess::Transfer;
constexpr auto patiently = ChildProcess::no_deadline;

ChildOptions piped_shell(const std::string& script) {
  return {.command = {"sh", "-c", script}, .input = ChildStream::pipe, .output = ChildStream::pipe};
}

bool never() { return false; }

std::string output_of(const ChildOptions& options, std::size_t kept_bytes = 100) {
  ChildProcess child(options);
  child.capture(kept_bytes, never);
  return child.output();
}

int start_status(const std::string& program) {
  try {
    const ChildProcess child({.command = {program}});
    return 0;
  } catch (const StartError& error) {
    return error.status();
  }
}

TEST(ChildProcess, CapturesBothStreamsAndTheStatus) {
  ChildOptions options = piped_shell("echo $GIVEN; echo bad >&2; exit 3");
  options.environment = {{"GIVEN", "first"}, {"GIVEN", "a b"}};
  options.error = ChildStream::pipe;
  ChildProcess child(options);
  EXPECT_EQ(child.capture(100, never).value_or(ExitStatus{}).code, 3);
  EXPECT_EQ(child.output(), "a b\n");
  EXPECT_EQ(child.errors(), "bad\n");
}

TEST(ChildProcess, KeepsTheEndOfAFlood) { EXPECT_EQ(output_of(piped_shell("seq 100000"), 7), "100000\n"); }

TEST(ChildProcess, CaptureCanBeGivenUp) {
  ChildProcess child(piped_shell("echo started; cat"));
  EXPECT_FALSE(child.capture(100, [&] { return child.output() == "started\n"; }));
}

TEST(ChildProcess, CaptureDoesNotWaitForWhatWasLeftRunning) {
  ChildOptions options = piped_shell("sleep 1000 & echo done");
  options.own_group = true;
  EXPECT_EQ(output_of(options), "done\n");
}

TEST(ChildProcess, TellsNotFoundFromNotExecutable) {
  const test::TemporaryFolder folder;
  EXPECT_EQ(start_status("no-such-program"), 127);
  EXPECT_EQ(start_status(folder.path() + "/absent"), 127);
  EXPECT_EQ(start_status(folder.write("plain", "text")), 126);
  EXPECT_EQ(start_status(folder.path()), 126);
}

TEST(ChildProcess, TwoFullPipesDoNotBlockEachOther) {
  const std::string bytes(1U << 20U, 'x');
  ChildProcess child(piped_shell("head -c " + std::to_string(bytes.size())));
  ASSERT_EQ(child.write(bytes, patiently), Transfer::done);
  while (child.read(patiently) != Transfer::closed) continue;
  EXPECT_TRUE(child.output() == bytes);
}

TEST(ChildProcess, WritingToOneThatEndedIsNoSignal) {
  ChildProcess child(piped_shell("exit 0"));
  child.wait(patiently);
  EXPECT_EQ(child.write("late", patiently), Transfer::closed);
}

TEST(ChildProcess, DeadlinesPassAndKillEndsTheGroup) {
  ChildOptions options = piped_shell("sleep 1000 & echo started; wait");
  options.own_group = true;
  ChildProcess child(options);
  ASSERT_EQ(child.read(patiently), Transfer::done);
  EXPECT_EQ(child.read(std::chrono::steady_clock::now()), Transfer::timed_out);
  EXPECT_FALSE(child.wait(std::chrono::steady_clock::now()));
  child.kill();
  EXPECT_EQ(child.wait(patiently).value_or(ExitStatus{}).signal, SIGKILL);
  EXPECT_EQ(child.read(patiently), Transfer::closed);  // sleep held the pipe too
}

TEST(ChildProcess, DiesWithTheThreadThatStartedIt) {
  ChildOptions options = piped_shell("cat");
  options.dies_with_parent = true;
  std::unique_ptr<ChildProcess> child;
  std::thread([&] { child = std::make_unique<ChildProcess>(options); }).join();
  EXPECT_EQ(child->wait(patiently).value_or(ExitStatus{}).signal, SIGKILL);
}

TEST(ChildProcess, KeepsOnlyTheDescriptorsThatItIsGiven) {
  const int descriptor = ::open("/dev/null", O_RDONLY | O_CLOEXEC);
  ChildOptions options = piped_shell("test -e /proc/self/fd/" + std::to_string(descriptor) + " && echo open");
  EXPECT_EQ(output_of(options), "");
  options.kept_handles = {descriptor};
  EXPECT_EQ(output_of(options), "open\n");
  ::close(descriptor);
}

}  // namespace
}  // namespace gpuscope::platform
