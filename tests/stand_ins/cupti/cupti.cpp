// Turns what the stand-in driver does into records and callbacks, as CUPTI 13.0 was seen to on an H200.
#include <atomic>
#include <string>
#include <type_traits>
#include <unordered_set>
#include <utility>

#include "stand_ins/cuda/tool.hpp"
#include "stand_ins/cupti/buffers.hpp"

namespace stand_in_cupti {
namespace {

using cupti::ActivityKind;
using cupti::DriverCall;
using gpuscope::cuda::Handle;
using stand_in_cuda::Call;
using stand_in_cuda::loaded_driver;
using stand_in_cuda::Operation;

constexpr cupti::Result error_max_limit_reached = 12;
thread_local std::uint32_t last_graph_launch = 0;

/// Each device has one context.
std::uint32_t context_of(const Operation& operation) { return operation.device + 1; }

struct Cupti final : stand_in_cuda::Tool {
  bool traces_kernels() override { return buffers.is_enabled(ActivityKind::concurrent_kernel); }
  bool traces_memory() override { return buffers.is_enabled(ActivityKind::memory2); }
  bool holds_buffers() override { return buffers.any_is_lent(); }

  void see(const Operation& operation) override {
    using enum Operation::Kind;
    if (silent) return;
    switch (operation.kind) {
      case start: return dump_devices();
      case kernel: return launch(operation);
      case copy:
      case memset: return add_copy(operation);
      case wait: buffers.finish_queued(); [[fallthrough]];
      case query: return add_wait(operation);
      case allocate:
      case free: return add_memory(operation);
      case lose: return buffers.lose(operation.amount);
      case call: return around({"cuGraphLaunch", operation.call}, [](std::uint32_t) {});
      case load: return announce_module(operation);
      case reset: break;
    }
    const cupti::ResourceData ending{reinterpret_cast<Handle>(std::uintptr_t{context_of(operation)})};
    call_back(cupti::Domain::resource, cupti::context_destroy_starting, &ending);
  }

  void begin(Call& call) override {
    if (call.id != DriverCall{}) call.correlation = ++calls_made;
    if (call.id == DriverCall::cuGraphLaunch) last_graph_launch = call.correlation;
    announce_call(call, 0);
  }

  void end(Call& call) override { announce_call(call, cupti::api_exit); }

  void announce_call(const Call& call, std::uint32_t site) {
    const cupti::CallbackData data{.site = site,
                                   .function_name = call.function,
                                   .parameters = call.parameters,
                                   .result = site == cupti::api_exit ? &call.result : nullptr,
                                   .symbol = call.symbol,
                                   .correlation = call.correlation};
    if (!silent) call_back(cupti::Domain::driver_api, static_cast<std::uint32_t>(call.id), &data);
  }

  void announce_module(const Operation& operation) {
    const cupti::ModuleData module{.cubin_bytes = operation.amount, .cubin = operation.name};
    const cupti::ResourceData data{.module = &module};
    call_back(cupti::Domain::resource, cupti::module_loaded, &data);
  }

  void dump_devices() {
    cupti::DeviceRecord record{};
    for (std::uint32_t device = 0; !silent && loaded_driver().describe(device, record); ++device) {
      buffers.add(ActivityKind::device, record);
    }
  }

  void launch(const Operation& operation) {
    const auto add = [&](std::uint32_t correlation) {
      const cupti::KernelRecord record{.registers = static_cast<std::uint16_t>(operation.registers),
                                       .start = operation.start + clock_offset,
                                       .end = operation.end + clock_offset,
                                       .device = operation.device,
                                       .context = context_of(operation),
                                       .stream = operation.stream,
                                       .grid = operation.grid,
                                       .block = operation.block,
                                       .static_shared = operation.static_shared,
                                       .dynamic_shared = operation.dynamic_shared,
                                       .correlation = correlation,
                                       .name = kept(operation.name),
                                       .graph_node = operation.in_graph ? 1U : 0U};
      buffers.add(ActivityKind::concurrent_kernel, record, operation.queued, operation.in_graph && traced_a_graph);
    };
    if (operation.in_graph && traces_kernels()) traced_a_graph = true;
    if (operation.in_graph) return add(last_graph_launch);
    if (operation.correlation != 0) return add(operation.correlation);
    const cupti::LaunchParameters parameters{.shape = {operation.grid, operation.block, operation.dynamic_shared}};
    around({"cuLaunchKernel", DriverCall::cuLaunchKernel, &parameters, operation.name}, add);
  }

