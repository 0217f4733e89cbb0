#include "tune/trials.hpp"

#include <algorithm>

namespace gpuscope::tuning {

Trials::Trials(Runner& runner, const SearchPlan& search_plan, const SearchOptions& search_options)
    : plan(search_plan), options(search_options), runner_(runner), entries_(plan.order.size()), start_(plan.clock()) {
  progress.total = entries_.size();
}

std::optional<Trial> Trials::run(std::size_t configuration, std::size_t repeat, bool wants_outputs) {
  if (options.on_progress) options.on_progress(progress);
  if (ended()) return std::nullopt;
  const std::uint64_t seed = seed_of_repeat(repeat);
  Trial trial = runner_.run({configuration, seed, wants_outputs, run_limit(), [this] { return ended(); }});
  if (trial.status == TuneStatus::ok) {
    if (!usual_run_) usual_run_ = Milliseconds(std::max(trial.milliseconds, trial.wall_milliseconds));
    return trial;
  }
  // Ctrl-C reaches a program under test too, and that is not the configuration's fault.
  const bool interrupted = ended() && end_ == TuneEnd::interrupted && !trial.fatal;
  if (trial.status != TuneStatus::not_run && !interrupted)
    set_status(configuration, trial.status, std::move(trial.message));
  if (trial.fatal) end_ = TuneEnd::fault;
  return std::nullopt;
}

void Trials::set_status(std::size_t configuration, TuneStatus status, std::string message) {
  entries_[configuration].status = status;
  entries_[configuration].message = std::move(message);
}

std::vector<std::size_t> Trials::having(TuneStatus status) const {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    if (entries_[i].status == status) found.push_back(i);
  }
  return found;
}

bool Trials::ended() {
  if (end_ != TuneEnd::finished) return true;
  if (options.should_stop && options.should_stop()) {
    end_ = TuneEnd::interrupted;
  } else if (options.budget && elapsed() >= *options.budget) {
    end_ = TuneEnd::budget;
  }
  return end_ != TuneEnd::finished;
}

Milliseconds Trials::run_limit() const {
  if (options.timeout) return *options.timeout;
  return usual_run_ ? std::max(Milliseconds(3000), *usual_run_ * 20) : plan.first_limit;
}

}  // namespace gpuscope::tuning
