#include "catalog/boards.hpp"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>

#include "catalog/table.hpp"
#include "embedded/boards_tsv.hpp"
#include "support/strings.hpp"

namespace gpuscope::catalog {
namespace {

std::optional<std::uint64_t> bytes_in(std::optional<unsigned> gigabytes) {
  return gigabytes > 0U ? std::optional(std::uint64_t{gigabytes.value_or(0)} << 30) : std::nullopt;
}

std::optional<double> figure_in(std::string_view cell, double unit = 1) {
  const std::optional<unsigned> number = to_integer<unsigned>(cell);
  return number ? std::optional(*number * unit) : std::nullopt;
}

bool has_item(std::string_view cell, std::string_view item) {
  while (!cell.empty()) {
    if (take_until(cell, ',') == item) return true;
  }
  return false;
}

std::unordered_multimap<std::string_view, std::string_view> rows_by_card() {
  std::unordered_multimap<std::string_view, std::string_view> found;
  for (std::string_view rows = rows_of(embedded::boards_tsv()); !rows.empty();) {
    const std::string_view row = take_until(rows, '\n');
    for (std::string_view cards = cells_of<2>(row)[1]; !cards.empty();) found.emplace(take_until(cards, '|'), row);
  }
  return found;
}

void add_figures_of_rows(Model& model, const std::vector<std::string_view>& rows, const BoardClues& clues) {
  // The size in "GH200 480GB" is part of the name, and is the CPU's memory.
  const bool size_decides =
      clues.gigabytes && model.name.find(std::to_string(*clues.gigabytes) + "GB") == std::string::npos;
  std::vector<Board> boards;
  for (const std::string_view row : rows) {
    const auto [name, cards, chips, devices, gigabytes, type, bits, bandwidth, gflops, watts, unverified] =
        cells_of<11>(row);
    if (!has_item(chips, model.chip) || (!clues.device.empty() && !has_item(devices, clues.device))) continue;
    if (size_decides && to_integer<unsigned>(gigabytes) != clues.gigabytes) continue;
    boards.push_back({.name = std::string(name),
                      .memory_bytes = bytes_in(to_integer<unsigned>(gigabytes)),
                      .memory_type = std::string(type),
                      .memory_bus_bits = to_integer<std::uint64_t>(bits),
                      .peak_memory_bytes_per_second = figure_in(bandwidth, 1e9),
                      .peak_fp32_gflops = figure_in(gflops),
                      .board_power_watts = figure_in(watts)});
    for (std::string& key : items_of(unverified)) {
      if (!lists(model.unverified, key)) model.unverified.push_back(std::move(key));
    }
  }
  set_boards(model, std::move(boards));
}

template <class T>
T common_figure(const std::vector<Board>& boards, T Board::* figure) {
  return agreed(boards, figure).value_or(T{});
}

}  // namespace

void add_figures(std::vector<Model>& models, const BoardClues& clues) {
  if (models.empty()) return;
  static const auto* const rows = new std::unordered_multimap(rows_by_card());
  for (Model& model : models) {
    std::vector<std::string_view> own;
    for (auto [entry, end] = rows->equal_range(model.name); entry != end; ++entry) own.push_back(entry->second);
    // In the table's order.
    std::sort(own.begin(), own.end(), [](std::string_view a, std::string_view b) { return a.data() < b.data(); });
    add_figures_of_rows(model, own, clues);
  }
}

void set_boards(Model& model, std::vector<Board> boards) {
  model.memory_bytes = common_figure(boards, &Board::memory_bytes);
  model.memory_type = common_figure(boards, &Board::memory_type);
  model.memory_bus_bits = common_figure(boards, &Board::memory_bus_bits);
  model.peak_memory_bytes_per_second = common_figure(boards, &Board::peak_memory_bytes_per_second);
  model.peak_fp32_gflops = common_figure(boards, &Board::peak_fp32_gflops);
  model.board_power_watts = common_figure(boards, &Board::board_power_watts);
  model.variants = boards.size() > 1 ? std::move(boards) : std::vector<Board>();
}

std::vector<Board> boards_of(const Model& model) {
  if (!model.variants.empty()) return model.variants;
  return {{.name = model.name,
           .memory_bytes = model.memory_bytes,
           .memory_type = model.memory_type,
           .memory_bus_bits = model.memory_bus_bits,
           .peak_memory_bytes_per_second = model.peak_memory_bytes_per_second,
           .peak_fp32_gflops = model.peak_fp32_gflops,
           .board_power_watts = model.board_power_watts}};
}

void narrow_figures_to_part(Model& card, std::optional<unsigned> gigabytes, bool is_slice) {
  const std::optional<std::uint64_t> bytes = bytes_in(gigabytes);
  std::vector<Board> boards = boards_of(card);
  std::erase_if(boards, [&](const Board& board) { return board.memory_bytes && board.memory_bytes < bytes; });
  const bool fits = !boards.empty();
  if (is_slice) {
    for (Board& board : boards) board = {.memory_type = board.memory_type};
    for (const char* key : {"memory_bus_bits", "peak_memory_bytes_per_second", "peak_fp32_gflops", "board_power_watts"})
      std::erase(card.unverified, key);
  }
  std::erase(card.unverified, "memory_bytes");
  set_boards(card, std::move(boards));
  card.variants.clear();
  card.memory_bytes = fits ? bytes : std::nullopt;
}

}  // namespace gpuscope::catalog