  void add_copy(const Operation& operation) {
    using enum cupti::MemcpyKind;
    const auto host = operation.pageable ? cupti::MemoryKind::pageable : cupti::MemoryKind{2};
    const auto side = [&](cupti::MemcpyKind on_host) {
      return operation.direction == on_host || operation.direction == htoh ? host : cupti::MemoryKind::device;
    };
    const ActivityKind kind = operation.kind == Operation::Kind::memset ? ActivityKind::memset
                              : operation.direction == ptop             ? ActivityKind::memcpy2
                                                                        : ActivityKind::memcpy;
    buffers.add(kind, cupti::MemcpyRecord{kind, operation.direction, side(htod), side(dtoh), operation.amount,
                                          operation.start + clock_offset, operation.end + clock_offset,
                                          operation.device, context_of(operation), operation.stream});
  }

  void add_wait(const Operation& operation) {
    buffers.add(ActivityKind::synchronization, cupti::SynchronizationRecord{{},
                                                                            cupti::SynchronizationType{3},
                                                                            operation.start + clock_offset,
                                                                            operation.end + clock_offset,
                                                                            ++calls_made,
                                                                            context_of(operation)});
  }

  void add_memory(const Operation& operation) {
    using enum cupti::MemoryOperation;
    const bool frees = operation.kind == Operation::Kind::free, mapped = operation.mapped;
    const bool is_variable = operation.memory == cupti::MemoryKind::device_static;
    buffers.add(ActivityKind::memory2,
                cupti::MemoryRecord{.operation = frees ? release : allocation,
                                    .memory_kind = static_cast<std::uint32_t>(operation.memory),
                                    .address = operation.address,
                                    .bytes = operation.amount,
                                    .time = operation.start + clock_offset,
                                    .device = mapped && frees ? INT32_MAX : operation.device,
                                    .context = mapped ? cupti::no_context : context_of(operation),
                                    .name = is_variable ? kept(operation.name) : nullptr});
  }

  /// Runs `body` between the two callbacks of a driver call.
  template <class Body>
  void around(Call call, Body body) {
    begin(call);
    body(call.correlation);
    end(call);
  }

  void call_back(cupti::Domain domain, std::uint32_t id, const void* data) {
    std::unique_lock lock(mutex);
    if (!callbacks.contains({domain, id}) && !whole_domains.contains(domain)) return;
    const auto [function, user] = subscriber;
    lock.unlock();
    function(user, domain, id, data);
  }

  const char* kept(const char* name) {
    const std::lock_guard lock(mutex);
    return name != nullptr ? names.emplace(name).first->c_str() : nullptr;
  }

  void unsubscribe() {
    const std::lock_guard lock(mutex);
    subscriber = {};
    callbacks.clear();
    whole_domains.clear();
  }

  const bool silent = loaded_driver().number("cupti_silent", 0) != 0;
  const std::uint64_t clock_offset = loaded_driver().number("cupti_clock_offset", 0);
  std::atomic<std::uint32_t> calls_made{static_cast<std::uint32_t>(loaded_driver().number("cupti_calls_made", 0))};
  Buffers buffers;
  /// Such a graph goes on making records when tracing is off.
  std::atomic<bool> traced_a_graph{false};

