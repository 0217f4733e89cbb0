#include "snapshot/reader.hpp"

#include <utility>

#include "snapshot/csv/log.hpp"
#include "snapshot/snapshot_json.hpp"
#include "support/file_kinds.hpp"
#include "support/format.hpp"
#include "support/json.hpp"
#include "support/strings.hpp"

namespace gpuscope::recording {

namespace {

constexpr std::string_view what_is_read =
    "A recording has one JSON document on each line, as 'gpuscope record' writes it. The CSV of 'gpuscope --csv' and "
    "of 'nvidia-smi --query-gpu=timestamp,... --format=csv' is read too.";

}  // namespace

bool starts_like_profile(LineReader& lines) {
  std::string_view start = lines.peek(std::size_t{64} << 10U);
  // A recording may have anything appended to it.
  start = start.substr(0, std::min(start.find("}\n{"), start.find("}\r\n{")));
  // With its keys sorted, a profile's kind comes late.
  return after_key(start, R"("kind")").value_or("").starts_with("\"profile") ||
         after_key(start, R"("dropped_records")");
}

bool starts_like_log(LineReader& lines) {
  const std::string_view text = lines.beginning();
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  if (line.find(',') == std::string_view::npos || line.find('{') != std::string_view::npos) return false;
  csv::Log log;
  log.add(line, 1, csv::LineEnd::whole);
  return log.has_header() || !log.diagnosis().empty();
}

Reader::Reader(LineReader lines, Warn warn)
    : lines_(std::move(lines)), warn_(std::move(warn)), log_(std::make_unique<csv::Log>()) {}
Reader::~Reader() = default;
Reader::Reader(Reader&& other) noexcept = default;
Reader& Reader::operator=(Reader&& other) noexcept = default;

std::optional<Snapshot> Reader::next() {
  if (!found_sample_ && !binary_kind(lines_.beginning()).empty()) refuse_other_kind();
  std::optional<Snapshot> snapshot;
  try {
    snapshot = next_sample();
  } catch (const std::invalid_argument&) {
    if (!found_sample_) refuse_other_kind();
    throw;
  }
  if (!snapshot && !found_sample_) refuse_file();
  found_sample_ = true;
  give_warnings();
  return snapshot;
}

std::vector<std::string> Reader::notes() const {
  std::vector<std::string> notes = log_->notes();
  if (lines_.cut_short()) notes.emplace_back("A gzip file is cut short, and was read as far as it goes");
  return notes;
}

std::optional<Snapshot> Reader::next_sample() {
  for (;;) {
    if (std::optional<Snapshot> logged = log_->take(); logged || at_end_) return logged;
    const std::optional<std::string_view> line = next_document();
    if (!line) {
      at_end_ = true;
      read_log_line(std::nullopt);
      if (lines_.cut_short()) warnings_.push_back(lines_.name() + ": its gzip data is cut short");
      continue;
    }
    // A crash of the machine can leave NULs where the last lines should be.
    const std::string_view text = trim(*line);
    if (text.empty()) continue;
    // A row can start with [N/A].
    if (text.front() == '{' || (text.front() == '[' && (found_document_ || text.find('{') != std::string_view::npos))) {
      if (std::optional<Snapshot> snapshot = read_document(text)) return snapshot;
    } else if (found_document_) {
      skip_line("not a sample", lines_.line_number());
    } else {
      read_log_line(line);
      if (!found_sample_) warn_if_waiting_in_vain();
    }
  }
}

std::optional<Snapshot> Reader::read_document(std::string_view text) {
  try {
    Snapshot snapshot = parse_snapshot(text);
    found_document_ = true;
    return snapshot;
  } catch (const RefusedDocument& error) {
    throw std::invalid_argument(format_text("{}, line {}: {}", lines_.name(), lines_.line_number(), error.what()));
  } catch (const std::invalid_argument& error) {
    skip_line(error.what(), lines_.line_number());
    // A trace has millions of such lines.
    constexpr std::uint64_t enough_to_tell = 10'000;
    if (!found_sample_ && skipped_lines_ % enough_to_tell == 0) refuse_other_kind();
    return std::nullopt;
  }
}

void Reader::read_log_line(std::optional<std::string_view> line) {
  try {
    if (line) {
      const csv::LineEnd open_end = lines_.cut_short() ? csv::LineEnd::cut : csv::LineEnd::missing;
      log_->add(*line, lines_.line_number(), lines_.line_is_open() ? open_end : csv::LineEnd::whole);
    } else {
      log_->finish();
    }
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(format_text("{}, line {}: {}", lines_.name(), lines_.line_number(), error.what()));
  }
  for (const csv::Fault& fault : log_->take_faults()) {
    if (fault.skipped) {
      skip_line(fault.cause, fault.line);
    } else {
      warn_of_line(fault.cause, fault.line);
    }
  }
}

// The refusal comes at the end, since a header may yet follow, but a pipe from `nvidia-smi -l` has no end.
void Reader::warn_if_waiting_in_vain() {
  constexpr std::chrono::seconds patience(2);
  if (!warn_ || !silent_since_ || log_->diagnosis().empty()) return;
  if (std::chrono::steady_clock::now() - *silent_since_ < patience) return;
  silent_since_.reset();
  warn_(format_text("{} has no sample so far: it {}", lines_.name(), log_->diagnosis()));
}

void Reader::refuse_other_kind() {
  std::string_view kind = binary_kind(lines_.beginning());
  if (kind.empty()) kind = text_kind(lines_.beginning());
  if (kind.empty()) return;
  throw std::invalid_argument(format_text("{} holds no sample: it is {}\n{}", lines_.name(), kind, what_is_read));
}

void Reader::refuse_file() {
  refuse_other_kind();
  const std::string advice = lines_.encoding_advice();
  if (!log_->diagnosis().empty() && advice.empty())
    throw std::invalid_argument(format_text("{} holds no sample: it {}", lines_.name(), log_->diagnosis()));
  if (warnings_.empty()) {
    throw EmptyFile(format_text("{} holds no sample: it {}. {}{}", lines_.name(),
                                log_->has_header() ? "has a header and no rows" : "is empty", what_is_read, advice));
  }
  throw std::invalid_argument(
      format_text("{} holds no sample. {}\n{}{}", lines_.name(), what_is_read, warnings_.front(), advice));
}

std::optional<std::string_view> Reader::next_document() {
  indented_.clear();
  while (const std::optional<std::string_view> line = lines_.next()) {
    if (!indented_.empty()) {
      if (*line == "}") return indented_ += '}';
      if (line->starts_with(' ') || line->starts_with('\t')) {
        indented_ += *line;
        if (indented_.size() <= LineReader::longest_line) continue;
        throw std::invalid_argument(format_text("{}, line {}: a document is longer than the limit of 16 MiB",
                                                lines_.name(), lines_.line_number()));
      }
      skip_line("cut short", lines_.line_number() - 1);
    }
    if (*line != "{") return line;
    indented_ = "{";
  }
  if (!indented_.empty()) skip_line("cut short", lines_.line_number());
  return std::nullopt;
}

void Reader::skip_line(std::string_view cause, std::uint64_t line_number) {
  ++skipped_lines_;
  warn_of_line("skipped: " + std::string(cause), line_number);
}

void Reader::warn_of_line(std::string_view fault, std::uint64_t line_number) {
  constexpr std::uint64_t most_warnings = 100;
  if (++faults_ > most_warnings) return;
  warnings_.push_back(format_text("{}, line {}: {}{}", lines_.name(), line_number, fault,
                                  faults_ == most_warnings ? "; any more are skipped without a warning" : ""));
  if (found_sample_) give_warnings();
}

void Reader::give_warnings() {
  for (const std::string& warning : warnings_) {
    if (warn_) warn_(warning);
  }
  warnings_.clear();
}

}  // namespace gpuscope::recording
