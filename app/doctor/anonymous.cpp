#include <algorithm>
#include <utility>

#include "doctor/bundle.hpp"
#include "platform/environment.hpp"
#include "platform/processes.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"

namespace gpuscope::app::doctor {
namespace {

bool continues_word(const std::string& text, std::size_t position) {
  if (position >= text.size()) return false;
  const char c = text[position];
  return is_digit(c) || is_letter(c);
}

void replace_word(std::string& text, const std::string& word, std::string_view substitute) {
  if (word.empty()) return;
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    if (continues_word(text, at - 1) || continues_word(text, at + word.size())) continue;
    text.replace(at, word.size(), substitute);
    at += substitute.size() - 1;
  }
}

/// Replaces what follows each `mark`, up to where `end_of` says.
template <class EndOf>
void replace_after(std::string& text, std::string_view mark, std::string_view substitute, EndOf end_of) {
  for (std::size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at)) {
    at += mark.size();
    const std::size_t end = std::min(end_of(at), text.size());
    if (end > at) text.replace(at, end - at, substitute);
  }
}

std::string made_up_uuid(std::string_view kind, int gpu, int instance) {
  return format_text("{}-{:08x}-{:04x}-0000-0000-000000000000", kind, gpu, instance);
}

void make_anonymous(Process& process) {
  if (process.name) process.name = anonymous_program(*process.name);
  if (process.user) process.user = std::string("user");
  process.command = process.program = Reason::not_requested;
  process.container_id.clear();
  process.slurm_job.clear();
  process.pod.clear();
  process.pod_namespace.clear();
}

void make_anonymous(Gpu& gpu) {
  if (gpu.uuid) {
    gpu.uuid = made_up_uuid("GPU", gpu.index, 0);
    gpu.id = *gpu.uuid;
  }
  if (gpu.serial_number) gpu.serial_number = format_text("{:013}", gpu.index);
  std::vector<Process> no_processes;
  std::vector<Process>& processes = gpu.processes ? *gpu.processes : no_processes;
  for (Process& process : processes) {
    make_anonymous(process);
    const std::string real = std::exchange(process.instance_uuid, "");
    for (const Instance& instance : gpu.instances.value_or({})) {
      if (!real.empty() && instance.uuid == real)
        process.instance_uuid = made_up_uuid("MIG", gpu.index, instance.index);
    }
  }
  if (!gpu.instances) return;
  for (Instance& instance : *gpu.instances) instance.uuid = made_up_uuid("MIG", gpu.index, instance.index);
}

}  // namespace

std::string anonymous_text(std::string text) {
  for (const char* variable : {"HOME", "USERPROFILE"}) {
    const std::string home = platform::environment(variable).value_or("");
    if (home.size() > 1) replace_word(text, home, "/home/user");
  }
  for (const std::string_view homes : {"/home/", "/Users/", "\\Users\\"}) {
    replace_after(text, homes, "user", [&](std::size_t at) { return text.find_first_of("/\\", at); });
  }
  for (const std::string_view kind : {"GPU-", "MIG-"}) {
    replace_after(text, kind, "xxxxxxxx",
                  [&](std::size_t at) { return text.find_first_not_of("0123456789abcdefABCDEF-", at); });
  }
  const std::string host = platform::host_name();
  replace_word(text, host, "host");
  replace_word(text, host.substr(0, host.find('.')), "host");
  for (const std::string& user : {platform::own_user(), platform::environment("USER").value_or(""),
                                  platform::environment("SUDO_USER").value_or("")}) {
    if (user != "root" && !to_integer<unsigned>(user)) replace_word(text, user, "user");
  }
  return text;
}

std::string anonymous_program(const std::string& name) {
  return name == "systemd" || name == "systemd-logind" ? name : "program";
}

Snapshot anonymous_snapshot(Snapshot snapshot) {
  snapshot.host = "host";
  for (Gpu& gpu : snapshot.gpus) make_anonymous(gpu);
  for (Problem& problem : snapshot.problems) {
    problem.message = anonymous_text(problem.message);
    problem.remedy = anonymous_text(problem.remedy);
  }
  return snapshot;
}

Findings anonymous_findings(Findings findings) {
  for (Finding& finding : findings.all()) {
    finding.message = anonymous_text(finding.message);
    finding.remedy = anonymous_text(finding.remedy);
    for (std::string& detail : finding.details) detail = anonymous_text(detail);
  }
  return findings;
}

}  // namespace gpuscope::app::doctor
