#pragma once

#include <memory>

#include "platform/injected_library.hpp"
#include "tune/in_place/program_run.hpp"
#include "tune/in_place/survey.hpp"

namespace gpuscope::tuning {

/// Takes a program from stop to stop, and starts it afresh whenever a run is lost.
class StoppedProgram {
 public:
  /// Where it waits.
  struct Position {
    std::size_t stop = 0;
    std::uint64_t launch = 0;
    relaunch::Shape shape;
    TunedGpu gpu;
  };

  StoppedProgram(platform::ChildOptions program, std::string_view library, const Survey& survey,
                 std::vector<relaunch::Stop> stops, const SearchOptions& search, const TuneHost& host,
                 ProgramRun::GiveUp give_up);

  /// Lets it run to the next stop that is left. Nothing if none comes; why_none_came() then says why.
  std::optional<Position> next_stop();
  const std::string& why_none_came() const { return why_none_came_; }
  /// Saves the memory and runs the launch as written. Throws relaunch::Refusal.
  Json learn();
  /// After a fault or a time-out, it first goes to the same stop in a fresh run; the trial is fatal if that fails.
  Trial run(const relaunch::Shape& shape, bool checked, Milliseconds limit, const ProgramRun::GiveUp& cancelled);
  /// Strikes off the present stop. Unless `goes_on`, the program is left waiting there.
  void leave_stop(bool goes_on);

  /// Lets it run to its end. False if that took a fresh run, because the tries may have left a trace in this one.
  bool finish(const TuneHost::OnOutput& on_output);
  std::optional<platform::ExitStatus> status() const { return run_ ? run_->status() : std::nullopt; }
  std::size_t runs() const { return runs_; }

 private:
  std::optional<Position> reach(std::optional<std::size_t> stop);
  Json ask(std::string_view what, Json fields, Milliseconds limit);
  void resume();

  platform::ChildOptions program_;
  platform::OfferedLibrary library_;
  cupti::Releases usable_;
  /// To reach a stop, and for the GPU's queue to empty there.
  Milliseconds patience_;
  std::vector<relaunch::Stop> stops_;
  const SearchOptions& search_;
  const TuneHost& host_;
  ProgramRun::GiveUp give_up_;

  std::unique_ptr<ProgramRun> run_;
  std::size_t runs_ = 0;
  std::uint32_t process_ = 0;
  std::optional<Position> position_;
  std::optional<std::uint64_t> printed_before_tries_;
  bool passed_a_stop_ = false, left_a_trace_ = false;
  std::string why_none_came_;
};

}  // namespace gpuscope::tuning
