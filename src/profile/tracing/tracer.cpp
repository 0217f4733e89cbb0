#include "profile/tracing/tracer.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "catalog/versions.hpp"
#include "cuda/driver.hpp"
#include "platform/environment.hpp"
#include "platform/in_time.hpp"
#include "platform/processes.hpp"
#include "platform/threads.hpp"
#include "platform/ticker.hpp"
#include "profile/tracing/activity_buffers.hpp"
#include "profile/tracing/driver_calls.hpp"
#include "support/format.hpp"
#include "support/phrase.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope::profiling {
namespace {

using namespace std::chrono_literals;
using Cause = event::Trouble::Cause;

/// A buffer comes back one or two flushes after its last kernel, so a killed process loses about a quarter second.
constexpr std::chrono::milliseconds flush_period = 100ms;
/// How long the end of tracing waits for a gpuscope that has stopped reading.
constexpr std::chrono::milliseconds longest_silence = 2s;

constexpr std::array traced_kinds{cupti::ActivityKind::concurrent_kernel, cupti::ActivityKind::memcpy,
                                  cupti::ActivityKind::memcpy2,           cupti::ActivityKind::memset,
                                  cupti::ActivityKind::synchronization,   cupti::ActivityKind::memory2};

/// What needs CUDA's driver and CUPTI loaded.
struct Attachment {
  Attachment(const cupti::Releases& usable, Outbox& outbox)
      : cupti(cupti::load(usable, driver.version())), buffers(cupti, outbox), calls(cupti, outbox) {}

  cuda::Driver driver;
  cupti::Library cupti;
  ActivityBuffers buffers;
  DriverCalls calls;
};

class Tracer {
 public:
  /// Never destroyed: CUPTI may call back until the very end.
  static Tracer& instance() {
    static std::atomic<Tracer*> current{new Tracer};
    Tracer* tracer = current;
    // A child can start CUDA if its parent had not. It needs locks of its own, and none of the parent's ranges.
    if (tracer->fork_watch_.forked() && !tracer->started_ && !tracer->attachment_) {
      auto own = std::make_unique<Tracer>();
      own->parents_ = tracer;
      own->ranges_begun_ = tracer->ranges_begun_;
      if (current.compare_exchange_strong(tracer, own.get())) tracer = own.release();
    }
    return *tracer;
  }

  bool start(const TracingRequest& request) {
    if (fork_watch_.forked() || started_.exchange(true)) return false;
    request_ = request;
    phase_ = time_now() < request.until ? Phase::waiting : Phase::ended;
    if (phase_ == Phase::ended) return true;
    outbox_.connect(request.address);
    const std::optional<cupti::Unusable> failure = attach();
    Outbox::Batch(outbox_).add(event::Hello{platform::own_pid()}, attachment_ ? attachment_->cupti.path : "");
    outbox_.send(0ms);
    const auto delay =
        std::chrono::ceil<std::chrono::milliseconds>(std::chrono::nanoseconds(request.from - time_now()));
    if (failure) {
      using enum cupti::Unusable::Cause;
      give_up(failure->cause == too_old   ? Cause::cupti_too_old
              : failure->cause == too_new ? Cause::cupti_too_new
                                          : Cause::no_cupti,
              failure->what());
    } else if (outbox_.reader_is_gone()) {
      phase_ = Phase::ended;
    } else if (delay > 0ms || begin()) {
      ticker_.emplace(delay > 0ms ? delay : flush_period, [this] { return tick(); });
    }
    return true;
  }

  void stop() {
    if (fork_watch_.forked()) return;
    ticker_.reset();
    if (phase_ == Phase::tracing) attachment_->driver.api().cuCtxSynchronize();
    end(true);
    if (attachment_) attachment_->calls.unsubscribe();
    outbox_.disconnect();
    started_ = false;
  }

  void stop_at_exit() {
    if (fork_watch_.forked()) return;
    // On another thread, because exit() may have been called with one of CUPTI's locks held.
    const std::optional<bool> ended = platform::in_time(3s, [this] {
      // Also where tracing has ended, since the last tick may not yet have said so.
      ticker_.reset();
      return post_end(true);
    });
    // The last tick may still be sending to a slow reader.
    if (ended.has_value() || sending_last_) outbox_.drain(longest_silence);
  }

