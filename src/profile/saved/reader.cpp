#include "profile/saved/reader.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <limits>
#include <set>
#include <stdexcept>

#include "snapshot/reader.hpp"
#include "snapshot/selection.hpp"
#include "snapshot/snapshot_json.hpp"
#include "summary/summary_json.hpp"
#include "support/format.hpp"
#include "support/json_long_list.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope::profiling {
namespace {

constexpr std::size_t most_saved_gpus = 1024;

/// A value and its place in the document. Asking for the wrong type throws, naming the place.
class Field {
 public:
  Field(const Json& value, std::string place) : value_(&value), place_(std::move(place)) {}

  Field operator[](std::string_view key) const {
    return {(*value_)[key], format_text("{}{}{}", place_, place_.empty() ? "" : ".", key)};
  }
  bool is_null() const { return value_->is_null(); }

  [[noreturn]] void refuse(std::string_view what) const {
    throw std::invalid_argument(format_text("the profile is damaged: {} {}", place_, what));
  }

  std::string text() const { return plain_text(required(value_->as_string(), "text")); }
  bool flag() const { return required(value_->as_bool(), "true or false"); }
  std::uint64_t count() const { return required(value_->as_unsigned(), "a whole number of 0 or more"); }

  double number() const {
    const double value = required(value_->as_number(), "a number");
    if (std::abs(value) > 1e20) refuse("is out of range");
    return value;
  }

  double amount() const {
    if (number() < 0) refuse("is negative");
    return number();
  }
  std::optional<double> amount_if_known() const { return is_null() ? std::nullopt : std::optional(amount()); }

  int integer() const {
    const double value = number();
    if (value != std::floor(value) || value < std::numeric_limits<int>::min() ||
        value > std::numeric_limits<int>::max())
      refuse("is out of range");
    return static_cast<int>(value);
  }

  void require_list() const {
    if (value_->type() != Json::Type::array) refuse(is_null() ? "is missing" : "is not a list");
  }

  template <class Read>
  auto list(Read read) const {
    require_list();
    std::vector<decltype(read(*this))> items;
    items.reserve(value_->items().size());
    for (const Json& item : value_->items())
      items.push_back(read(Field(item, format_text("{}[{}]", place_, items.size()))));
    return items;
  }

 private:
  template <class T>
  T required(std::optional<T> value, std::string_view type) const {
    if (!value) refuse(is_null() ? "is missing" : format_text("is not {}", type));
    return *value;
  }

