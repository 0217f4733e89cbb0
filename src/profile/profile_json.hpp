#pragma once

#include <gpuscope/profile.hpp>

#include "support/json.hpp"

namespace gpuscope::profiling {

/// The summary's document, with the profile's keys added. It is also the form in which a profile is saved.
Json to_json(const Profile& profile);

}  // namespace gpuscope::profiling
