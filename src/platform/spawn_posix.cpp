#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "platform/environment.hpp"
#include "platform/posix.hpp"
#include "support/strings.hpp"

namespace gpuscope::platform {
namespace {

/// All that the child needs, made beforehand: until exec it shares our memory, and must not allocate or lock.
struct ExecPlan {
  std::string path;
  std::vector<char*> arguments;
  std::vector<char*> variables;
  std::array<Descriptor, 3> streams;
  Descriptor failure_report;
  pid_t parent = ::getpid();
};

template <class Call>
auto despite_signals(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

[[noreturn]] void refuse_to_spawn(int error) {
  throw std::system_error(error, std::generic_category(), "cannot start a process");
}

/// Where one of our standard streams is closed, a new descriptor takes its number and the child would overwrite it.
Descriptor above_standard_streams(int number) {
  if (number < 0) refuse_to_spawn(errno);
  const Descriptor original(number);
  const int copy = ::fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (copy < 0) refuse_to_spawn(errno);
  return Descriptor(copy);
}

void open_child_pipe(Descriptor& reading, Descriptor& writing) {
  std::array<int, 2> ends{};
  if (!open_pipe(ends)) refuse_to_spawn(errno);
  reading = above_standard_streams(ends[0]);
  writing = above_standard_streams(ends[1]);
}

void connect_child_stream(ChildStream kind, bool is_input, Descriptor& theirs, Descriptor& ours) {
  if (kind == ChildStream::discard) theirs = above_standard_streams(::open("/dev/null", O_RDWR | O_CLOEXEC));
  if (kind != ChildStream::pipe) return;
  open_child_pipe(is_input ? theirs : ours, is_input ? ours : theirs);
  ::fcntl(ours.number(), F_SETFL, O_NONBLOCK);
}

/// The first executable file of that name on PATH, or else the first file, for exec to refuse.
std::string find_on_path(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  const std::string folders = environment("PATH").value_or("/usr/local/bin:/usr/bin:/bin");
  std::string unusable;
  for (const std::string_view folder : split(folders, ':')) {
    std::string path = std::string(folder.empty() ? "." : folder) + '/' + name;
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    if (::access(path.c_str(), X_OK) == 0) return path;
    if (unusable.empty()) unusable = std::move(path);
  }
  if (unusable.empty()) throw StartError(StartError::Cause::not_found, name, "not found on PATH");
  return unusable;
}

StartError exec_error(const std::string& path, int error) {
  using Cause = StartError::Cause;
  struct stat status{};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  if (!exists && (error == ENOENT || error == ENOTDIR)) return {Cause::not_found, path, "not found"};
  std::string why = std::generic_category().message(error);
  if (error == ENOENT) why = "its interpreter is missing";
  if (exists && S_ISDIR(status.st_mode)) why = "it is a folder";
  return {Cause::not_executable, path, "not executable (" + why + ")"};
}

std::vector<std::string> child_variables(const ChildOptions& options) {
  std::vector<std::string> variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) variables.emplace_back(*entry);
  for (const auto& [name, value] : options.environment) {
    const std::string start = name + '=';
    std::erase_if(variables, [&](const std::string& entry) { return entry.starts_with(start); });
    variables.push_back(start + value);
  }
  return variables;
}

std::vector<char*> exec_pointers(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1, nullptr);
  std::transform(words.begin(), words.end(), pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

/// Our handlers must not run in the child. Ignored signals stay ignored, as under nohup.
void restore_default_signals() {
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action{};
    if (::sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) continue;
    action = {};
    ::sigaction(signal, &action, nullptr);
  }
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

[[noreturn]] void become_the_child(const ChildOptions& options, const ExecPlan& plan) {
  if (options.own_group) ::setpgid(0, 0);
  if (options.dies_with_parent) {
    die_with_parent();
    if (::getppid() != plan.parent) ::_exit(1);
  }
  for (int stream = 0; stream < 3; ++stream) {
    if (plan.streams[stream]) ::dup2(plan.streams[stream].number(), stream);
  }
  if (options.error == ChildStream::with_output) ::dup2(STDOUT_FILENO, STDERR_FILENO);
  for (const std::intptr_t kept : options.kept_handles) ::fcntl(static_cast<int>(kept), F_SETFD, 0);
  restore_default_signals();
  execute(plan.path.c_str(), plan.arguments.data(), plan.variables.data());
  const int error = errno;
  [[maybe_unused]] const ssize_t written = ::write(plan.failure_report.number(), &error, sizeof error);
  ::_exit(1);
}

// posix_spawn cannot ask for a parent-death signal, and fork would run the drivers' handlers, which take locks.
[[gnu::noinline]] pid_t vfork_and_exec(const ChildOptions& options, const ExecPlan& plan) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  // NOLINTBEGIN(*fork,bugprone-unsafe-functions)
  const pid_t pid = ::vfork();
  if (pid == 0) become_the_child(options, plan);
  // NOLINTEND(*fork,bugprone-unsafe-functions)
  const int error = errno;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (pid < 0) refuse_to_spawn(error);
  return pid;
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

SpawnedChild spawn_child(const ChildOptions& options) {
  if (options.command.empty()) throw std::invalid_argument("no command to run");
  std::vector<std::string> arguments = options.command;
  std::vector<std::string> variables = child_variables(options);
  ExecPlan plan{find_on_path(arguments.front()), exec_pointers(arguments), exec_pointers(variables)};

  SpawnedChild child;
  const std::array kinds{options.input, options.output, options.error};
  for (std::size_t stream = 0; stream < kinds.size(); ++stream) {
    connect_child_stream(kinds[stream], stream == 0, plan.streams[stream], child.pipes[stream]);
  }
  Descriptor failure;
  open_child_pipe(failure, plan.failure_report);

  child.pid = vfork_and_exec(options, plan);
  plan.failure_report = {};
  int error = 0;
  if (despite_signals([&] { return ::read(failure.number(), &error, sizeof error); }) <= 0) return child;
  despite_signals([&] { return ::waitpid(child.pid, nullptr, 0); });
  throw exec_error(plan.path, error);
}

}  // namespace gpuscope::platform
