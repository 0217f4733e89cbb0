#pragma once

#include <gpuscope/launch.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "support/phrase.hpp"

// What a plan says in words.
namespace gpuscope {

/// The violation of a binary with no code for the card. `asked` and `allowed` are numbers such as the 90 of sm_90.
inline constexpr std::string_view kernel_image_limit = "kernel_image";

/// "Threads a block: 6400 asked, 1024 allowed".
std::string violation_message(const Violation& violation);
/// Each way to cure it.
std::vector<std::string> fix_messages(const Violation& violation, const Launch& launch, const Limits& card);

}  // namespace gpuscope
