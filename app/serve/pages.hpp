#pragma once

#include <chrono>
#include <cstdint>
#include <gpuscope/snapshot.hpp>
#include <map>
#include <string>

#include "serve/exposition.hpp"
#include "serve/http_server.hpp"

namespace gpuscope::app::serve {

/// All that is served of one sample. It is written once, however many scrapes read it.
struct Pages {
  std::string metrics;
  std::string status;  ///< Empty before the first sample.
  std::chrono::steady_clock::time_point fresh_until;
};

struct PageSettings {
  std::chrono::milliseconds interval{1000};
  /// How long a sample may take on top of that.
  std::chrono::milliseconds timeout{3000};
  bool dcgm_names = false;
};

class PageWriter {
 public:
  explicit PageWriter(const PageSettings& settings) : settings_(settings) {}

  Pages before_first_sample() const;
  /// For a sample that has just ended.
  Pages next(const Snapshot& snapshot, std::chrono::duration<double> took);

 private:
  struct XidHistory {
    std::uint64_t count = 0;
    Reading<double> last_seen;
  };

  Exposition exporter_series() const;
  void add_xid_times(Exposition& page, const Snapshot& snapshot, double now);

  PageSettings settings_;
  std::uint64_t samples_ = 0;
  std::map<std::string, XidHistory> xids_;
};

Reply route(std::string_view method, std::string_view target, const std::shared_ptr<const Pages>& pages,
            std::chrono::steady_clock::time_point now);

}  // namespace gpuscope::app::serve
