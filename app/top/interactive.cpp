#include <algorithm>

#include "cli/monitoring.hpp"
#include "hosts/watching.hpp"
#include "support/format.hpp"
#include "terminal/console.hpp"
#include "terminal/full_screen.hpp"
#include "top/model.hpp"
#include "top/modes.hpp"
#include "top/painter.hpp"
#include "top/panels.hpp"
#include "top/process_list.hpp"
#include "top/sample_thread.hpp"
#include "view/values.hpp"

namespace gpuscope::app::top {
namespace {

using Clock = std::chrono::steady_clock;

/// Long enough for most starts, so that a machine without a GPU gets its answer without a flash of the screen.
constexpr std::chrono::milliseconds start_patience{300};
constexpr std::chrono::milliseconds escape_patience{50};
constexpr std::chrono::seconds lateness_allowed{1};
constexpr std::size_t most_notices_kept = 20;

class Session {
 public:
  Session(Settings settings, Output& output)
      : settings_(std::move(settings)),
        output_(output),
        view_(settings_.view),
        painter_(settings_.unicode),
        hosts_(settings_.hosts ? std::optional(open_hosts(*settings_.hosts)) : std::nullopt),
        sample_thread_(settings_.options, settings_.interval, hosts_ ? &*hosts_ : nullptr) {}
  /// Repeats the notices on the ordinary screen, since the full screen showed each only for a moment.
  ~Session() {
    sample_thread_.on_news(nullptr);
    screen_.reset();
    for (const std::string& notice : notices_) notify(notice);
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  void run() {
    sample_thread_.wait_for_first_sample(start_patience);
    absorb(sample_thread_.take());
    screen_.emplace();
    sample_thread_.on_news([this] { screen_->wake(); });
    if (settings_.asks_for_background) output_.write(background_question);
    do {
      absorb(sample_thread_.take());
      draw();
    } while (samples_ < settings_.count.value_or(UINT64_MAX) && respond());
  }

 private:
  void absorb(SampleThread::News news) {
    for (std::string& notice : news.notices) {
      view_.message = notice;
      if (notices_.size() < most_notices_kept) notices_.push_back(std::move(notice));
    }
    for (Sample& sample : news.samples) {
      if (!model_.started && !hosts_) {
        check_selection(sample.snapshot.problems);
        if (sample.snapshot.gpus.empty()) require_usable_gpu(sample.snapshot);
        if (!sample.snapshot.replay) view_.message.clear();
      }
      samples_ += sample.between_points ? 0 : 1;
      model_.add(std::move(sample));
      expect_next_sample();
    }
  }

  void expect_next_sample() {
    late_at_ = Clock::now() + settings_.interval.value_or(default_interval) + lateness_allowed;
  }

  void draw() {
    constexpr int largest = 1000;
    const auto [columns, rows] =
        terminal::terminal_size(terminal::Stream::output).value_or(terminal::TerminalSize{80, 24});
    Grid frame = draw_screen(model_, view_, std::min(columns, largest), std::min(rows, largest));
    output_.write(painter_.paint(std::move(frame), view_.theme));
  }

  /// Sleeps until something happens, and acts on it. False to quit.
  bool respond() {
    const bool may_be_late =
        model_.started && !hosts_ && !model_.overdue && !view_.paused && !model_.sample.snapshot.replay;
    std::optional<Clock::time_point> deadline = may_be_late ? std::optional(late_at_) : std::nullopt;
    if (keys_.undecided()) deadline = escape_at_;
    const terminal::FullScreen::Events events = screen_->wait(deadline);
    if (events.ended) return false;
    if (events.spoiled) painter_.forget();
    const Clock::time_point now = Clock::now();
    if (!events.input.empty()) escape_at_ = now + escape_patience;
    for (const Key& key : now < escape_at_ ? keys_.decode(events.input) : keys_.settle()) {
      if (!carry_out(handle_key(key, model_, view_))) return false;
    }
    sample_thread_.steer(view_.paused, !view_.focus.empty());
    if (may_be_late) {
      model_.overdue = now >= late_at_;
    } else {
      expect_next_sample();
    }
    return true;
  }

  bool carry_out(Request request) {
    try {
      if (request == Request::redraw) painter_.forget();
      if (request == Request::prepare_signal) prepare_signal();
      if (request == Request::send_signal) send_signal();
    } catch (const std::runtime_error& error) {
      view_.message = format_text("Process {} was not signalled: {}.", view_.selected->pid, error.what());
    }
    if (view_.dialog != Dialog::signal) target_.reset();
    return request != Request::quit;
  }

  void prepare_signal() {
    const std::vector<ProcessRow> rows = list_processes(model_, view_);
    const Process& process = *rows.at(selected_row(rows, view_).value()).process;
    target_.emplace(process.pid, model_.sample.began_at);
    view_.question = {
        format_text("{} of {}: {}", process.pid, process.user.value_or("an unknown user"), command_text(process)),
        terminal::signal_choices()};
    view_.dialog = Dialog::signal;
  }

  void send_signal() {
    const terminal::SignalChoice& choice = view_.question.choices.at(view_.question.chosen);
    target_.value().send(choice);
    view_.message = format_text("Sent {} to process {}.", choice.name, view_.selected->pid);
  }

  Settings settings_;
  Output& output_;
  Model model_;
  View view_;
  Painter painter_;
  KeyDecoder keys_;
  std::optional<Hosts> hosts_;
  SampleThread sample_thread_;
  std::optional<terminal::FullScreen> screen_;
  std::optional<terminal::SignalTarget> target_;
  std::vector<std::string> notices_;
  std::uint64_t samples_ = 0;
  Clock::time_point late_at_;
  Clock::time_point escape_at_;
};

}  // namespace

int run_interactive(Settings settings, Output& output) {
  Session(std::move(settings), output).run();
  return exit_done;
}

}  // namespace gpuscope::app::top
