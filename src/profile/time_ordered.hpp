#pragma once

#include <algorithm>
#include <vector>

namespace gpuscope::profiling {

/// Puts items in the order of their `start`, in bounded memory. Threads and processes deliver their records in
/// batches; an item that is overtaken by more than 65,536 others comes out late.
template <class Item>
class TimeOrdered {
 public:
  template <class Use>
  void add(const Item& item, Use use) {
    if (items_.size() == capacity) release(capacity / 2, use);
    items_.push_back(item);
  }

  template <class Use>
  void finish(Use use) {
    release(items_.size(), use);
  }

 private:
  static constexpr std::size_t capacity = 1U << 17U;

  template <class Use>
  void release(std::size_t count, Use use) {
    const auto earlier = [](const Item& a, const Item& b) { return a.start < b.start; };
    if (!std::is_sorted(items_.begin(), items_.end(), earlier)) std::stable_sort(items_.begin(), items_.end(), earlier);
    std::for_each_n(items_.begin(), count, use);
    items_.erase(items_.begin(), items_.begin() + count);
  }

  std::vector<Item> items_;
};

}  // namespace gpuscope::profiling
