#include "summary/time_axis.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "support/timestamps.hpp"

namespace gpuscope::app::report {
namespace {

/// The width of a shortened gap, as a share of the time that is drawn to scale.
constexpr double shortened_gap_share = 0.08;

std::vector<std::pair<double, double>> sampled_stretches(const History& history) {
  std::vector<std::pair<double, double>> stretches;
  for (const auto& [key, track] : history.tracks()) {
    bool started = false;
    for (const auto& [place, bucket] : track.buckets) {
      if (!started || !bucket.joined) stretches.emplace_back(bucket.first, bucket.last);
      stretches.back().second = bucket.last;
      started = true;
    }
  }
  std::sort(stretches.begin(), stretches.end());
  return stretches;
}

double tick_seconds(double span) {
  constexpr double minute = 60;
  constexpr double hour = 3600;
  constexpr double day = 86400;
  const double least = span / 8;
  for (const double step : {1.0, 2.0, 5.0, 10.0, 15.0, 30.0, minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute,
                            30 * minute, hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour}) {
    if (step >= least) return step;
  }
  return std::ceil(least / day) * day;
}

}  // namespace

TimeAxis::TimeAxis(const History& history) {
  const auto stretches = sampled_stretches(history);
  if (stretches.empty()) return;
  start_ = end_ = stretches.front().first;
  for (const auto& [from, to] : stretches) {
    if (from > end_) gaps_.push_back({end_, from});
    end_ = std::max(end_, to);
  }
  shorten_longest_gaps();
}

void TimeAxis::shorten_longest_gaps() {
  kept_seconds_ = end_ - start_;
  double sampled = kept_seconds_;
  std::vector<Gap*> longest_first;
  for (Gap& gap : gaps_) {
    sampled -= gap.seconds();
    longest_first.push_back(&gap);
  }
  std::sort(longest_first.begin(), longest_first.end(),
            [](const Gap* left, const Gap* right) { return left->seconds() > right->seconds(); });

  constexpr std::size_t most_shortened = 8;
  std::size_t count = 0;
  double rest = kept_seconds_;
  for (std::size_t i = 0; i < std::min(longest_first.size(), most_shortened); ++i) {
    rest -= longest_first[i]->seconds();
    const bool rest_is_mostly_samples = sampled > 0.001 && sampled >= rest / 2;
    if (rest_is_mostly_samples && longest_first[i]->seconds() > rest / 2) {
      count = i + 1;
      kept_seconds_ = rest;
    }
  }
  for (std::size_t i = 0; i < count; ++i) longest_first[i]->shortened = true;
  std::copy_if(gaps_.begin(), gaps_.end(), std::back_inserter(shortened_),
               [](const Gap& gap) { return gap.shortened; });
}

double TimeAxis::position(double time) const {
  if (kept_seconds_ <= 0) return 0.5;
  const double gap_width = shortened_gap_share * kept_seconds_;
  double along = time - start_;
  for (const Gap& gap : shortened_) {
    along -= std::clamp((time - gap.from) / gap.seconds(), 0.0, 1.0) * (gap.seconds() - gap_width);
  }
  return std::clamp(along / (kept_seconds_ + gap_width * static_cast<double>(shortened_.size())), 0.0, 1.0);
}

std::vector<TimeAxis::Tick> TimeAxis::ticks() const {
  const double step = tick_seconds(kept_seconds_);
  std::vector<Tick> ticks;
  std::string date = utc_text(start_).substr(5, 5);
  const auto add = [&](double time) {
    constexpr double closest = 0.07;
    if (!ticks.empty() && position(time) - ticks.back().position < closest) return;
    const std::string text = utc_text(time);
    const bool new_day = std::exchange(date, text.substr(5, 5)) != text.substr(5, 5);
    const std::string clock = text.substr(11, step < 60 ? 8 : 5);
    ticks.push_back({position(time), step >= 86400 ? date : (new_day ? date + ' ' : "") + clock});
  };
  double from = start_;
  for (std::size_t piece = 0; piece <= shortened_.size(); ++piece) {
    const double to = piece < shortened_.size() ? shortened_[piece].from : end_;
    const auto first = static_cast<std::int64_t>(std::ceil(from / step));
    const auto last = static_cast<std::int64_t>(std::floor(to / step));
    if (first > last) add(from);
    for (std::int64_t tick = first; tick <= last; ++tick) add(static_cast<double>(tick) * step);
    if (piece < shortened_.size()) from = shortened_[piece].to;
  }
  return ticks;
}

}  // namespace gpuscope::app::report
