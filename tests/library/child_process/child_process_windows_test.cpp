#include <gtest/gtest.h>

#include "platform/child_process.hpp"
#include "platform/files.hpp"

namespace gpuscope::platform {
namespace {

TEST(ChildProcess, CapturesOutputAndTheStatus) {
  ChildProcess child({.command = {"cmd", "/c", "echo %GIVEN%& exit 3"},
                      .environment = {{"GIVEN", "a b"}},
                      .input = ChildStream::discard,
                      .output = ChildStream::pipe});
  EXPECT_EQ(child.capture(100, [] { return false; }).value_or(ExitStatus{}).code, 3);
  EXPECT_EQ(child.output(), "a b\r\n");
}

TEST(ChildProcess, AMissingProgramIsRefused) {
  EXPECT_THROW(ChildProcess({.command = {"no-such-program"}}), StartError);
}

TEST(ChildProcess, AnswersOverPipesUntilItIsKilled) {
  ChildProcess child(
      {.command = {"cmd", "/q"}, .input = ChildStream::pipe, .output = ChildStream::pipe, .own_group = true});
  ASSERT_EQ(child.write("echo answer\r\n", ChildProcess::no_deadline), ChildProcess::Transfer::done);
  while (child.output().find("answer\r\n") == std::string::npos) {
    ASSERT_EQ(child.read(ChildProcess::no_deadline), ChildProcess::Transfer::done);
  }
  EXPECT_FALSE(child.wait(std::chrono::steady_clock::now()));
  child.kill();
  EXPECT_EQ(child.wait(ChildProcess::no_deadline).value_or(ExitStatus{}).code, 137);
}

TEST(ChildProcess, FindsOurOwnProgram) { EXPECT_TRUE(path_exists(own_executable_path())); }

}  // namespace
}  // namespace gpuscope::platform
