#include <array>
#include <utility>

#include "tune/search.hpp"

namespace gpuscope {
namespace {

template <class Value, std::size_t count>
using Names = std::array<std::pair<Value, std::string_view>, count>;

constexpr Names<TuneStatus, 8> status_names{{{TuneStatus::ok, "ok"},
                                             {TuneStatus::wrong, "wrong"},
                                             {TuneStatus::faulted, "faulted"},
                                             {TuneStatus::timed_out, "timed_out"},
                                             {TuneStatus::failed, "failed"},
                                             {TuneStatus::compile_failed, "compile_failed"},
                                             {TuneStatus::skipped, "skipped"},
                                             {TuneStatus::not_run, "not_run"}}};
constexpr Names<TuneEnd, 5> end_names{{{TuneEnd::finished, "finished"},
                                       {TuneEnd::budget, "budget"},
                                       {TuneEnd::interrupted, "interrupted"},
                                       {TuneEnd::fault, "fault"},
                                       {TuneEnd::no_gpu, "no_gpu"}}};
constexpr Names<OutputCheck, 5> check_names{{{OutputCheck::automatic, "automatic"},
                                             {OutputCheck::exact, "exact"},
                                             {OutputCheck::close, "close"},
                                             {OutputCheck::statistical, "statistical"},
                                             {OutputCheck::none, "none"}}};

template <class Value, std::size_t count>
std::string_view name_in(const Names<Value, count>& names, Value wanted) {
  for (const auto& [value, name] : names) {
    if (value == wanted) return name;
  }
  return "unknown";
}

template <class Value, std::size_t count>
std::optional<Value> value_in(const Names<Value, count>& names, std::string_view wanted) {
  for (const auto& [value, name] : names) {
    if (name == wanted) return value;
  }
  return std::nullopt;
}

}  // namespace

std::string_view to_string(TuneStatus status) noexcept { return name_in(status_names, status); }
std::string_view to_string(TuneEnd end) noexcept { return name_in(end_names, end); }
std::string_view tuning::check_name(OutputCheck check) { return name_in(check_names, check); }
std::optional<OutputCheck> tuning::check_named(std::string_view name) { return value_in(check_names, name); }
std::optional<TuneStatus> tuning::status_named(std::string_view name) { return value_in(status_names, name); }
std::optional<TuneEnd> tuning::end_named(std::string_view name) { return value_in(end_names, name); }

}  // namespace gpuscope
