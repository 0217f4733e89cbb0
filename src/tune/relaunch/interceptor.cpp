#include "tune/relaunch/interceptor.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "platform/threads.hpp"
#include "support/phrase.hpp"
#include "support/unicode.hpp"
#include "tune/relaunch/other_threads.hpp"
#include "tune/relaunch/stopped_launch.hpp"

namespace gpuscope::relaunch {
namespace {

using namespace std::chrono_literals;

/// Memory that a kernel can change, and that no record of CUPTI's lets us save.
struct UnsavedMemory {
  std::string_view sign;  ///< The driver's function that opens it.
  std::string_view code, what;
  /// Others use it too, so it must not be written to even when nothing is compared.
  bool is_shared;
};

constexpr std::array<UnsavedMemory, 7> unsaved_memories{{
    {"cuIpcOpenMemHandle", "external_memory", phrase("memory of another process (cudaIpcOpenMemHandle)"), true},
    {"cuMemPoolImportPointer", "external_memory", phrase("memory of another process (cudaMemPoolImportPointer)"), true},
    {"cuMemImportFromShareableHandle", "external_memory",
     phrase("memory of another process (cuMemImportFromShareableHandle)"), true},
    {"cuImportExternalMemory", "external_memory", phrase("memory of another API (cudaImportExternalMemory)"), true},
    {"cuGraphicsMapResources", "external_memory", phrase("memory of a graphics API (cudaGraphicsMapResources)"), true},
    {"cuSurfObjectCreate", "surface", phrase("a surface, whose array cannot be saved"), false},
    {"malloc", "device_heap", phrase("malloc or new in device code, whose heap cannot be saved"), false},
}};

std::optional<LaunchCall> launch_of(const cupti::CallbackData& data) {
  std::string_view function = data.function_name;
  const bool per_thread_stream = function.ends_with("_ptsz");
  if (per_thread_stream) function = function.substr(0, function.rfind('_'));
  LaunchCall call{.symbol = data.symbol != nullptr ? data.symbol : ""};
  const auto take_shape = [&](const cuda::LaunchShape& shape, cuda::Handle stream) {
    call.shape = {{shape.grid[0], shape.grid[1], shape.grid[2]},
                  {shape.block[0], shape.block[1], shape.block[2]},
                  shape.shared_bytes};
    call.stream = stream == nullptr && per_thread_stream ? cuda::stream_per_thread() : stream;
  };
  call.cooperative = function == "cuLaunchCooperativeKernel";
  if (call.cooperative || function == "cuLaunchKernel") {
    const auto& given = *static_cast<const cupti::LaunchParameters*>(data.parameters);
    take_shape(given.shape, given.stream);
    call.function = given.function;
    call.arguments = given.arguments;
    // The cooperative call's parameters end before this one.
    if (!call.cooperative) call.extra = given.extra;
    return call;
  }
  if (function != "cuLaunchKernelEx") return std::nullopt;
  const auto& given = *static_cast<const cupti::LaunchExParameters*>(data.parameters);
  if (given.config == nullptr) return std::nullopt;
  take_shape(given.config->shape, given.config->stream);
  call.function = given.function;
  call.arguments = given.arguments;
  call.extra = given.extra;
  for (const cuda::LaunchAttribute& attribute : std::span(given.config->attributes, given.config->attribute_count)) {
    const auto& value = attribute.value;
    if (attribute.id == cuda::launch_attribute::cooperative && value[0] != 0) call.cooperative = true;
    if (attribute.id == cuda::launch_attribute::cluster_dimension && value[0] * value[1] * value[2] > 1)
      call.in_clusters = true;
  }
  return call;
}

class Interceptor {
 public:
  explicit Interceptor(StopRequest request)
      : request_(std::move(request)), outbox_(request_.address), inbox_([this](const Message& message) {
          if (message.says(say::release)) released_ = true;
          // A launcher may have put this process out of reach of gpuscope's signal.
          if (message.fields.is_null() && !released_) std::_Exit(1);
        }) {}

  /// Never destroyed: CUPTI may call back until the very end.
  static inline Interceptor* instance = nullptr;

  void start() {
    if (!send(outbox_, say::hello, Json::object({{"address", inbox_.address()}})) || request_.stops.empty()) return;
    try {
      subscribe();
    } catch (const std::runtime_error& error) {
      send(outbox_, say::trouble, Json::object({{"message", error.what()}}));
    }
  }

 private:
  void subscribe() {
    cupti_ = cupti::load(request_.usable, driver_.version());
    const auto require = [&](cupti::Result result) {
      if (result == cupti::success) return;
      throw std::runtime_error(
          result == cupti::error_multiple_subscribers_not_supported
              ? phrase("Another profiler, such as torch.profiler, holds CUPTI in this process. Take it out of the "
                       "program.")
              : phrase("{} could not follow the program: {}.", plain_text(cupti_.path), cupti_.error_text(result)));
    };
    cupti::Subscriber subscriber = nullptr;
    require(cupti_.cuptiSubscribe(&subscriber, on_callback, this));
    require(cupti_.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer_back));
    require(cupti_.cuptiActivityEnable(cupti::ActivityKind::memory2));
    require(cupti_.cuptiEnableCallback(1, subscriber, cupti::Domain::resource, cupti::module_loaded));
    require(cupti_.cuptiEnableDomain(1, subscriber, cupti::Domain::driver_api));
  }

