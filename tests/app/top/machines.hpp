#pragma once

#include <string>

#include "top/model.hpp"
#include "top/painter.hpp"
#include "top/panels.hpp"

namespace gpuscope::app::top {

inline constexpr std::uint64_t gib = std::uint64_t{1} << 30U;

inline Process made_up_process(std::uint32_t pid, const std::string& user, std::uint64_t memory_gib) {
  Process process;
  process.pid = pid;
  process.user = user;
  process.name = "job" + std::to_string(pid);
  process.memory_bytes = memory_gib * gib;
  return process;
}

/// GPU n is 50 + n percent busy and runs process 1000 + n, which holds 1 + n GiB.
inline Sample made_up_sample(int gpus, double seconds = 0) {
  Sample sample;
  sample.snapshot.host = "node7";
  sample.snapshot.monotonic_seconds = seconds;
  sample.host_cpu_percent = 37;
  sample.host_memory = terminal::HostMemory{12 * gib, 128 * gib};
  for (int index = 0; index < gpus; ++index) {
    Gpu& gpu = sample.snapshot.gpus.emplace_back();
    gpu.index = index;
    gpu.id = "GPU-" + std::to_string(index);
    gpu.name = "NVIDIA H100 80GB HBM3";
    gpu.busy_percent = 50.0 + index;
    gpu.sm_active_percent = 0.8;
    gpu.memory_used_bytes = 30 * gib;
    gpu.memory_total_bytes = 80 * gib;
    gpu.power_watts = 321.0;
    gpu.temperature_celsius = 42.0;
    gpu.processes = std::vector{made_up_process(1000 + index, index % 2 == 0 ? "even" : "odd", 1 + index)};
  }
  return sample;
}

inline Model model_of(Sample sample) {
  Model model;
  model.add(std::move(sample));
  return model;
}

inline std::string screen_text(const Model& model, const View& view = {}, int width = 80, int height = 24) {
  return to_text(draw_screen(model, view, width, height), true);
}

}  // namespace gpuscope::app::top

#define EXPECT_SHOWS(text, part) EXPECT_NE((text).find(part), std::string::npos) << (part) << " is not in\n" << (text)
#define EXPECT_HIDES(text, part) EXPECT_EQ((text).find(part), std::string::npos) << (part) << " is in\n" << (text)