  std::uint64_t begin_range(const TracingRequest& request, std::string_view name, bool of_library) {
    const Time now = time_now();
    if (fork_watch_.forked() || now < request.from || now >= request.until || phase_ == Phase::ended) {
      return 0;
    }
    // A library's ranges alone are not worth shutting out the program's own profiler.
    if (!follow_launches_ && (!of_library || subscribed_)) follow_launches();
    Outbox::Batch batch(outbox_);
    batch.add_if_room(event::RangeBegin{now, ++ranges_begun_, last_launch(), batch.range_id(name),
                                        std::hash<std::thread::id>{}(std::this_thread::get_id())});
    return ranges_begun_;
  }

  void end_range(std::uint64_t range) {
    if (range == 0 || fork_watch_.forked()) return;
    const bool launches_known = !has_records_to_come() || attachment_->calls.follows_launches();
    Outbox::Batch batch(outbox_);
    batch.add_if_room(event::RangeEnd{time_now(), range, last_launch(), launches_known});
  }

 private:
  enum class Phase : std::uint8_t { waiting, tracing, draining, ended };

  std::optional<cupti::Unusable> attach() {
    try {
      if (!attachment_) attachment_ = std::make_unique<Attachment>(request_.usable, outbox_);
      return std::nullopt;
    } catch (const cupti::Unusable& error) {
      return error;
    }
  }

  bool begin() {
    const cupti::Library& cupti = attachment_->cupti;
    DriverCalls& calls = attachment_->calls;
    // A flush fails unless someone has asked for records. PyTorch may subscribe long before it profiles.
    if (cupti.cuptiActivityFlushAll(0) == cupti::success && calls.another_has_subscribed()) {
      return give_up(Cause::other_profiler, phrase("Another profiler, such as torch.profiler, holds CUPTI in this "
                                                   "process, and CUPTI serves only one. Take it out of the program."));
    }
    attachment_->buffers.compare_clocks();
    attachment_->buffers.keep_returned(false);
    attachment_->buffers.resume();
    cupti::Result result = cupti.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer_back);
    if (result == cupti::success) result = cupti.cuptiActivityEnable(traced_kinds.front());
    if (result != cupti::success) {
      attachment_->buffers.end();
      return give_up(
          Cause::cupti_failed,
          phrase("{} could not trace: {}.{:s}", plain_text(cupti.path), cupti.error_text(result),
                 result == cupti::error_not_initialized ? phrase(" It may be too new for the driver.") : ""));
    }
    if (cupti.cuptiActivityEnableAndDump(cupti::ActivityKind::device) != cupti::success) {
      cupti.cuptiActivityEnable(cupti::ActivityKind::device);
    }
    for (const cupti::ActivityKind kind : std::span(traced_kinds).subspan(1)) {
      if (cupti.cuptiActivityEnable(kind) != cupti::success && kind == cupti::ActivityKind::memory2) {
        Outbox::Batch(outbox_).add(event::Memory{.change = event::Memory::Change::unseen});
      }
    }
    // A program that brings its own CUPTI may want to subscribe, so we do only when we must.
    subscribed_ = !cupti.was_loaded && calls.follow_contexts();
    phase_ = Phase::tracing;
    if (follow_launches_ || (subscribed_ && has_ranges())) follow_launches();
    return true;
  }

  platform::Ticker::Wait tick() {
    if (phase_ == Phase::waiting && !begin()) return std::nullopt;
    if (phase_ == Phase::tracing && (time_now() >= request_.until || outbox_.reader_is_gone())) disable();
    if (!flush(0)) return std::nullopt;
    outbox_.send(flush_period / 2);
    const auto left = std::chrono::nanoseconds(request_.until - time_now());
    if (phase_ == Phase::tracing)
      return std::clamp(std::chrono::ceil<std::chrono::milliseconds>(left), 1ms, flush_period);
    if (!attachment_->buffers.all_but_late_are_back()) return flush_period;
    end(false);
    attachment_->calls.follow_launches(false);
    return std::nullopt;
  }

  /// False, and no more calls to CUPTI, if another profiler has put its buffers in place of ours. CUPTI gives no
  /// word of that, so when it has neither taken nor returned a buffer since the last flush, we ask for a record and see
  /// who gets it.
  bool flush(std::uint32_t flags) {
    const cupti::Library& cupti = attachment_->cupti;
    const ActivityBuffers& buffers = attachment_->buffers;
    cupti.cuptiActivityFlushAll(flags);
    if (std::exchange(traffic_seen_, buffers.traffic()) != buffers.traffic() && flags == 0) return true;
    // The record could also go into a buffer that CUPTI keeps until a long kernel has ended.
    if (phase_ != Phase::tracing || traffic_seen_ == 0 || (flags == 0 && !buffers.all_are_back())) return true;
    if (cupti.cuptiActivityEnableAndDump(cupti::ActivityKind::device) != cupti::success) return true;
    cupti.cuptiActivityFlushAll(flags);
    if (std::exchange(traffic_seen_, buffers.traffic()) != buffers.traffic()) return true;
    return give_up(Cause::other_profiler,
                   phrase("The program started a profiler of its own, such as torch.profiler, and CUPTI serves only "
                          "one: from then on nothing was traced. Take that profiler out for a whole profile."));
  }

