#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cli/arguments.hpp"
#include "platform/files.hpp"
#include "report/saved_work.hpp"
#include "view/style.hpp"

namespace gpuscope::app {

/// Where a command's answer goes: standard output, or the file of `-o`. Writes are unbuffered and checked.
/// The file is opened at the first write, so a command that fails earlier leaves it as it was.
class Output {
 public:
  /// Refuses a file that the command also reads, and saved work of any kind but the one that it `replaces`.
  explicit Output(const Arguments& arguments, SavedWork replaces = SavedWork::none);

  void write(std::string_view text);
  /// For a result that took long: if -o cannot be written, it goes to standard error before the error is thrown.
  void write_or_show(std::string_view text);
  bool is_terminal() const { return is_terminal_; }
  const Style& style() const { return style_; }

 private:
  std::string path_;
  bool is_terminal_;
  Style style_;
  std::unique_ptr<platform::OutputFile> file_;
};

/// Whether `--html` or `-o NAME.html` asks for a page.
bool wants_page(const Arguments& arguments);

/// How to draw on a terminal, or in a file, given `--color` and the environment.
Style choose_style(const Arguments& arguments, bool on_terminal);

/// "gpuscope: ..." on standard error. Each line is made plain text.
void notify(std::string_view message);

/// Notifies of each message once, when it begins to hold.
class NoticeLog {
 public:
  /// `messages` are all that hold now.
  void note(std::vector<std::string> messages);

 private:
  std::vector<std::string> known_;
};

}  // namespace gpuscope::app
