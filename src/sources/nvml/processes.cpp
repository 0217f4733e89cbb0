#include "sources/nvml/processes.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <unordered_map>

#include "platform/processes.hpp"
#include "support/strings.hpp"

namespace gpuscope::nvml {
namespace {

using ListCall = Function<Status(Handle, unsigned*, void*)>;

/// One list's calls. _v2 comes first: it says all that _v3 does, and its record never changed.
struct ListCalls {
  ListCall v2;
  ListCall v3;
  ListCall oldest;
  bool Process::* kind;
};

constexpr std::size_t oldest_record_bytes = 16;
constexpr std::size_t largest_record_bytes = 32;

/// Drivers 535.43 to 535.86 wrote one more member through _v3.
std::size_t v3_record_bytes(std::string_view driver_version) {
  const std::vector<std::string_view> parts = split(driver_version, '.');
  const int minor = parts.size() > 1 ? to_integer<int>(parts[1]).value_or(0) : 0;
  return parts[0] == "535" && minor >= 43 && minor <= 86 ? largest_record_bytes : sizeof(ProcessRecord);
}

Status fetch_records(const ListCall& call, Handle device, std::size_t record_bytes,
                     std::vector<ProcessRecord>& records) {
  constexpr int most_tries = 5;
  constexpr unsigned most_records = 1U << 16U;
  unsigned room = 32;
  for (int tries = 0; tries < most_tries && room <= most_records; ++tries) {
    // Room for the largest record, whatever we expect, so that no driver can overrun it.
    std::vector<Counter> buffer(room * largest_record_bytes / sizeof(Counter));
    unsigned count = room;
    const Status status = call(device, &count, buffer.data());
    if (status == insufficient_size) {
      room = std::max(count + count / 4, room * 2);
      continue;
    }
    for (std::size_t i = 0; status == success && i < std::min(count, room); ++i) {
      ProcessRecord& record = records.emplace_back(ProcessRecord{0, 0, ~0U, ~0U});
      std::memcpy(&record, &buffer[i * record_bytes / sizeof(Counter)], std::min(record_bytes, sizeof record));
    }
    return status;
  }
  return unknown_error;
}

class ProcessGatherer {
 public:
  ProcessGatherer(Query& query, std::string_view driver_version, const std::vector<MigInstance>& instances)
      : query_(query), driver_version_(driver_version), instances_(instances) {}

  /// `none` if the device gave its lists. A list that it does not have at all is no failure.
  Reason gather(Handle device, const std::string& instance_uuid) {
    const Api& api = query_.api;
    const std::array<ListCalls, 3> lists{{
        {api.nvmlDeviceGetComputeRunningProcesses_v2, api.nvmlDeviceGetComputeRunningProcesses_v3,
         api.nvmlDeviceGetComputeRunningProcesses, &Process::compute},
        {api.nvmlDeviceGetGraphicsRunningProcesses_v2, api.nvmlDeviceGetGraphicsRunningProcesses_v3,
         api.nvmlDeviceGetGraphicsRunningProcesses, &Process::graphics},
        {api.nvmlDeviceGetMPSComputeRunningProcesses_v2, api.nvmlDeviceGetMPSComputeRunningProcesses_v3,
         api.nvmlDeviceGetMPSComputeRunningProcesses, &Process::compute},
    }};
    Reason outcome = Reason::not_supported;
    bool blind_to_compute = false;
    for (const ListCalls& list : lists) {
      std::vector<ProcessRecord> records;
      Status status = fetch_records(list.v2, device, sizeof(ProcessRecord), records);
      if (is_too_new(status)) status = fetch_records(list.v3, device, v3_record_bytes(driver_version_), records);
      if (is_too_new(status)) status = fetch_records(list.oldest, device, oldest_record_bytes, records);
      const Reason reason = query_.check(status);
      if (&list == &lists.front()) blind_to_compute = reason == Reason::not_supported;
      // Without the compute list, another one that is empty does not show that the GPU is free.
      if (reason == Reason::not_supported || (blind_to_compute && records.empty())) continue;
      if (reason != Reason::none && outcome != Reason::none) return reason;
      incomplete_ = incomplete_ || reason != Reason::none || blind_to_compute;
      outcome = Reason::none;
      for (const ProcessRecord& record : records) add(record, list.kind, instance_uuid);
    }
    return outcome;
  }

  bool incomplete() const { return incomplete_; }
  std::vector<Process> take() { return std::move(processes_); }