  std::mutex mutex;
  std::pair<cupti::Callback*, void*> subscriber;
  std::set<std::pair<cupti::Domain, std::uint32_t>> callbacks;
  std::set<cupti::Domain> whole_domains;
  std::unordered_set<std::string> names;
};

Cupti& state() {
  static auto* const only = new Cupti;
  return *only;
}

/// Obeys the description's `fail`, `hang`, `delay` and `log`.
template <class Action>
cupti::Result answer(const char* function, Action action) {
  cupti::Result result = loaded_driver().enter(function);
  if (result == cupti::success) {
    if constexpr (std::is_void_v<decltype(action())>) {
      action();
    } else {
      result = action();
    }
  }
  return result;
}

void enable_kind(ActivityKind kind, bool dump) {
  loaded_driver().attach(&state());
  const bool was_enabled = state().buffers.is_enabled(kind);
  state().buffers.enable(kind, true);
  if (kind == ActivityKind::device && (dump || !was_enabled)) state().dump_devices();
}

}  // namespace

STAND_IN_EXPORT int cuptiGetVersion(std::uint32_t* version) {
  return answer(__func__, [&] { *version = static_cast<std::uint32_t>(loaded_driver().number("cupti", 130001)); });
}

STAND_IN_EXPORT int cuptiGetResultString(cupti::Result result, const char** text) {
  *text = result == cupti::error_not_initialized ? "CUPTI_ERROR_NOT_INITIALIZED" : "CUPTI_ERROR_UNKNOWN";
  return cupti::success;
}

STAND_IN_EXPORT int cuptiGetTimestamp(std::uint64_t* nanoseconds) {
  return answer(__func__, [&] { *nanoseconds = stand_in_cuda::time_now() + state().clock_offset; });
}

STAND_IN_EXPORT int cuptiGetContextId(Handle context, std::uint32_t* id) {
  return answer(__func__, [&] { *id = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(context)); });
}

STAND_IN_EXPORT int cuptiActivityRegisterCallbacks(cupti::BufferRequested* requested,
                                                   cupti::BufferCompleted* completed) {
  return answer(__func__, [&] { state().buffers.register_callbacks(requested, completed); });
}

STAND_IN_EXPORT int cuptiActivityEnable(ActivityKind kind) {
  return answer(__func__, [&] { enable_kind(kind, false); });
}

STAND_IN_EXPORT int cuptiActivityEnableAndDump(ActivityKind kind) {
  return answer(__func__, [&] { enable_kind(kind, true); });
}

STAND_IN_EXPORT int cuptiActivityDisable(ActivityKind kind) {
  return answer(__func__, [&] { state().buffers.enable(kind, false); });
}

STAND_IN_EXPORT int cuptiActivityFlushAll(std::uint32_t flags) {
  return answer(__func__, [&] {
    return state().buffers.flush(flags == cupti::flush_forced) ? cupti::success : cupti::error_not_initialized;
  });
}

STAND_IN_EXPORT int cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t used_bytes, cupti::Activity** record) {
  auto* const next =
      *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + record_bytes((*record)->kind);
  if (next >= buffer + used_bytes) return error_max_limit_reached;
  *record = reinterpret_cast<cupti::Activity*>(next);
  return cupti::success;
}

STAND_IN_EXPORT int cuptiActivityGetNumDroppedRecords(Handle /*context*/, std::uint32_t /*stream*/,
                                                      std::size_t* count) {
  *count = state().buffers.take_lost();
  return cupti::success;
}

STAND_IN_EXPORT int cuptiSubscribe(cupti::Subscriber* subscriber, cupti::Callback* callback, void* user) {
  return answer(__func__, [&] {
    const std::lock_guard lock(state().mutex);
    if (state().subscriber.first != nullptr) return cupti::error_multiple_subscribers_not_supported;
    loaded_driver().attach(&state());
    state().subscriber = {callback, user};
    *subscriber = &state();
    return cupti::success;
  });
}

STAND_IN_EXPORT int cuptiUnsubscribe(cupti::Subscriber /*subscriber*/) {
  return answer(__func__, [] { state().unsubscribe(); });
}

STAND_IN_EXPORT int cuptiEnableCallback(std::uint32_t enable, cupti::Subscriber /*subscriber*/, cupti::Domain domain,
                                        std::uint32_t id) {
  return answer(__func__, [&] {
    const std::lock_guard lock(state().mutex);
    state().callbacks.erase({domain, id});
    if (enable != 0 && state().subscriber.first != nullptr) state().callbacks.emplace(domain, id);
  });
}

STAND_IN_EXPORT int cuptiEnableDomain(std::uint32_t enable, cupti::Subscriber /*subscriber*/, cupti::Domain domain) {
  return answer(__func__, [&] {
    const std::lock_guard lock(state().mutex);
    state().whole_domains.erase(domain);
    if (enable != 0 && state().subscriber.first != nullptr) state().whole_domains.insert(domain);
  });
}

}  // namespace stand_in_cupti
