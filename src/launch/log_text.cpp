#include "launch/log_text.hpp"

#include <algorithm>
#include <map>

#include "support/replace_all.hpp"
#include "support/strings.hpp"

namespace gpuscope {
namespace {

constexpr std::size_t not_found = std::string_view::npos;
constexpr std::string_view log_digits = "0123456789";
constexpr std::string_view log_blanks = " \t\n";

bool is_sign(char letter) { return letter == '+' || letter == '-' || letter == '.'; }

bool is_symbol_letter(char letter) {
  return is_word_letter(letter) || letter == '$' || letter == '.' || static_cast<unsigned char>(letter) >= 0x80;
}

std::size_t past(std::string_view text, std::size_t at, std::string_view letters) {
  return std::min(text.find_first_not_of(letters, at), text.size());
}

/// Without colours, and without the no-break spaces of a log that was copied from a web page.
std::string_view undecorated(std::string_view line, std::string& storage) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  constexpr std::string_view escape = "\x1b[";
  if (line.find(escape) == not_found && line.find(no_break_space) == not_found) return line;
  storage.clear();
  for (std::size_t at = line.find(escape); at != not_found; at = line.find(escape)) {
    storage += line.substr(0, at);
    line.remove_prefix(std::min(past(line, at + escape.size(), "0123456789;?") + 1, line.size()));
  }
  storage += line;
  replace_all(storage, no_break_space, " ");
  return storage;
}

/// Where a message of a CUDA tool begins in a line.
std::size_t message_start(std::string_view line) {
  std::size_t start = not_found;
  for (const std::string_view opening : {"ptxas ", "nvlink ", "nvcc ", "Fatbin ", "Resource usage"}) {
    const std::size_t at = line.find(opening);
    if (at >= start) continue;
    // A command line names the tools too.
    const std::string_view kind = line.substr(at + opening.size());
    const bool is_tool = opening.front() == 'p' || opening.front() == 'n';
    if (!is_tool || kind.starts_with("info") || kind.starts_with("warning") || kind.starts_with("error") ||
        kind.starts_with("fatal")) {
      start = at;
    }
  }
  return start;
}

/// How much of a line is like `prefix`, whatever its numbers are. 0 if it does not start so.
std::size_t prefix_length(std::string_view line, std::string_view prefix) {
  std::size_t at = 0;
  if (!trim(prefix).empty()) {
    // Numbers alone could be a wrapped figure's.
    if (prefix.find_first_not_of("0123456789 ") == not_found) return 0;
    at = past(line, 0, " ");
    prefix.remove_prefix(past(prefix, 0, " "));
  }
  while (!prefix.empty()) {
    if (at == line.size()) return trim(prefix).empty() ? at : 0;
    const bool is_number = is_digit(prefix.front());
    if (is_number ? !is_digit(line[at]) : line[at] != prefix.front()) return 0;
    at = is_number ? past(line, at, log_digits) : at + 1;
    prefix.remove_prefix(is_number ? past(prefix, 0, log_digits) : 1);
  }
  return at;
}

/// MSBuild numbers the lines of each project as "12>", and Docker those of each step as "#12 ".
std::optional<std::uint32_t> job_in(std::string_view prefix) {
  for (std::size_t at = prefix.find_first_of(log_digits); at != not_found;) {
    const std::size_t end = past(prefix, at, log_digits);
    if (prefix.substr(end).starts_with('>') || (at > 0 && prefix[at - 1] == '#')) {
      return to_integer<std::uint16_t>(prefix.substr(at, end - at));
    }
    at = prefix.find_first_of(log_digits, end);
  }
  return std::nullopt;
}

class PassageSplitter {
 public:
  PassageSplitter(LineReader& lines, const PassageReader& read) : lines_(lines), read_(read) {}

  void run() {
    bool ends_mid_line = false;
    while (const std::optional<std::string_view> line = lines_.next()) {
      ends_mid_line = lines_.line_is_open();
      // PowerShell quotes the first line of standard error once more.
      if (line->find("CategoryInfo") == not_found) add_line(undecorated(*line, storage_));
    }
    passages_[job_].ends_mid_line = ends_mid_line;
    for (auto& [job, passage] : passages_) read_(job, passage, passage.text.size());
  }

