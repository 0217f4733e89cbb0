#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "platform/environment.hpp"
#include "platform/posix.hpp"
#include "platform/processes.hpp"
#include "support/unicode.hpp"

namespace gpuscope::platform {

bool is_windows() { return false; }

std::optional<std::string> environment(const char* name) {
  const char* const value = trusted_variable(name);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

std::string host_name() {
  utsname names{};
  return ::uname(&names) == 0 ? plain_text(names.nodename) : std::string{};
}

std::string account_name(uid_t uid) {
  // Looking a name up can mean asking a directory server, and a GPU's processes mostly share one owner.
  thread_local std::pair<uid_t, std::string> last;
  if (last.first == uid && !last.second.empty()) return last.second;
  std::vector<char> storage(std::size_t{1} << 14U);
  passwd entry{};
  passwd* found = nullptr;
  ::getpwuid_r(uid, &entry, storage.data(), storage.size(), &found);
  last = {uid, found != nullptr ? plain_text(found->pw_name) : std::to_string(uid)};
  return last.second;
}

std::uint32_t own_pid() { return static_cast<std::uint32_t>(::getpid()); }

std::string own_user() { return account_name(::getuid()); }

}  // namespace gpuscope::platform
