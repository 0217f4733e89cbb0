#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/json.hpp"

// How `tune` and its worker process talk. A kernel's printf and assert write to the worker's output too, so each
// message starts with a marker.
namespace gpuscope::tuning {

/// The values of a request's "task". A reply has "mistake" for one of the user's, "fault" if the context is spoilt,
/// and otherwise what is noted here.
namespace worker_task {
/// "work", "stream"; attached are a buffer's spec and its bytes, if it has any.
inline constexpr std::string_view allocate = "allocate";
/// "binary"; the reply has "loaded".
inline constexpr std::string_view select = "select";
/// "binary"; attached are the image, the kernel's symbol, and each constant's symbol and bytes. It may get a "refusal".
inline constexpr std::string_view load = "load";
/// "block", "grid", "shared"; attached are the arguments. The reply is a Trial.
inline constexpr std::string_view run = "run";
/// "bins"; the reply has "unchanged", or "arrays" with their bytes attached.
inline constexpr std::string_view outputs = "outputs";
}  // namespace worker_task

struct WorkerMessage {
  Json fields;
  std::vector<std::string> attachments = {};
};

std::string encode_message(const WorkerMessage& message);
/// Takes the first whole message off `received`. The end of whatever came before it goes to `chatter`.
std::optional<WorkerMessage> take_message(std::string& received, std::string& chatter);

std::string text_field(const Json& fields, std::string_view key);
std::uint64_t count_field(const Json& fields, std::string_view key);

/// The worker's whole life. It sends its version, describes CUDA's device 0, says when its context is ready, and then
/// answers each request on standard input until that ends. False if there was no GPU to use.
bool serve_as_worker();

}  // namespace gpuscope::tuning