  static void lend_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
    *bytes = std::size_t{64} << 10U;
    *buffer = static_cast<std::uint8_t*>(std::malloc(*bytes));
    *most_records = 0;
  }

  static void take_buffer_back(cuda::Handle, std::uint32_t, std::uint8_t* buffer, std::size_t,
                               std::size_t used_bytes) try {
    const std::unique_ptr<std::uint8_t, decltype(&std::free)> owned(buffer, std::free);
    cupti::Activity* record = nullptr;
    while (used_bytes > 0 &&
           instance->cupti_.cuptiActivityGetNextRecord(buffer, used_bytes, &record) == cupti::success) {
      if (record->kind != cupti::ActivityKind::memory2) continue;
      instance->allocations_.note(reinterpret_cast<const cupti::MemoryRecord&>(*record));
      ++instance->memory_records_;
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): nothing may be thrown into CUPTI.
  }

  static void on_callback(void* self, cupti::Domain domain, std::uint32_t /*id*/, const void* data) try {
    auto& interceptor = *static_cast<Interceptor*>(self);
    if (interceptor.fork_watch_.forked()) return;
    if (domain == cupti::Domain::resource) {
      interceptor.note_module(*static_cast<const cupti::ResourceData*>(data)->module);
    } else {
      interceptor.on_driver_call(*static_cast<const cupti::CallbackData*>(data));
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): nothing may be thrown into the driver.
  }

  void note_module(const cupti::ModuleData& module) {
    using namespace std::string_view_literals;
    if (std::string_view(module.cubin, module.cubin_bytes).find("\0malloc\0"sv) != std::string_view::npos)
      note_sign("malloc");
  }

  void note_sign(std::string_view sign) {
    for (std::size_t i = 0; i < unsaved_memories.size(); ++i) {
      if (sign.starts_with(unsaved_memories[i].sign)) unsaved_in_use_[i] = true;
    }
  }

  void on_driver_call(const cupti::CallbackData& call) {
    // Our own calls come here too, from within the program's. So does the end of the cuInit that loaded us.
    thread_local int depth = 0;
    if (call.site != cupti::api_exit) {
      if (depth++ > 0) return;
      others_.enter();
      if (const std::optional<LaunchCall> launch = launch_of(call)) on_launch(*launch);
    } else if (depth > 0) {
      if (--depth > 0) return;
      const std::string_view function = call.function_name;
      if (*call.result == cuda::success) note_sign(function);
      if (*call.result == cuda::success && function.starts_with("cuStreamBeginCapture")) ++captures_;
      if (function.starts_with("cuStreamEndCapture") && captures_ > 0) --captures_;
      others_.leave();
    }
  }

  void on_launch(const LaunchCall& call) {
    int captured = 0;
    if (captures_ > 0) driver_.api().cuStreamIsCapturing(call.stream, &captured);
    // The first run saw neither: programs launch an empty grid when they have no work, and the driver refuses it.
    if (captured != 0 || call.shape.grid.count() == 0) return;
    std::unique_lock lock(counting_);
    std::vector<Stop>& stops = request_.stops;
    if (std::none_of(stops.begin(), stops.end(), [&](const Stop& stop) { return stop.symbol == call.symbol; })) return;
    const std::uint64_t number = ++launches_[std::string(call.symbol)];
    const auto due = std::find_if(stops.begin(), stops.end(), [&](const Stop& stop) {
      return stop.symbol == call.symbol && stop.launch <= number;
    });
    // Waiting for the GPU would spoil a graph that is being recorded, so the stop moves to a later launch.
    if (due == stops.end() || captures_ > 0) return;
    const std::size_t id = due->id;
    stops.erase(due);
    lock.unlock();

    others_.hold();
    const std::unique_ptr<OtherThreads, void (*)(OtherThreads*)> held(&others_,
                                                                      [](OtherThreads* all) { all->release(); });
    cuda::Device device = 0;
    driver_.api().cuCtxGetDevice(&device);
    send(outbox_, say::stopped,
         Json::object({{"stop", id},
                       {"launch", number},
                       {"shape", to_json(call.shape)},
                       {"gpu", Json::object({{"name", driver_.name(device)}, {"uuid", driver_.uuid(device)}})}}));
    serve(call);
  }

