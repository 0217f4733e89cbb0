#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <unordered_set>

#include "nvtx_api.hpp"
#include "platform/threads.hpp"
#include "profile/tracing/tracer.hpp"
#include "support/unicode.hpp"

// We take NVTX's calls ourselves. CUPTI could, but some releases crash if a range begins before CUDA has started.
namespace gpuscope::nvtx {
namespace {

/// A domain, or a registered string. Null is the default domain.
using Text = const std::string*;

/// Never destroyed: a range may end in the program's last destructor.
struct Shared {
  std::optional<profiling::TracingRequest> request = profiling::request_in_environment();
  platform::ForkWatch fork_watch;
  std::mutex mutex;
  std::unordered_set<std::string> texts;
  const Shared* parents = nullptr;  ///< Its texts are still in use.
};

Shared& shared() {
  static std::atomic<Shared*> current{new Shared};
  Shared* state = current;
  // A fork may have inherited the lock held.
  if (state->fork_watch.forked()) {
    auto own = std::make_unique<Shared>();
    own->request = state->request;
    own->parents = state;
    if (current.compare_exchange_strong(state, own.get())) state = own.release();
  }
  return *state;
}

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

std::string text_of(const wchar_t* text) {
  const std::wstring_view wide = text != nullptr ? text : L"";
  if constexpr (sizeof(wchar_t) == sizeof(char16_t)) {
    const std::u8string bytes = std::filesystem::path(wide).u8string();
    return {bytes.begin(), bytes.end()};
  } else {
    // Here a path would take only ASCII, in GCC 12.
    std::string bytes;
    for (const wchar_t character : wide) append_utf8(bytes, static_cast<char32_t>(character));
    return bytes;
  }
}

std::string text_of(const EventAttributes* attributes) {
  if (attributes == nullptr || attributes->message == nullptr) return {};
  switch (attributes->message_type) {
    case MessageType::ascii: return static_cast<const char*>(attributes->message);
    case MessageType::unicode: return text_of(static_cast<const wchar_t*>(attributes->message));
    case MessageType::registered: return *static_cast<Text>(attributes->message);
  }
  return {};
}

template <class Character>
Text keep_text(const Character* text) try {
  const std::lock_guard lock(shared().mutex);
  return &*shared().texts.insert(text_of(text)).first;
} catch (...) {
  return nullptr;
}

template <class Name>
std::uint64_t start(Text domain, const Name* name) try {
  const bool of_library = domain != nullptr && (*domain == "NCCL" || *domain == "CCCL" || *domain == "TSL");
  return profiling::begin_range(*shared().request, domain != nullptr ? *domain + ": " + text_of(name) : text_of(name),
                                of_library);
} catch (...) {
  return 0;
}

void end(std::uint64_t range) try {
  profiling::end_range(range);
} catch (...) {  // NOLINT(bugprone-empty-catch): nothing may be thrown into the program.
}

/// Each domain nests on its own. It has no destructor, which would run before the thread's last range ends.
struct PushedRanges {
  struct Entry {
    Text domain;
    std::uint64_t range;
  };
  std::array<Entry, 64> entries;
  std::size_t count;
  std::size_t too_deep;

  int depth_in(Text domain) const {
    return static_cast<int>(too_deep + std::count_if(entries.begin(), entries.begin() + count,
                                                     [&](const Entry& entry) { return entry.domain == domain; }));
  }
};
thread_local PushedRanges pushed;

template <class Name>
int push(Text domain, const Name* name) {
  const int depth = pushed.depth_in(domain);
  if (pushed.count < pushed.entries.size()) {
    pushed.entries[pushed.count++] = {domain, start(domain, name)};
  } else {
    ++pushed.too_deep;
  }
  return depth;
}

int pop(Text domain) {
  if (pushed.too_deep > 0) {
    --pushed.too_deep;
    return pushed.depth_in(domain);
  }
  for (std::size_t index = pushed.count; index-- > 0;) {
    if (pushed.entries[index].domain != domain) continue;
    end(pushed.entries[index].range);
    std::shift_left(pushed.entries.begin() + index, pushed.entries.begin() + pushed.count--, 1);
    return pushed.depth_in(domain);
  }
  return -1;
}

class FunctionTable {
 public:
  FunctionTable(const Callbacks& callbacks, Module module) {
    if (callbacks.get_function_table(module, &table_, &size_) == 0) size_ = 0;
  }

  template <class Signature>
  void set(unsigned id, Signature* function) const {
    if (id < size_ && table_[id] != nullptr) *table_[id] = reinterpret_cast<Function>(function);
  }

 private:
  Function** table_ = nullptr;
  unsigned size_ = 0;
};

void take_calls(const Callbacks& callbacks) {
  const FunctionTable plain(callbacks, Module::core);
  plain.set(core::RangeStartEx, +[](const EventAttributes* name) { return start(nullptr, name); });
  plain.set(core::RangeStartA, +[](const char* name) { return start(nullptr, name); });
  plain.set(core::RangeStartW, +[](const wchar_t* name) { return start(nullptr, name); });
  plain.set(core::RangeEnd, end);
  plain.set(core::RangePushEx, +[](const EventAttributes* name) { return push(nullptr, name); });
  plain.set(core::RangePushA, +[](const char* name) { return push(nullptr, name); });
  plain.set(core::RangePushW, +[](const wchar_t* name) { return push(nullptr, name); });
  plain.set(core::RangePop, +[] { return pop(nullptr); });

  const FunctionTable domains(callbacks, Module::core2);
  domains.set(core2::DomainRangeStartEx, start<EventAttributes>);
  domains.set(core2::DomainRangeEnd, +[](Text /*domain*/, std::uint64_t range) { end(range); });
  domains.set(core2::DomainRangePushEx, push<EventAttributes>);
  domains.set(core2::DomainRangePop, pop);
  domains.set(core2::DomainRegisterStringA, +[](Text /*domain*/, const char* text) { return keep_text(text); });
  domains.set(core2::DomainRegisterStringW, +[](Text /*domain*/, const wchar_t* text) { return keep_text(text); });
  domains.set(core2::DomainCreateA, keep_text<char>);
  domains.set(core2::DomainCreateW, keep_text<wchar_t>);
}

}  // namespace
}  // namespace gpuscope::nvtx

/// Each copy of NVTX in the program calls this, in the library that NVTX_INJECTION64_PATH names. 0 turns that copy off.
extern "C" int InitializeInjectionNvtx2(gpuscope::nvtx::GetExportTable* get_table) try {
  using namespace gpuscope::nvtx;
  const auto* const callbacks = static_cast<const Callbacks*>(get_table(callbacks_table));
  if (!shared().request || callbacks == nullptr) return 0;
  take_calls(*callbacks);
  return 1;
} catch (...) {
  return 0;
}
