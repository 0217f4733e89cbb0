#pragma once

#include <chrono>
#include <gpuscope/snapshot.hpp>
#include <gpuscope/system.hpp>
#include <map>
#include <string>

#include "doctor/findings.hpp"

namespace gpuscope::app::doctor {

/// A tar file for a bug report: the findings, the drivers' answers and the system's files, all made anonymous.
/// The last two are taken twice, so that rates can be tested. `patience` is for files that could hang.
std::string make_bundle(System& system, const Findings& findings, std::chrono::milliseconds patience);

struct ArchiveEntry {
  std::string content;  ///< For a link, its target.
  bool is_link = false;
};
/// By relative path.
using Archive = std::map<std::string, ArchiveEntry>;

/// A POSIX tar file, with everything under `top_folder`. Throws std::invalid_argument for a path that it cannot hold.
std::string tar_of(const Archive& archive, const std::string& top_folder, std::chrono::system_clock::time_point time);

/// Copies the files under sys/ and proc/ that gpuscope reads, and no others. Processes lose their names and owners.
/// Files that make the driver ask the card are copied only if `ask_cards`, and never from one that sleeps.
Archive capture_system_files(bool ask_cards);

// These take out of a bundle what would identify a person, a machine or a card.

/// Without this user's and this host's names, the names of home folders, and UUIDs.
std::string anonymous_text(std::string text);
/// What a program is called can say too much. Only the service manager's names matter to the readings.
std::string anonymous_program(const std::string& name);
Snapshot anonymous_snapshot(Snapshot snapshot);
Findings anonymous_findings(Findings findings);

}  // namespace gpuscope::app::doctor
