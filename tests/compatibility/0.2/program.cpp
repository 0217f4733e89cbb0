// Written against release 0.2, with the calls that it added. It needs no GPU, and leaves any alone.
#include <algorithm>
#include <cstdio>
#include <gpuscope/gpuscope.hpp>
#include <stdexcept>

namespace {

using namespace std::chrono_literals;

int failures = 0;
void expect(bool holds, int line) {
  if (!holds) std::fprintf(stderr, "line %d failed\n", line);
  failures += holds ? 0 : 1;
}
#define EXPECT(condition) expect(static_cast<bool>(condition), __LINE__)

template <class Call>
bool is_refused(Call call) {
  try {
    call();
  } catch (const std::invalid_argument&) {
    return true;
  }
  return false;
}

void check_recording(gpuscope::Options options) {
  options.metrics = gpuscope::MetricSet::all();
  options.undocumented_calls = false;
  gpuscope::System system(options);
  const gpuscope::Snapshot first = system.sample();
  const gpuscope::Gpu& gpu = first.gpus.at(0);
  EXPECT(gpu.state != gpuscope::State::needs_reset && *gpu.recovery_action == "none");
  EXPECT(*gpu.card_pcie_generation == 5 && *gpu.lifetime_ecc_uncorrected_errors == 0);
  EXPECT(gpu.processes->at(0).pod.empty() && !gpu.hotspot_temperature_celsius);

  gpuscope::Summarizer summarizer;
  summarizer.add(first);
  while (!system.finished()) summarizer.add(system.sample());
  const gpuscope::GpuSummary summary = summarizer.summary().gpus.at(0);
  EXPECT(summary.vendor == "nvidia" && *summary.in_use_seconds > 2 && *summary.in_use_sm_active_percent < 1);
  const gpuscope::Finding& finding = summary.findings.at(0);
  EXPECT(finding.code == "few_sms" && !finding.remedy.empty() && !finding.can_end_job);
}

void check_profiler(const gpuscope::Options& options) {
  gpuscope::ProfilerOptions wishes;
  wishes.meter.system = options;
  wishes.duration = 1min;
  gpuscope::Profiler profiler(wishes);
  EXPECT(is_refused([&] { const gpuscope::Profiler second(wishes); }));
  const gpuscope::Profile profile = profiler.finish();
  EXPECT(!profile.complete && profile.summary.problems.at(0).code == "no_cuda" && profile.duration_seconds == 60);
  EXPECT(profile.gpus.empty() && profile.kernels.empty() && profile.copies.empty() && profile.ranges.empty());
}

void check_cards(const gpuscope::Options& replay) {
  const gpuscope::Model model = gpuscope::find_model("RTX 4090").at(0);
  EXPECT(model.memory_bytes == std::uint64_t{24} << 30U && model.memory_bus_bits == 384U);
  const std::vector<gpuscope::Board> boards = gpuscope::find_model("RTX 3060").at(0).variants;
  EXPECT(boards.size() > 1 && boards.front().memory_bytes != boards.back().memory_bytes);

  const std::vector<std::string> tests = gpuscope::bench_tests();
  EXPECT(std::count(tests.begin(), tests.end(), "tensor_fp16") == 1);
  EXPECT(to_string(gpuscope::BenchStatus::fault) == "fault");
  gpuscope::BenchOptions options;
  options.replay_file = replay.replay_file;
  options.only = {"fp32"};
  options.on_progress = [](const gpuscope::BenchProgress& progress) { EXPECT(progress.share <= 1); };
  EXPECT(is_refused([&] { return gpuscope::bench(options).gpus; }));
}

void check_hosts() {
  gpuscope::HostsOptions options;
  options.addresses = {"-no-host"};
  options.timeout = 1s;
  EXPECT(is_refused([&] { return gpuscope::Hosts(options).sample(); }));
  const gpuscope::Host silent;
  EXPECT(to_string(silent.state) == "unreachable" && !silent.is_free(gpuscope::Gpu{}).has_value());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  gpuscope::Options options;
  options.replay_file = argv[1];
  check_recording(options);
  check_profiler(options);
  check_cards(options);
  check_hosts();
  return failures == 0 ? 0 : 1;
}
