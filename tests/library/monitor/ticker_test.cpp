#include "platform/ticker.hpp"

#include <gtest/gtest.h>

#include <future>
#include <stdexcept>

#include "platform/in_time.hpp"

namespace gpuscope::platform {
namespace {

constexpr std::chrono::milliseconds at_once{0};
constexpr std::chrono::milliseconds never = std::chrono::hours(1);

TEST(Ticker, RepeatsUntilAStepThrowsAndKeepsTheException) {
  int steps = 0;
  std::promise<void> failed;
  Ticker ticker(
      at_once, [&] { return ++steps < 3 ? std::chrono::milliseconds(1) : throw std::range_error("third"); },
      [&] { failed.set_value(); });
  failed.get_future().wait();
  ticker.stop();
  EXPECT_THROW(ticker.check(), std::range_error);
  EXPECT_EQ(steps, 3);
}

TEST(Ticker, StopsWithinAWaitButNotBeforeAnImmediateStep) {
  int steps = 0;
  const auto step = [&] {
    ++steps;
    return never;
  };
  Ticker(never, step).stop();
  EXPECT_EQ(steps, 0);
  Ticker(at_once, step).stop();
  EXPECT_EQ(steps, 1);
}

TEST(Ticker, CanBeLeftInAStepThatHangs) {
  std::promise<void> release;
  const auto ended = std::make_shared<std::promise<void>>();
  Ticker(at_once, [ended, released = release.get_future().share()] {
    released.wait();
    ended->set_value();
    return at_once;
  }).leave();
  std::future<void> end = ended->get_future();
  EXPECT_EQ(end.wait_for(at_once), std::future_status::timeout);
  release.set_value();
  end.wait();
}

TEST(InTime, GivesTheResultTheExceptionOrNothing) {
  EXPECT_EQ(in_time(never, [] { return 7; }), 7);
  EXPECT_THROW(in_time(never, []() -> int { throw std::range_error("no"); }), std::range_error);
  std::promise<int> late;
  EXPECT_EQ(in_time(at_once, [answer = late.get_future().share()] { return answer.get(); }), std::nullopt);
  late.set_value(7);
}

}  // namespace
}  // namespace gpuscope::platform
