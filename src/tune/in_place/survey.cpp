#include "tune/in_place/survey.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <set>

#include "profile/session.hpp"
#include "support/format.hpp"
#include "support/phrase.hpp"
#include "support/sizes.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"
#include "tune/in_place/program_run.hpp"

namespace gpuscope::tuning {
namespace {

using profiling::event::Kernel;

constexpr std::size_t most_kept_of_a_kernel = 4096, most_kept_launches = 500'000;
constexpr std::size_t most_chosen = 5;
constexpr double large_share = 0.05, least_share = 0.01;
constexpr std::chrono::seconds usual_watch{5};

double seconds_of(const Kernel& launch) { return static_cast<double>(launch.end - launch.start) / 1e9; }

relaunch::Shape shape_of(const Kernel& launch) {
  const auto& [grid, block, registers, static_shared, dynamic_shared] = launch.shape;
  return {{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, dynamic_shared};
}

auto shape_key(const Kernel& launch) {
  return std::tuple(launch.shape.block, launch.shape.grid, launch.shape.dynamic_shared);
}

/// What was traced of one kernel.
struct KernelTrace {
  KernelName name;
  bool wanted = false;
  std::uint32_t pid = 0;
  std::uint64_t launches = 0, graph_launches = 0;
  double seconds = 0;
  profiling::Time first_start = 0, last_end = 0;
  std::map<std::array<std::uint16_t, 3>, double> seconds_by_block = {};
  /// The first launches outside graphs, in the first process that made any.
  std::vector<Kernel> kept = {};
  Kernel longest = {};
};

/// The index of a launch that has the shape and the duration in which the kernel spends most of its time. It is a later
/// one, since data is often trivial at first, but within a second, since every run has to get there.
std::size_t typical_index(const std::vector<Kernel>& launches) {
  std::map<decltype(shape_key({})), double> seconds_by_shape;
  for (const Kernel& launch : launches) seconds_by_shape[shape_key(launch)] += seconds_of(launch);
  const auto [shape, total] =
      *std::max_element(seconds_by_shape.begin(), seconds_by_shape.end(),
                        [](const auto& left, const auto& right) { return left.second < right.second; });
  std::vector<std::size_t> alike;
  std::vector<double> durations;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    if (shape_key(launches[i]) != shape) continue;
    alike.push_back(i);
    durations.push_back(seconds_of(launches[i]));
  }
  std::sort(durations.begin(), durations.end());
  double usual = 0;
  for (double passed = 0; const double duration : durations) {
    usual = duration;
    passed += duration;
    if (passed >= total / 2) break;
  }
  std::erase_if(alike, [&](std::size_t i) { return std::abs(seconds_of(launches[i]) - usual) > usual / 4; });
  std::size_t chosen = alike.front();
  for (std::size_t i = 1; i <= alike.size() / 2; ++i) {
    if (chosen == 0 || launches[alike[i]].start - launches.front().start < 1'000'000'000) chosen = alike[i];
  }
  return chosen;
}

class KernelTraces {
 public:
  explicit KernelTraces(const TuneRequest& request) : request_(request) {}

  void add(std::uint32_t pid, std::string_view symbol, const Kernel& launch) {
    const std::lock_guard lock(mutex_);
    auto place = traces_.find(symbol);
    if (place == traces_.end()) {
      KernelTrace trace{.name = name_kernel(symbol), .pid = pid, .first_start = launch.start, .longest = launch};
      trace.wanted = std::any_of(request_.kernels.begin(), request_.kernels.end(),
                                 [&](const std::string& query) { return is_named(trace.name, query); });
      place = traces_.emplace(symbol, std::move(trace)).first;
    }
    KernelTrace& trace = place->second;
    ++trace.launches;
    trace.seconds += seconds_of(launch);
    trace.last_end = std::max(trace.last_end, launch.end);
    if (seconds_of(launch) > seconds_of(trace.longest)) trace.longest = launch;
    if (leader_ == nullptr || trace.seconds > leader_->seconds) leader_ = &trace;
    if (launch.in_graph != 0) return void(++trace.graph_launches);
    trace.seconds_by_block[launch.shape.block] += seconds_of(launch);
    if (trace.kept.empty()) trace.pid = pid;
    const bool has_room =
        trace.kept.size() < most_kept_of_a_kernel && (kept_ < most_kept_launches || trace.kept.size() < 16);
    if (pid != trace.pid || !has_room) return;
    trace.kept.push_back(launch);
    ++kept_;
  }

  /// Whether the kernel that leads has kept coming for this long, and all that were asked for have come.
  bool has_seen_enough(std::chrono::milliseconds watch) {
    const std::uint64_t asked_of_leader = request_.kernels.empty() ? request_.launch.value_or(1) : 1;
    const std::uint64_t least_launches = std::max<std::uint64_t>(3, asked_of_leader);
    const std::lock_guard lock(mutex_);
    if (leader_ == nullptr || leader_->launches < least_launches ||
        std::chrono::nanoseconds(leader_->last_end - leader_->first_start) < watch) {
      return false;
    }
    return std::all_of(request_.kernels.begin(), request_.kernels.end(), [&](const std::string& query) {
      return std::any_of(traces_.begin(), traces_.end(), [&](const auto& entry) {
        const KernelTrace& trace = entry.second;
        return trace.wanted && is_named(trace.name, query) && trace.launches >= request_.launch.value_or(1);
      });
    });
  }

  /// These are for when the tracing has ended.
  double seconds() const {
    double total = 0;
    for (const auto& [symbol, trace] : traces_) total += trace.seconds;
    return total;
  }

  std::vector<SurveyedKernel> choose() {
    std::vector<Entry*> ranked;
    for (Entry& entry : traces_) ranked.push_back(&entry);
    std::sort(ranked.begin(), ranked.end(),
              [](Entry* left, Entry* right) { return left->second.seconds > right->second.seconds; });
    for (const std::string& query : request_.kernels) require_seen(query, ranked);
    const double total = seconds();
    std::vector<SurveyedKernel> chosen;
    std::size_t tried = 0;
    for (Entry* const entry : ranked) {
      const KernelTrace& trace = entry->second;
      const bool in_library = !trace.wanted && is_library_kernel(trace.name.name);
      // Where libraries take all the time, the program's own largest kernel is still worth a look.
      const double needed_share = tried == 0 && !in_library ? least_share : large_share;
      const bool takes_time = (trace.seconds >= total * needed_share || chosen.empty()) && tried < most_chosen;
      if (!(request_.kernels.empty() ? takes_time : trace.wanted)) continue;
      SurveyedKernel& kernel = chosen.emplace_back(describe(entry->first, entry->second));
      if (in_library) {
        kernel.refusal.emplace("library",
                               phrase("it belongs to a library, which chooses its launch. --kernel tries it anyway"));
      }
      if (!kernel.refusal) ++tried;
    }
    return chosen;
  }

 private:
  using Traces = std::map<std::string, KernelTrace, std::less<>>;
  using Entry = Traces::value_type;

  static void require_seen(const std::string& query, const std::vector<Entry*>& ranked) {
    constexpr std::size_t most_listed = 8;
    std::vector<std::string> names;
    for (const Entry* const entry : ranked) {
      if (is_named(entry->second.name, query)) return;
      names.push_back(short_kernel_name(entry->second.name.name));
    }
    const std::string guess = did_you_mean(query, names);
    if (names.size() > most_listed) {
      names.resize(most_listed);
      names.back() = "and others, which 'gpuscope profile' lists";
    }
    throw std::invalid_argument(format_text("--kernel: the program launched no kernel {}.{} It launched {}.",
                                            in_quotes(query), guess, join(names, ", ")));
  }

  SurveyedKernel describe(const std::string& symbol, KernelTrace& trace) const {
    SurveyedKernel kernel{symbol, trace.name, trace.launches, trace.seconds};
    kernel.typical = {request_.launch.value_or(1), shape_of(trace.longest), 0};
    std::vector<Kernel>& kept = trace.kept;
    if (kept.empty()) {
      kernel.refusal.emplace("graph_launch",
                             phrase("it is launched only from a CUDA graph, in which a launch cannot be stopped"));
      return kernel;
    }
    if (const std::uint64_t launches = trace.launches - trace.graph_launches; request_.launch > launches) {
      kernel.refusal.emplace("no_such_launch",
                             phrase("--launch is {}, but it was seen to launch only {:s}", *request_.launch,
                                    launches == 1 ? phrase("1 time") : phrase("{:d} times", launches)));
      return kernel;
    }
    std::stable_sort(kept.begin(), kept.end(), [](const Kernel& left, const Kernel& right) {
      return profiling::comes_after(right.launch, left.launch);
    });
    const std::size_t index = request_.launch ? as_size(*request_.launch - 1) : typical_index(kept);
    if (index < kept.size()) kernel.typical = {index + 1, shape_of(kept[index]), seconds_of(kept[index])};
    const Kernel& chosen = index < kept.size() ? kept[index] : trace.longest;
    const auto& block = chosen.shape.block;
    kernel.seconds_with_block = trace.seconds_by_block[block];
    std::set<decltype(shape_key({}))> shapes;
    for (std::size_t i = kept.size(); i-- > 0;) {
      if (kept[i].shape.block != block) continue;
      shapes.insert(shape_key(kept[i]));
      if (i < index && shape_key(kept[i]) == shape_key(chosen)) kernel.first_launch = i + 1;
    }
    kernel.shapes_with_block = shapes.size();
    return kernel;
  }

  const TuneRequest& request_;
  std::mutex mutex_;
  Traces traces_;
  const KernelTrace* leader_ = nullptr;
  std::size_t kept_ = 0;
};

/// Throws where the cause lies with the machine.
Problem why_no_kernel_ran(const Profile& profile, const std::string& failure) {
  const std::vector<GpuSummary>& gpus = profile.summary.gpus;
  std::optional<Problem> cause;
  for (const Problem& problem : profile.summary.problems) {
    if (problem.source != "profile" || cause) continue;
    if (problem.code.find("cupti") != std::string::npos || problem.code == "other_profiler" ||
        problem.code == "cannot_trace") {
      throw std::runtime_error(problem.message);
    }
    cause = problem;
  }
  if (gpus.empty()) throw NoGpu(phrase("no usable GPU; 'gpuscope doctor' looks closer."));
  if (!failure.empty()) return {"tune", "program_failed", phrase("No kernel ran: {:<}.", failure)};
  return {"tune", cause ? cause->code : "no_kernel",
          cause ? cause->message : phrase("The program launched no kernel.")};
}

}  // namespace

Survey survey_program(const platform::ChildOptions& program, const TuneRequest& request, std::string_view library,
                      const TuneHost& host, const std::function<bool()>& give_up) {
  const auto began = std::chrono::steady_clock::now();
  KernelTraces traces(request);
  ProfilerOptions options;
  options.meter.system.metrics = {};
  profiling::Session session(options);
  session.observe_kernels(
      [&](std::uint32_t pid, std::string_view symbol, const Kernel& launch) { traces.add(pid, symbol, launch); });
  platform::ChildOptions traced = program;
  const profiling::Session::Variables variables = session.inject(library, program.command);
  // This throws: the session has recorded why it cannot trace.
  if (variables.empty()) why_no_kernel_ran(session.finish(), {});
  traced.environment.insert(traced.environment.end(), variables.begin(), variables.end());

  Survey survey{.usable = session.usable_cupti()};
  std::string failure;
  {
    const std::chrono::milliseconds watch = request.watch.value_or(usual_watch);
    const Milliseconds most = request.search.budget ? Milliseconds(*request.search.budget) * 0.3 : Milliseconds::max();
    ProgramRun run(traced, survey.usable, {}, host);
    run.next_stop([&] {
      const bool hurried = std::chrono::steady_clock::now() - began > most;
      return give_up() || traces.has_seen_enough(hurried ? std::chrono::milliseconds(0) : watch);
    });
    survey.status = run.status();
    if (survey.status && !survey.status->succeeded()) failure = run.ending_text();
  }
  const Profile profile = session.finish();
  survey.wall_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  if (give_up()) return survey;
  if (profile.kernels.empty()) {
    survey.problem = why_no_kernel_ran(profile, failure);
    return survey;
  }
  survey.kernels = traces.choose();
  survey.kernel_seconds = traces.seconds();
  for (const CopyProfile& copy : profile.copies) survey.copy_seconds += copy.total_seconds;
  if (!failure.empty()) survey.warnings.push_back(phrase("before anything was tried, {:<}", failure));
  if (profile.dropped_records > 0)
    survey.warnings.emplace_back(phrase("some launches were not traced, so the shares are rough"));
  return survey;
}

}  // namespace gpuscope::tuning