 private:
  void add(const ProcessRecord& record, bool Process::* kind, const std::string& instance_uuid) {
    constexpr unsigned largest_pid = 0x7FFFFFFF;
    if (record.pid == 0 || record.pid > largest_pid) return;
    const std::uint64_t key = std::uint64_t{record.gpu_instance} << 32U | record.pid;
    const auto [place, is_new] = position_.try_emplace(key, processes_.size());
    Process& process = is_new ? processes_.emplace_back(Process{record.pid}) : processes_[place->second];
    process.*kind = true;
    // A process on two lists has the same memory on both.
    if (!process.memory_bytes) process.memory_bytes = converted<std::uint64_t>(Query::unless_all_ones(record.memory));
    if (!is_new) return;
    const auto home = std::find_if(instances_.begin(), instances_.end(), [&](const MigInstance& mig) {
      return mig.instance.gpu_instance_id.value_or(~0ULL) == record.gpu_instance &&
             mig.instance.compute_instance_id.value_or(~0ULL) == record.compute_instance;
    });
    process.instance_uuid = home != instances_.end() ? home->instance.uuid : instance_uuid;
  }

  Query& query_;
  std::string_view driver_version_;
  const std::vector<MigInstance>& instances_;
  std::vector<Process> processes_;
  std::unordered_map<std::uint64_t, std::size_t> position_;
  bool incomplete_ = false;
};

bool lists_this_process(const std::vector<Process>& processes) {
  return std::any_of(processes.begin(), processes.end(),
                     [pid = platform::own_pid()](const Process& process) { return process.pid == pid; });
}

}  // namespace

void read_processes(Query& query, const std::vector<MigInstance>& instances, Gpu& gpu) {
  const std::string driver_version = gpu.driver_version.value_or("");
  ProcessGatherer gatherer(query, driver_version, instances);
  Reason reason = gatherer.gather(query.handle, "");
  bool missed_an_instance = false;
  if (reason != Reason::none && !query.lost()) {
    for (const MigInstance& mig : instances) {
      const bool answered = gatherer.gather(mig.handle, mig.instance.uuid) == Reason::none;
      if (answered) reason = Reason::none;
      missed_an_instance = missed_an_instance || !answered;
    }
  }
  gpu.processes = reason == Reason::none ? Reading<std::vector<Process>>(gatherer.take()) : reason;
  if (gpu.processes && (gatherer.incomplete() || missed_an_instance)) gpu.lower_bounds.add(Metric::processes);
  if (gpu.processes && gatherer.incomplete() && !lists_this_process(*gpu.processes)) {
    // Our own process may be on the list that failed, so its share is not known to be zero.
    gpu.own_memory_bytes = Reason::driver_error;
    gpu.own_busy_percent = Reason::driver_error;
  }
}

void ProcessLoad::read(Query& query, Gpu& gpu) {
  // The call is costly, so skip it when there are no processes.
  if (!gpu.processes || gpu.processes->empty()) return;
  const Status status = fetch_samples(query);

  struct Tally {
    double sum = 0;
    int valid = 0;
  };
  std::unordered_map<unsigned, Tally> tallies;
  for (const ProcessSample& sample : samples_) {
    if (sample.pid == 0) continue;
    Tally& tally = tallies[sample.pid];
    if (sample.sm > 100) continue;
    tally.sum += sample.sm;
    ++tally.valid;
  }
  // Idle processes get no sample. But none at all on a busy GPU means that the driver has none yet.
  Reading<double> without_sample = 0.0;
  if (status != success && status != not_found) {
    without_sample = query.check(status);
  } else if (tallies.empty() && gpu.busy_percent.value_or(100) > 0) {
    without_sample = Reason::needs_window;
  }
  for (Process& process : *gpu.processes) {
    const auto found = tallies.find(process.pid);
    if (found == tallies.end()) {
      process.busy_percent = without_sample;
    } else {
      const Tally& tally = found->second;
      process.busy_percent = tally.valid > 0 ? Reading<double>(tally.sum / tally.valid) : Reason::driver_error;
    }
  }
}

Status ProcessLoad::fetch_samples(Query& query) {
  using namespace std::chrono;
  constexpr int most_tries = 4;
  constexpr unsigned most_samples = 1U << 16U;
  const auto now = system_clock::now();
  const auto since = std::min(last_read_.value_or(now), now - seconds(1));
  const auto since_microseconds = static_cast<Counter>(duration_cast<microseconds>(since.time_since_epoch()).count());
  last_read_ = now;

  Status status = insufficient_size;
  auto count = static_cast<unsigned>(std::max<std::size_t>(samples_.size(), 64));
  for (int tries = 0; tries < most_tries && status == insufficient_size; ++tries) {
    count = std::min(count, most_samples) * 2;
    samples_.assign(count, {});
    status = query.api.nvmlDeviceGetProcessUtilization(query.handle, samples_.data(), &count, since_microseconds);
  }
  samples_.resize(status == success ? std::min<std::size_t>(count, samples_.size()) : 0);
  return status;
}

}  // namespace gpuscope::nvml