  /// Until gpuscope lets the program go on, or has gone.
  void serve(LaunchCall call) {
    std::optional<StoppedLaunch> launch;
    for (bool resumed = false; !resumed && !released_;) {
      const std::optional<Message> request = inbox_.next(1s);
      if (!request && !outbox_.write(" ", std::chrono::steady_clock::now())) return;
      if (!request || request->says(say::release)) continue;
      resumed = request->says(say::resume);
      Json reply;
      try {
        reply = answer(*request, call, launch);
      } catch (const Refusal& refusal) {
        reply = Json::object({{"refusal", refusal.code()}, {"message", refusal.what()}});
      } catch (const std::exception& error) {
        reply = Json::object({{"fault", error.what()}});
      }
      // gpuscope tells what a try printed from the program's own output by when it arrives.
      if (!request->says(say::run)) std::fflush(stdout);
      send(outbox_, say::reply, std::move(reply));
    }
  }

  Json answer(const Message& request, LaunchCall& call, std::optional<StoppedLaunch>& launch) {
    const Json& fields = request.fields;
    if (request.says(say::run))
      return launch.value().run(shape_from_json(fields["shape"]), fields["checked"].as_bool() == true);
    if (request.says(say::settle)) {
      settle(call);
      return Json::object();
    }
    if (request.says(say::learn)) {
      const auto check = static_cast<OutputCheck>(fields["check"].as_unsigned().value());
      const bool saves_all = require_saveable(check);
      return launch.emplace(driver_, call, all_allocations())
          .learn(check, fields["tolerance"].as_number().value())
          .set("saves_all", saves_all);
    }
    // Both of the others restore whatever has been saved.
    const bool strayed = launch && launch->saw_stray_writes();
    if (launch) launch->restore();
    launch.reset();
    return Json::object({{"saw_stray_writes", strayed}});
  }

  void settle(LaunchCall& call) {
    const cuda::Api& api = driver_.api();
    driver_.require(api.cuCtxSynchronize());
    if (!others_.wait_until_held(2s) || captures_ > 0) {
      throw Refusal("other_threads",
                    phrase("another thread stayed at work in CUDA, so the memory would not hold still"));
    }
    driver_.require(api.cuCtxSynchronize());
    // The runtime passes a kernel of no context. Asking for its function also loads its module, with its variables.
    cuda::Handle function = nullptr;
    if (api.cuKernelGetFunction(&function, call.function) == cuda::success) call.function = function;
    const std::uint64_t cluster_width =
        driver_.kernel_attribute(call.function, cuda::function_attribute::required_cluster_width).value_or(0);
    if (call.cooperative) {
      throw Refusal("cooperative_launch",
                    phrase("it is a cooperative launch, whose blocks must all be resident at once"));
    }
    if (call.in_clusters || cluster_width > 0) {
      throw Refusal("cluster_launch", phrase("it is launched in clusters, whose blocks share their memory"));
    }
  }

  /// False if some memory is not saved, which is allowed only where no result is compared.
  bool require_saveable(OutputCheck check) const {
    bool saves_all = true;
    for (std::size_t i = 0; i < unsaved_memories.size(); ++i) {
      const UnsavedMemory& memory = unsaved_memories[i];
      if (!unsaved_in_use_[i]) continue;
      if (memory.is_shared || check != OutputCheck::none) {
        throw Refusal(std::string(memory.code), phrase("the program uses {:s}", memory.what));
      }
      saves_all = false;
    }
    return saves_all;
  }

  std::vector<Allocation> all_allocations() {
    // A profiler that the program starts takes the records over without a word, so we see whether one of ours comes.
    cupti_.cuptiActivityFlushAll(cupti::flush_forced);
    const std::uint64_t records = memory_records_;
    cuda::DevicePointer probe = 0;
    if (driver_.api().cuMemAlloc_v2(&probe, std::size_t{1}) != cuda::success) throw no_memory_left();
    driver_.require(driver_.api().cuMemFree_v2(probe));
    cupti_.cuptiActivityFlushAll(cupti::flush_forced);
    if (memory_records_ == records) {
      throw Refusal("other_profiler",
                    phrase("CUPTI does not report the program's allocations, as when it runs a profiler of its own"));
    }
    return allocations_.reachable(driver_);
  }

  StopRequest request_;
  platform::ForkWatch fork_watch_;
  cuda::Driver driver_;
  cupti::Library cupti_;
  AllocationList allocations_;
  OtherThreads others_;
  std::mutex counting_;  ///< Guards the stops and the counts.
  std::map<std::string, std::uint64_t> launches_;
  std::atomic<std::uint64_t> memory_records_{0};
  std::atomic<int> captures_{0};
  std::array<std::atomic<bool>, unsaved_memories.size()> unsaved_in_use_{};
  std::atomic<bool> released_{false};
  platform::ChannelWriter outbox_;
  Inbox inbox_;
};

}  // namespace

void start_intercepting(StopRequest request) {
  Interceptor::instance = new Interceptor(std::move(request));
  Interceptor::instance->start();
}

}  // namespace gpuscope::relaunch