  const Json* value_;
  std::string place_;
};

Dim3 read_sizes(const Field& field) {
  const std::vector<std::uint64_t> sizes = field.list([](const Field& size) { return size.count(); });
  if (sizes.size() != 3) field.refuse("does not have three sizes");
  return {sizes[0], sizes[1], sizes[2]};
}

LaunchShape read_shape(const Field& shape) {
  return {.block = read_sizes(shape["block_shape"]),
          .grid = read_sizes(shape["grid_shape"]),
          .registers = shape["registers"].count(),
          .static_shared_bytes = shape["static_shared_bytes"].count(),
          .dynamic_shared_bytes = shape["dynamic_shared_bytes"].count(),
          .launches = shape["launches"].count(),
          .total_seconds = shape["total_seconds"].amount(),
          .occupancy_percent = shape["occupancy_percent"].amount_if_known(),
          .waves = shape["waves"].amount_if_known()};
}

template <class Item>
void require_traced_gpus(const Profile& profile, const std::vector<Item>& items, std::string_view list) {
  const auto stray = std::find_if(items.begin(), items.end(),
                                  [&](const Item& item) { return find_traced(profile, item.gpu) == nullptr; });
  if (stray != items.end())
    Field(Json(), format_text("{}[{}].gpu", list, stray - items.begin())).refuse("names no GPU that was traced");
}

KernelProfile read_kernel(const Field& kernel) {
  return {.name = kernel["name"].text(),
          .short_name = kernel["short_name"].text(),
          .symbol = kernel["symbol"].text(),
          .gpu = kernel["gpu"].integer(),
          .launches = kernel["launches"].count(),
          .total_seconds = kernel["total_seconds"].amount(),
          .shortest_seconds = kernel["shortest_seconds"].amount(),
          .longest_seconds = kernel["longest_seconds"].amount(),
          .share_percent = kernel["share_percent"].amount(),
          .shapes = kernel["shapes"].list(read_shape),
          .other_shapes_launches = kernel["other_shapes"]["launches"].count(),
          .other_shapes_seconds = kernel["other_shapes"]["total_seconds"].amount()};
}

CopyProfile read_copy(const Field& copy) {
  return {.gpu = copy["gpu"].integer(),
          .direction = copy["direction"].text(),
          .pageable = copy["pageable"].flag(),
          .count = copy["count"].count(),
          .bytes = copy["bytes"].count(),
          .total_seconds = copy["total_seconds"].amount()};
}

RangeProfile read_range(const Field& range) {
  return {.name = range["name"].text(),
          .count = range["count"].count(),
          .wall_seconds = range["wall_seconds"].number(),
          .kernel_seconds = range["kernel_seconds"].amount_if_known()};
}

void read_timeline(const Field& timeline, GpuProfile& gpu) {
  const auto amount = [](const Field& seconds) { return seconds.amount(); };
  const std::vector<double> kernels = timeline["kernel_seconds"].list(amount);
  const std::vector<double> copies = timeline["copy_seconds"].list(amount);
  if (kernels.size() != copies.size()) timeline.refuse("has lists of different lengths");
  gpu.timeline_start_seconds = timeline["start_seconds"].number();
  gpu.slice_seconds = timeline["slice_seconds"].amount();
  for (std::size_t slice = 0; slice < kernels.size(); ++slice) gpu.timeline.push_back({kernels[slice], copies[slice]});
}

std::optional<GpuProfile> read_traced_gpu(const Field& object) {
  const int index = object["index"].integer();
  if (index < 0) object["index"].refuse("is negative");
  if (!object["traced"].flag()) return std::nullopt;
  GpuProfile gpu{.index = index,
                 .span_seconds = object["span_seconds"].amount(),
                 .kernel_seconds = object["kernel_seconds"].amount(),
                 .copy_seconds = object["copy_seconds"].amount(),
                 .idle_seconds = object["idle_seconds"].amount(),
                 .warm_up_seconds = object["warm_up_seconds"].amount(),
                 .steady_idle_seconds = object["steady_idle_seconds"].amount(),
                 .steady_kernel_seconds = object["steady_kernel_seconds"].amount_if_known(),
                 .tracing_seconds = object["tracing_seconds"].amount(),
                 .one_off_idle_seconds = object["one_off_idle_seconds"].amount(),
                 .launches = object["launches"].count(),
                 .waits = object["waits"].count(),
                 .memsets = object["memsets"].count(),
                 .peak_allocated_is_lower_bound = object["peak_allocated_is_lower_bound"].flag()};
  if (const Field peak = object["peak_allocated_bytes"]; !peak.is_null()) gpu.peak_allocated_bytes = peak.count();
  if (object["timeline"].is_null()) return gpu;
  gpu.start_seconds = object["start_seconds"].number();
  read_timeline(object["timeline"], gpu);
  return gpu;
}

void require_profile(const Json& document) {
  const std::optional<double> schema = document["schema"].as_number();
  if (schema > recording::schema_version) {
    throw std::invalid_argument(format_text("schema {} is newer than this gpuscope reads ({}); update gpuscope",
                                            *schema, recording::schema_version));
  }
  const std::optional<std::string_view> kind = document["kind"].as_string();
  if (kind != "profile") {
    const std::string other = kind                                ? "a document of kind " + in_quotes(*kind)
                              : document.contains("wall_seconds") ? "a summary of samples"
                              : document.contains("traceEvents")  ? "a timeline for Perfetto"
                                                                  : "some other JSON";
    throw std::invalid_argument("not a profile, but " + other + ". 'gpuscope profile --json -o FILE' saves one");
  }
  if (schema != recording::schema_version) Field(document, "")["schema"].refuse("is missing or wrong");
  if (document["gpus"].items().size() > most_saved_gpus)
    throw std::invalid_argument(format_text("more GPUs than the limit of {}", most_saved_gpus));
}

/// `read_kernels` is given the document's list of them.
template <class ReadKernels>
ProfiledRun read_run(const Json& document, ReadKernels read_kernels) {
  require_profile(document);
  const Field root(document, "");
  root["start"].text();
  root["end"].text();
  root["wall_seconds"].amount();
  ProfiledRun run{{.summary = recording::summary_from_json(document),
                   .complete = root["complete"].flag(),
                   .dropped_records = root["dropped_records"].count(),
                   .cupti = root["cupti"].is_null() ? "" : root["cupti"].text(),
                   .delay_seconds = root["delay_seconds"].amount(),
                   .duration_seconds = root["duration_seconds"].amount_if_known()}};
  Profile& profile = run.profile;
  for (std::optional<GpuProfile>& gpu : root["gpus"].list(read_traced_gpu)) {
    if (gpu) profile.gpus.push_back(std::move(*gpu));
  }
  std::set<int> indices;
  for (const GpuSummary& gpu : profile.summary.gpus) {
    if (!indices.insert(gpu.index).second) root["gpus"].refuse(format_text("has GPU {} twice", gpu.index));
  }
  profile.kernels = read_kernels(root["kernels"]);
  require_traced_gpus(profile, profile.kernels, "kernels");
  profile.copies = root["copies"].list(read_copy);
  require_traced_gpus(profile, profile.copies, "copies");
  profile.ranges = root["ranges"].list(read_range);
  if (document.contains("program"))
    run.command = {root["program"].text(), {root["exit_status"].integer(), root["signal"].integer()}};
  return run;
}

ProfiledRun parse_profile(std::string_view text) {
  std::vector<KernelProfile> kernels;
  // It waits, since a document that is newer or of another kind is not damaged.
  std::exception_ptr damage;
  const Json document = parse_with_list(text, "kernels", [&](const Json& kernel) {
    try {
      if (!damage) kernels.push_back(read_kernel(Field(kernel, format_text("kernels[{}]", kernels.size()))));
    } catch (const std::invalid_argument&) {
      damage = std::current_exception();
    }
  });
  return read_run(document, [&](const Field& emptied) {
    emptied.require_list();
    if (damage) std::rethrow_exception(damage);
    return std::move(kernels);
  });
}

}  // namespace

