#pragma once

#include <gpuscope/summary.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "platform/child_process.hpp"
#include "support/json.hpp"
#include "support/phrase.hpp"

// What a reader should know beside a summary's figures.
namespace gpuscope::recording {

/// What the interval can miss; empty where that is not known.
std::string interval_note(const Summary& summary);
/// Whether `gpuscope profile` would add something, and no finding says so yet.
bool is_worth_profiling(const GpuSummary& gpu);
inline constexpr std::string_view profile_note = phrase(
    "Sampling cannot tell which kernels take the time, or whether they need to. For a CUDA program, 'gpuscope profile' "
    "can.");

/// On a server with many GPUs, those that the command left alone would bury the rest.
std::vector<const GpuSummary*> gpus_worth_showing(const Summary& summary);
/// `measured` is phrase("command"), or "code" for a part of a program.
std::vector<std::string> run_notes(const Summary& summary, std::string_view measured);
/// What samples alone leave open. `status` is that of a command.
std::vector<std::string> open_questions(const Summary& summary, platform::ExitStatus status = {});
/// The keys that `run` and `profile` have for their command.
void set_command_keys(Json& document, std::string_view program, platform::ExitStatus status);
/// The document of `gpuscope run --json`.
Json run_json(const Summary& summary, std::string_view program, platform::ExitStatus status);

}  // namespace gpuscope::recording