 private:
  // What stands before a tool's message is taken to stand before the lines that follow it, too.
  void add_line(std::string_view line) {
    const std::size_t start = message_start(line);
    std::size_t prefix = prefix_length(line, prefix_);
    if (prefix > start) prefix = 0;
    if (start != not_found) prefix_ = line.substr(0, start);
    // A line without a number goes on from the one before it.
    const std::size_t numbered = start != not_found ? start : prefix > 0 ? prefix : past(line, 0, " 0123456789") + 1;
    job_ = job_in(line.substr(0, numbered)).value_or(job_);

    LogPassage& passage = passages_[job_];
    if (start != not_found) {
      // Parallel jobs may have left the end of another message here.
      if (start > prefix) append(passage, line.substr(prefix, start - prefix));
      read_and_drop(passage, passage.text.size());
      prefix = start;
    }
    append(passage, line.substr(prefix));
    constexpr std::size_t longest_message = std::size_t{64} << 10U;
    if (passage.text.size() > 4 * longest_message) read_and_drop(passage, passage.text.size() - longest_message);
  }

  void append(LogPassage& passage, std::string_view line) const {
    passage.text.append(line) += '\n';
    passage.line_numbers.push_back(lines_.line_number());
  }

  void read_and_drop(LogPassage& passage, std::size_t until) {
    const std::string_view done = std::string_view(passage.text).substr(0, read_(job_, passage, until));
    passage.line_numbers.erase(passage.line_numbers.begin(),
                               passage.line_numbers.begin() + std::count(done.begin(), done.end(), '\n'));
    passage.text.erase(0, done.size());
  }

  LineReader& lines_;
  const PassageReader& read_;
  std::map<std::uint32_t, LogPassage> passages_;
  std::uint32_t job_ = 0;
  std::string prefix_;
  std::string storage_;
};

}  // namespace

bool LogCursor::take(std::string_view phrase) {
  std::size_t at = at_;
  for (const char letter : phrase) {
    if (letter == ' ') {
      at = past(text_, at, log_blanks);
      continue;
    }
    while (at < text_.size() && text_[at] == '\n') ++at;
    if (at == text_.size() || text_[at] != letter) return false;
    ++at;
  }
  at_ = at;
  return true;
}

std::string LogCursor::take_figure(std::string_view digits) {
  std::string figure;
  for (std::size_t at = past(text_, at_, log_blanks); at < text_.size(); at = past(text_, at + 1, "\n")) {
    constexpr std::size_t longest_figure = 64;
    if (figure.size() == longest_figure || (digits.find(text_[at]) == not_found && !is_sign(text_[at]))) break;
    figure += text_[at];
    at_ = at + 1;
  }
  return figure;
}

std::optional<std::string> LogCursor::take_quoted() {
  const std::size_t end = text_.find('\'', at_);
  if (end == not_found) return std::nullopt;
  std::string quoted(text_.substr(at_, end - at_));
  std::erase(quoted, '\n');
  at_ = end + 1;
  return quoted;
}

std::string LogCursor::take_symbol(const std::function<bool(const std::string&, LogCursor)>& is_whole) {
  std::string symbol;
  std::size_t first_length = 0;
  for (std::size_t at = past(text_, at_, log_blanks); at < text_.size() && is_symbol_letter(text_[at]);
       at = past(text_, at, "\n")) {
    while (at < text_.size() && is_symbol_letter(text_[at])) symbol += text_[at++];
    const bool whole = is_whole(symbol, {text_, at});
    if (whole || first_length == 0) {
      first_length = symbol.size();
      at_ = at;
    }
    if (whole) break;
  }
  symbol.resize(first_length);
  return symbol;
}

std::string LogCursor::figure_before(std::size_t limit) const {
  std::size_t at = at_;
  while (at > limit && log_blanks.find(text_[at - 1]) != not_found) --at;
  std::string figure;
  for (; at > limit && (is_digit(text_[at - 1]) || is_sign(text_[at - 1]) || text_[at - 1] == '\n'); --at) {
    if (text_[at - 1] != '\n') figure += text_[at - 1];
  }
  std::reverse(figure.begin(), figure.end());
  return figure;
}

std::string_view LogCursor::line() const {
  const std::size_t start = at_ == 0 ? 0 : text_.rfind('\n', at_ - 1) + 1;
  return text_.substr(start, text_.find('\n', at_) - start);
}

std::uint64_t LogPassage::line_number_at(std::size_t position) const {
  const std::string_view before = std::string_view(text).substr(0, position);
  return line_numbers.at(static_cast<std::size_t>(std::count(before.begin(), before.end(), '\n')));
}

void read_passages(LineReader& lines, const PassageReader& read) { PassageSplitter(lines, read).run(); }

}  // namespace gpuscope