ProfiledRun profile_from_json(const Json& document) {
  return read_run(document, [](const Field& kernels) { return kernels.list(read_kernel); });
}

ProfiledRun read_profile(LineReader& lines) {
  if (!recording::starts_like_profile(lines) && after_key(lines.peek(4096), R"("run_id")"))
    throw std::invalid_argument(lines.name() + ": not a profile, but a recording. Only profiles can be compared");
  const std::string text = lines.rest(largest_saved_profile);
  try {
    if (trim(text).empty()) throw std::invalid_argument("it is empty");
    if (!trim(text).starts_with('{') && after_key(text, R"("dropped_records")")) {
      throw std::invalid_argument(
          "other text comes before the profile. 'gpuscope profile --json -o FILE' keeps the command's output apart");
    }
    return parse_profile(text);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(format_text("{}: {}{}", lines.name(), error.what(), lines.encoding_advice()));
  }
}

void keep_gpus(Profile& profile, const std::vector<std::string>& selectors) {
  if (selectors.empty()) return;
  std::vector<GpuSummary>& gpus = profile.summary.gpus;
  if (gpus.empty()) throw std::invalid_argument("-i: the profile has no GPU");
  std::vector<Gpu> named(gpus.size());
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    named[i].index = gpus[i].index;
    named[i].uuid = named[i].id = gpus[i].id;
  }
  const Selection kept = select_gpus(named, selectors);
  check_selection(kept.problems);
  std::erase_if(gpus, [&](const GpuSummary& gpu) { return !kept.contains(gpu.index); });
  std::erase_if(profile.gpus, [&](const GpuProfile& gpu) { return !kept.contains(gpu.index); });
  std::erase_if(profile.kernels, [&](const KernelProfile& kernel) { return !kept.contains(kernel.gpu); });
  std::erase_if(profile.copies, [&](const CopyProfile& copy) { return !kept.contains(copy.gpu); });
}

}  // namespace gpuscope::profiling
