#include <gtest/gtest.h>

#include "machines.hpp"
#include "top/model.hpp"
#include "top/process_list.hpp"

namespace gpuscope::app::top {
namespace {

struct TopControls : testing::Test {
  Model model = model_of(made_up_sample(3));
  View view;

  Request type(std::string_view bytes) {
    Request last = Request::none;
    for (const Key& key : KeyDecoder().decode(bytes)) last = handle_key(key, model, view);
    return last;
  }

  std::vector<std::uint32_t> pids() const {
    std::vector<std::uint32_t> listed;
    for (const ProcessRow& row : list_processes(model, view)) listed.push_back(row.process->pid);
    return listed;
  }
};

using Pids = std::vector<std::uint32_t>;

TEST_F(TopControls, UnknownValuesSortLastEitherWay) {
  model.sample.snapshot.gpus[1].processes->front().memory_bytes = Reason::not_supported;
  EXPECT_EQ(pids(), (Pids{1002, 1000, 1001}));
  type("r");
  EXPECT_EQ(pids(), (Pids{1000, 1002, 1001}));
  type("sss");
  EXPECT_EQ(pids(), (Pids{1002, 1001, 1000}));
}

TEST_F(TopControls, TheFilterTakesEveryLetterAndIgnoresCase) {
  EXPECT_EQ(type("/q"), Request::none);
  type("\x7f训\x7fODD\r");
  EXPECT_EQ(pids(), Pids{1001});
  EXPECT_EQ(type("q"), Request::quit);
}

TEST_F(TopControls, ArrowsGoRoundTheGpus) {
  type("\x1b[D");
  EXPECT_EQ(pids(), Pids{1002});
  type("\x1bOC");
  EXPECT_EQ(pids().size(), 3U);
}

TEST_F(TopControls, TotalsCountAProcessOnTwoGpusOnceAndSayWhenPartial) {
  Process& second = model.sample.snapshot.gpus[2].processes->front();
  second.pid = 1000;
  second.memory_bytes = Reason::no_permission;
  const UserTotal even = totals_by_user(list_processes(model, view)).at(1);
  EXPECT_EQ(even.processes, 1U);
  EXPECT_EQ(even.gpus, 2U);
  EXPECT_SHOWS(screen_text(model), "odd 2 GiB · even ≥1 GiB");
}

TEST_F(TopControls, OnlyASelectedLocalProcessCanBeSignalled) {
  EXPECT_EQ(type("k"), Request::none);
  EXPECT_EQ(type("\x1b[Bk"), Request::prepare_signal);
  for (bool* const obstacle : {&view.read_only, &model.sample.snapshot.replay,
                               &model.sample.snapshot.gpus[2].processes->front().foreign_pid}) {
    *obstacle = true;
    EXPECT_EQ(type("k"), Request::none);
    EXPECT_NE(view.message, "");
    *obstacle = false;
  }
  model.add(made_up_sample(2));
  EXPECT_EQ(type("k"), Request::none) << "the selection passed to another process";
}

TEST_F(TopControls, OnlyATypedYesConfirms) {
  view.question.choices = terminal::signal_choices();
  for (const char* answer : {"\r", "n", "k", "\x1b[200~y\x1b[201~", "y"}) {
    view.dialog = Dialog::signal;
    EXPECT_EQ(type(answer) == Request::send_signal, answer == std::string_view("y")) << answer;
    EXPECT_EQ(view.dialog, Dialog::none);
  }
}

TEST_F(TopControls, TheTerminalsBackgroundChoosesTheTheme) {
  type("\x1b]11;rgb:fdfd/f6f6/e3e3\x1b\\");
  EXPECT_EQ(view.theme, Theme::light);
  view.theme = Theme::terminal;
  type("\x1b]11;rgb:1e/1e/2e\a");
  EXPECT_EQ(view.theme, Theme::dark);
  EXPECT_FALSE(view.reversed) << "the answer's letters were taken for keys";
}

TEST(TopKeys, CharactersMayComeInPiecesAndBrokenOnesAreDropped) {
  KeyDecoder decoder;
  EXPECT_TRUE(decoder.decode("\x80\x80\x80\x80\xF0\x9F\x98").empty());
  EXPECT_EQ(decoder.decode("\x80"), (std::vector{Key{Key::Kind::character, U'\U0001F600'}}));
  EXPECT_EQ(decoder.decode("\xE5\xADq"), (std::vector{Key{Key::Kind::character, U'q'}}));
  EXPECT_EQ(decoder.decode("\xE5\x1b[A"), std::vector{Key{Key::Kind::up}});
}

TEST(TopKeys, EscapeWaitsForWhatMayFollow) {
  KeyDecoder decoder;
  EXPECT_TRUE(decoder.decode("\x1b").empty());
  EXPECT_EQ(decoder.decode("[A"), std::vector{Key{Key::Kind::up}});
  EXPECT_TRUE(decoder.decode("\x1b[1;5q\x1b").empty());
  EXPECT_EQ(decoder.settle(), std::vector{Key{Key::Kind::escape}});
}

}  // namespace
}  // namespace gpuscope::app::top
