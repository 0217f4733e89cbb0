#pragma once

#include <functional>
#include <gpuscope/snapshot.hpp>
#include <limits>
#include <string>
#include <type_traits>

#include "sources/nvml/session.hpp"

namespace gpuscope::nvml {

/// Whether an older call may work where this one did not.
inline bool is_too_new(Status status) { return status == function_not_found || status == argument_version_mismatch; }

/// One read of one device. It turns NVML's answers into readings, and notes what they say of the GPU and the session.
class Query {
 public:
  Query(const Api& functions, Handle device, const MetricSet& wanted)
      : api(functions), handle(device), wanted_(wanted) {}

  const Api& api;
  Handle handle;

  bool wants(Metric metric) const { return wanted_.contains(metric) && !lost_; }
  bool wants_any(const MetricSet& metrics) const { return wanted_.intersects(metrics) && !lost_; }
  bool wants_only(const MetricSet& metrics) const { return (wanted_ | metrics) == metrics; }
  bool lost() const { return lost_; }
  bool needs_reset() const { return needs_reset_; }
  bool session_ended() const { return session_ended_; }

  /// `none` for success.
  Reason check(Status status);

  /// A call whose last parameter is its one result. All ones is NVML's way to succeed with no value.
  template <class T = unsigned, class Call, class... Inputs>
  Reading<T> number(const Call& call, Inputs... inputs) {
    T result{};
    const Reason reason = check(call(handle, inputs..., &result));
    return reason == Reason::none ? unless_all_ones(result) : reason;
  }

  /// A call with two results, of which only one matters.
  template <class Call>
  Reading<unsigned> one_of_two(const Call& call, bool second = false) {
    unsigned other = 0;
    return number([&](Handle device, unsigned* result) {
      return call(device, second ? &other : result, second ? result : &other);
    });
  }

  Reading<std::string> text(const std::function<Status(Handle, char*, unsigned)>& call);
  Reading<double> field(FieldId id, unsigned scope = 0);

  template <class T>
  static Reading<T> unless_all_ones(T value) {
    return value == std::numeric_limits<T>::max() ? Reading<T>(Reason::not_supported) : value;
  }

 private:
  MetricSet wanted_;
  bool lost_ = false;
  bool needs_reset_ = false;
  bool session_ended_ = false;
};

/// Points a Query at a MIG instance until the end of the scope.
class OnInstance {
 public:
  OnInstance(Query& query, Handle instance) : query_(query), parent_(query.handle) { query.handle = instance; }
  ~OnInstance() { query_.handle = parent_; }
  OnInstance(const OnInstance&) = delete;
  OnInstance& operator=(const OnInstance&) = delete;

 private:
  Query& query_;
  Handle parent_;
};

/// A call that fills in a struct.
template <class Struct>
Reading<Struct> filled(Query& query, const Function<Status(Handle, Struct*)>& call) {
  Struct result{};
  const Reason reason = query.check(call(query.handle, &result));
  return reason == Reason::none ? Reading<Struct>(result) : reason;
}

template <class Struct, class Member>
Reading<Member> member_of(const Reading<Struct>& whole, Member Struct::* member) {
  return whole ? Query::unless_all_ones((*whole).*member) : whole.reason();
}

template <class To, class From>
Reading<To> converted(const Reading<From>& reading) {
  return reading ? Reading<To>(static_cast<To>(*reading)) : reading.reason();
}

/// From milliwatts or millijoules.
template <class From>
Reading<double> from_thousandths(const Reading<From>& reading) {
  return reading ? Reading<double>(static_cast<double>(*reading) / 1000) : reading.reason();
}

/// A value that cannot be true is the driver's error. It is not clamped into a plausible one.
template <class From>
Reading<double> within(const Reading<From>& reading, double least, double most) {
  const Reading<double> value = converted<double>(reading);
  return !value || (*value >= least && *value <= most) ? value : Reason::driver_error;
}

template <class From>
Reading<double> percentage(const Reading<From>& reading) {
  return within(reading, 0, 100);
}

/// The fastest memory runs at a third of this; drivers that do not know say 65535.
inline Reading<double> megahertz_of(const Reading<unsigned>& reading) { return within(reading, 0, 50'000); }

/// A PCIe link's generation or width. A link that answers has neither 0 nor more than 32.
inline Reading<std::uint64_t> link_figure(const Reading<unsigned>& reading) {
  return converted<std::uint64_t>(within(reading, 1, 32));
}

/// Plain text from a buffer that the driver may have left without its NUL.
std::string driver_text(const char* buffer, std::size_t capacity);

}  // namespace gpuscope::nvml
