#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <system_error>
#include <utility>

#include "platform/environment.hpp"
#include "platform/win32.hpp"
#include "terminal/full_screen.hpp"

namespace gpuscope::terminal {
namespace {

/// Standard input may be a recording, so the keys come from the console itself.
HANDLE open_keyboard() {
  return ::CreateFileW(L"CONIN$", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                       OPEN_EXISTING, 0, nullptr);
}

DWORD keyboard_patience(std::optional<std::chrono::steady_clock::time_point> deadline) {
  if (!deadline) return INFINITE;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - std::chrono::steady_clock::now());
  return static_cast<DWORD>(std::clamp<std::int64_t>(left.count(), 0, 3'600'000));
}

}  // namespace

struct FullScreen::Impl {
  static inline std::atomic<Impl*> current{nullptr};

  HANDLE keyboard = open_keyboard();
  HANDLE wakeups = ::CreateEventW(nullptr, FALSE, FALSE, nullptr);
  DWORD cooked = 0;
  std::atomic<bool> taken{false};
  std::atomic<bool> asked_to_stop{false};
  std::wstring typed;
  LPTOP_LEVEL_EXCEPTION_FILTER earlier_filter = nullptr;
  void (*earlier_abort)(int) = nullptr;

  static void send(std::string_view escapes) {
    DWORD written = 0;
    ::WriteFile(::GetStdHandle(STD_OUTPUT_HANDLE), escapes.data(), static_cast<DWORD>(escapes.size()), &written,
                nullptr);
  }

  static void give_back() {
    Impl* const self = current;
    if (self == nullptr || !self->taken.exchange(false)) return;
    send(giving_back);
    ::FlushConsoleInputBuffer(self->keyboard);
    ::SetConsoleMode(self->keyboard, self->cooked);
  }

  static BOOL WINAPI on_control(DWORD event) {
    Impl* const self = current;
    if (self != nullptr && event == CTRL_C_EVENT && !self->asked_to_stop.exchange(true))
      return ::SetEvent(self->wakeups);
    give_back();
    return FALSE;
  }

  static LONG WINAPI on_crash(EXCEPTION_POINTERS* /*details*/) {
    give_back();
    return EXCEPTION_CONTINUE_SEARCH;
  }

  void read_keys(Events& events) {
    std::array<INPUT_RECORD, 128> records{};
    DWORD count = 0;
    events.ended = ::ReadConsoleInputW(keyboard, records.data(), static_cast<DWORD>(records.size()), &count) == 0;
    for (DWORD i = 0; i < count; ++i) {
      const INPUT_RECORD& record = records.at(i);
      events.spoiled |= record.EventType == WINDOW_BUFFER_SIZE_EVENT;
      const KEY_EVENT_RECORD& key = record.Event.KeyEvent;
      if (record.EventType == KEY_EVENT && key.bKeyDown != 0 && key.uChar.UnicodeChar != 0)
        typed += key.uChar.UnicodeChar;
    }
    const bool ends_in_half_a_pair = !typed.empty() && IS_HIGH_SURROGATE(typed.back());
    if (!ends_in_half_a_pair) events.input = platform::to_utf8(std::exchange(typed, {}));
  }
};

bool FullScreen::available() {
  DWORD mode = 0;
  if (::GetConsoleMode(::GetStdHandle(STD_OUTPUT_HANDLE), &mode) == 0) return false;
  if ((mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) == 0 || platform::environment("TERM") == "dumb") return false;
  HANDLE keyboard = open_keyboard();
  return keyboard != INVALID_HANDLE_VALUE && ::CloseHandle(keyboard) != 0;
}

FullScreen::FullScreen() : impl_(std::make_unique<Impl>()) {
  constexpr DWORD raw = ENABLE_PROCESSED_INPUT | ENABLE_WINDOW_INPUT | ENABLE_VIRTUAL_TERMINAL_INPUT;
  if (impl_->wakeups == nullptr || ::GetConsoleMode(impl_->keyboard, &impl_->cooked) == 0 ||
      ::SetConsoleMode(impl_->keyboard, raw) == 0) {
    throw std::system_error(static_cast<int>(::GetLastError()), std::system_category(), "cannot take the console over");
  }
  impl_->taken = true;
  Impl::current = impl_.get();
  ::SetConsoleCtrlHandler(Impl::on_control, TRUE);
  impl_->earlier_filter = ::SetUnhandledExceptionFilter(Impl::on_crash);
  impl_->earlier_abort = std::signal(SIGABRT, [](int) { Impl::give_back(); });
  Impl::send(taking_over);
}

FullScreen::~FullScreen() {
  Impl::give_back();
  std::signal(SIGABRT, impl_->earlier_abort);
  ::SetUnhandledExceptionFilter(impl_->earlier_filter);
  ::SetConsoleCtrlHandler(Impl::on_control, FALSE);
  Impl::current = nullptr;
  ::CloseHandle(impl_->keyboard);
  ::CloseHandle(impl_->wakeups);
}

FullScreen::Events FullScreen::wait(std::optional<std::chrono::steady_clock::time_point> deadline) {
  const std::array sources{impl_->keyboard, impl_->wakeups};
  const DWORD woken = ::WaitForMultipleObjects(2, sources.data(), FALSE, keyboard_patience(deadline));
  Events events;
  if (woken == WAIT_OBJECT_0) impl_->read_keys(events);
  events.ended |= woken == WAIT_FAILED || impl_->asked_to_stop;
  return events;
}

void FullScreen::wake() { ::SetEvent(impl_->wakeups); }

}  // namespace gpuscope::terminal
