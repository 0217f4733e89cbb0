#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/arguments.hpp"
#include "cli/command.hpp"
#include "platform/line_reader.hpp"
#include "profile/profile_json.hpp"
#include "report/saved_work.hpp"
#include "view/style.hpp"

// What `profile` and `report` make of their options where a profile is to be shown.
namespace gpuscope::app {

Option top_option();

/// JSON, a page or text.
std::string profile_in_chosen_form(const Arguments& arguments, const profiling::ProfiledRun& run, const Style& style);
/// The profile in `file`, or its comparison with that of `--against`.
std::string saved_profile_report(const Arguments& arguments, LineReader& file, const Style& style);

/// A saved profile may give way to another, and to nothing else.
SavedWork replaced_by_profile(const Arguments& arguments);

}  // namespace gpuscope::app
