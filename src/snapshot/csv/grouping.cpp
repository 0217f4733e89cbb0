#include "snapshot/csv/grouping.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "snapshot/csv/numbering.hpp"
#include "support/format.hpp"

namespace gpuscope::recording::csv {
namespace {

bool can_be_same(const std::string& left, const std::string& right) {
  return left.empty() || right.empty() || left == right;
}

/// A newer driver may put "NVIDIA " before a name.
bool can_be_same_card(const std::string& left, const std::string& right) {
  return left.find(right) != std::string::npos || right.find(left) != std::string::npos;
}

void fill_in(std::string& known, std::string seen) {
  if (known.empty()) known = std::move(seen);
}

}  // namespace

bool Grouping::add(Row&& row) {
  using namespace std::chrono_literals;
  KnownGpu& known = identify(row);
  const bool went_back = row.stamp.time < known.latest && row.run_id == known.latest_run;
  known.latest_run = row.run_id;
  const Time time = spread_time(known, row.stamp);
  if (!open_.gpus.empty()) {
    const auto step = row.stamp.time - latest_row_;
    const bool starts_again = step > 500ms && row.gpu.index <= open_.gpus.back().index;
    const bool is_other_run = row.host != open_.host || row.run_id != open_.run_id;
    if (known.latest_snapshot == snapshots_ || is_other_run || step < 0s || step >= 10s || starts_again) finish();
  }
  if (open_.gpus.empty()) {
    ++snapshots_;
    open_.time = time;
    open_.host = std::move(row.host);
    open_.run_id = std::move(row.run_id);
    open_.replay = row.replay;
  }
  known.latest_snapshot = snapshots_;
  latest_row_ = row.stamp.time;
  open_.gpus.push_back(std::move(row.gpu));
  return went_back;
}

void Grouping::finish() {
  if (open_.gpus.empty()) return;
  whole_.push_back(std::exchange(open_, {}));
  // A Gpu is large, and the next round mostly has as many.
  open_.gpus.reserve(whole_.back().gpus.size());
}

std::optional<Snapshot> Grouping::take() {
  if (whole_.empty()) return std::nullopt;
  Snapshot snapshot = std::move(whole_.front());
  whole_.pop_front();
  return snapshot;
}

Grouping::KnownGpu& Grouping::identify(Row& row) {
  Gpu& gpu = row.gpu;
  std::vector<KnownGpu>& gpus = by_host_[row.host];
  const std::string uuid = gpu.uuid.value_or("");
  const std::string bus_id = gpu.pci_bus_id.value_or("");
  // A GPU that fails keeps some of its labels and loses others.
  auto known = std::find_if(gpus.begin(), gpus.end(), [&](const KnownGpu& other) {
    if (!uuid.empty() && !other.uuid.empty()) return uuid == other.uuid;
    const bool same_place = !bus_id.empty() && !other.bus_id.empty()
                                ? bus_id == other.bus_id
                                : (row.has_index ? other.index == gpu.index : !gpu.id.empty() && gpu.id == other.id);
    return same_place && can_be_same(gpu.id, other.id) && can_be_same_card(gpu.name, other.name);
  });
  if (known == gpus.end()) {
    constexpr std::size_t most_of_one_host = 1024;
    constexpr std::size_t most_in_all = 65'536;
    if (gpus.size() == most_of_one_host || ++gpu_count_ > most_in_all)
      throw std::invalid_argument("more GPUs than the limit of 1,024 for one host, or 65,536 in all");
    KnownGpu added{.index = row.has_index ? gpu.index : static_cast<int>(gpus.size()), .given_id = gpu.id};
    fill_in(added.given_id, uuid);
    fill_in(added.given_id, bus_id.empty() ? format_text("index-{}", added.index) : "pci-" + bus_id);
    const auto has_id = [&](const KnownGpu& other) { return other.given_id == added.given_id; };
    if (std::any_of(gpus.begin(), gpus.end(), has_id)) added.given_id += format_text("-{}", gpus.size());
    known = gpus.insert(gpus.end(), std::move(added));
  }
  fill_in(known->id, gpu.id);
  fill_in(known->uuid, uuid);
  fill_in(known->bus_id, bus_id);
  fill_in(known->name, gpu.name);
  if (row.has_index) known->index = gpu.index;

  gpu.index = known->index;
  gpu.id = known->given_id;
  gpu.name = known->name;
  if (!known->uuid.empty()) gpu.uuid = known->uuid;
  if (known->uuid.starts_with("GPU-")) gpu.vendor = "nvidia";
  return *known;
}

/// Samples that share a whole second are spaced over it, as closely as those of the second before.
Grouping::Time Grouping::spread_time(KnownGpu& known, const Stamp& stamp) {
  if (std::exchange(known.latest, stamp.time) != stamp.time || stamp.precision == Precision::fraction) {
    known.in_second_before = std::exchange(known.in_this_second, 1);
    return stamp.time;
  }
  if (stamp.precision == Precision::coarse) refuse_coarse_times();
  constexpr int most_in_second = 1000;
  const int earlier = std::exchange(known.in_this_second, std::min(known.in_this_second + 1, most_in_second));
  return stamp.time + std::chrono::microseconds(1'000'000) * earlier / std::max(known.in_second_before, earlier + 1);
}

}  // namespace gpuscope::recording::csv