  /// CUPTI then stays in the process, idle. cuptiFinalize would take it out, but can corrupt the program's heap.
  void disable() {
    phase_ = Phase::draining;
    attachment_->buffers.keep_returned(true);
    attachment_->buffers.end();
    for (const cupti::ActivityKind kind : traced_kinds) attachment_->cupti.cuptiActivityDisable(kind);
    attachment_->cupti.cuptiActivityDisable(cupti::ActivityKind::device);
  }

  void end(bool with_flush) {
    if (!post_end(with_flush)) return;
    sending_last_ = true;
    outbox_.drain(longest_silence);
    sending_last_ = false;
  }

  /// False if tracing had ended before.
  bool post_end(bool with_flush) {
    if (with_flush && has_records_to_come()) {
      attachment_->buffers.keep_returned(true);
      flush(cupti::flush_forced);
    }
    if (phase_ == Phase::tracing) disable();
    if (phase_.exchange(Phase::ended) == Phase::ended) return false;
    Outbox::Batch(outbox_).add(event::Goodbye{time_now()});
    return true;
  }

  bool give_up(Cause cause, std::string_view message) {
    Outbox::Batch(outbox_).add(event::Trouble{cause}, message);
    // Nothing is disabled, since it may be another profiler's by now.
    phase_ = Phase::waiting;
    end(false);
    return false;
  }

  void follow_launches() {
    follow_launches_ = true;
    if (phase_ == Phase::tracing) attachment_->calls.follow_launches(true);
  }

  bool has_ranges() {
    const Outbox::Batch guard(outbox_);
    return ranges_begun_ > 0;
  }

  bool has_records_to_come() const {
    const Phase phase = phase_;
    return phase == Phase::tracing || phase == Phase::draining;
  }

  std::uint32_t last_launch() const { return has_records_to_come() ? attachment_->calls.last_launch() : 0; }

  static void lend_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
    *buffer = instance().attachment_->buffers.lend(*bytes);
    *most_records = 0;
  }

  static void take_buffer_back(cuda::Handle context, std::uint32_t stream, std::uint8_t* buffer, std::size_t bytes,
                               std::size_t used_bytes) try {
    instance().attachment_->buffers.take_back(context, stream, buffer, bytes, used_bytes);
    instance().outbox_.send(0ms);
  } catch (...) {  // NOLINT(bugprone-empty-catch): nothing may be thrown into CUPTI.
  }

  platform::ForkWatch fork_watch_;
  const Tracer* parents_ = nullptr;  ///< So that leak checkers still reach it.
  Outbox outbox_;
  TracingRequest request_;
  std::unique_ptr<Attachment> attachment_;
  std::optional<platform::Ticker> ticker_;
  std::atomic<Phase> phase_{Phase::waiting};
  std::atomic<bool> started_{false}, subscribed_{false}, follow_launches_{false}, sending_last_{false};
  std::uint64_t traffic_seen_ = 0;
  std::uint64_t ranges_begun_ = 0;  ///< The outbox's lock guards it.
};

}  // namespace

std::string to_text(const TracingRequest& request) {
  return format_text("{},{},{},{},{}", request.address, request.from, request.until, to_string(request.usable.oldest),
                     request.usable.newest_major);
}

std::optional<TracingRequest> request_in_environment() {
  const std::string text = platform::environment(TracingRequest::variable).value_or("");
  const std::vector<std::string_view> parts = split(text, ',');
  if (parts.size() != 5) return std::nullopt;
  return TracingRequest{
      std::string(parts[0]),
      to_integer<Time>(parts[1]).value_or(0),
      to_integer<Time>(parts[2]).value_or(0),
      {catalog::parse_cuda_version(parts[3]).value_or(CudaVersion{}), to_integer<int>(parts[4]).value_or(0)}};
}

bool start_tracing(const TracingRequest& request) { return Tracer::instance().start(request); }
void stop_tracing() { Tracer::instance().stop(); }
void stop_tracing_at_exit() { Tracer::instance().stop_at_exit(); }

std::uint64_t begin_range(const TracingRequest& request, std::string_view name, bool of_library) {
  return Tracer::instance().begin_range(request, name, of_library);
}

void end_range(std::uint64_t range) { Tracer::instance().end_range(range); }

}  // namespace gpuscope::profiling
