#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace gpuscope::terminal {

/// Takes the terminal over: raw keys, the alternate screen and no cursor. It is given back at the end of the scope,
/// while the program is suspended, and when a signal or a crash ends the program. Only one may exist at a time.
class FullScreen {
 public:
  struct Events {
    std::string input;     ///< UTF-8, with special keys as escape sequences.
    bool spoiled = false;  ///< Resized, or resumed after a suspension: draw everything again.
    bool ended = false;    ///< Asked to stop, or the terminal is gone.
  };

  /// Whether standard output is a terminal that takes escapes, and there is a keyboard to read.
  static bool available();

  FullScreen();
  ~FullScreen();
  FullScreen(const FullScreen&) = delete;
  FullScreen& operator=(const FullScreen&) = delete;

  /// Sleeps until something happens, wake() is called, or the deadline comes.
  Events wait(std::optional<std::chrono::steady_clock::time_point> deadline);
  /// May be called from any thread.
  void wake();

 private:
  // The alternate screen, the cursor, wrapping at the margin and bracketed paste.
  static constexpr std::string_view taking_over = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h";
  static constexpr std::string_view giving_back = "\x1b[0m\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";

  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace gpuscope::terminal
