#include "tune/kernel/kernel_device.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "support/format.hpp"
#include "support/phrase.hpp"
#include "support/sizes.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope::tuning {
namespace {

constexpr std::size_t most_modules = 256;

/// The bytes up to the last that differs from `initial`, which is empty for zeros.
std::size_t changed_bytes(std::string_view bytes, std::string_view initial) {
  static const std::array<char, 4096> zeros{};
  for (std::size_t end = bytes.size(); end > 0;) {
    const std::size_t start = end - std::min(end, zeros.size());
    const char* const before = initial.empty() ? zeros.data() : initial.data() + start;
    if (bytes.substr(start, end - start) != std::string_view(before, end - start)) {
      while (bytes[end - 1] == before[end - 1 - start]) --end;
      return end;
    }
    end = start;
  }
  return 0;
}

}  // namespace

KernelDevice::KernelDevice(const cuda::Driver& driver, cuda::Device device)
    : driver_(driver),
      limits_(driver.limits(device)),
      memory_bytes_(driver.total_memory_bytes(device).value_or(std::numeric_limits<std::uint64_t>::max())),
      timer_(driver, nullptr) {
  // Asking such a GPU for a context only gives "unknown error".
  constexpr int compute_mode = 20;
  constexpr int prohibited = 2;
  if (driver.attribute(device, compute_mode) == prohibited)
    throw cuda::Error(phrase("the GPU's CUDA compute mode is 'prohibited'"));
  cuda::Handle context = nullptr;
  driver_.require(driver_.api().cuDevicePrimaryCtxRetain(&context, device));
  driver_.require(driver_.api().cuCtxSetCurrent(context));
}

void KernelDevice::add_buffer(ArgumentSpec spec, std::uint64_t length) {
  buffers_.push_back({std::move(spec)});
  allocate(buffers_.back(), length);
}

void KernelDevice::allocate(Buffer& buffer, std::uint64_t length) {
  const auto stream = static_cast<std::uint64_t>(&buffer - buffers_.data());
  BufferContents contents = buffer_contents(buffer.spec, length, stream, memory_bytes_);
  buffer.spec.bytes.reset();  // `contents` has them
  if (buffer.address != 0) {
    drop_copies_on_device();
    driver_.require(driver_.api().cuMemFree_v2(std::exchange(buffer.address, 0)));
    buffer.contents = {};
  }
  const cuda::Result result = driver_.api().cuMemAlloc_v2(&buffer.address, as_size(contents.size_bytes));
  if (result == cuda::error_out_of_memory) {
    buffer.address = 0;
    throw std::invalid_argument(format_text("the GPU has no room for its {} bytes", contents.size_bytes));
  }
  driver_.require(result);
  buffer.contents = std::move(contents);
}

// Called once all buffers are made, so that a copy never takes the memory that a buffer needs.
void KernelDevice::keep_copies_on_device() {
  for (Buffer& buffer : buffers_) {
    std::string& bytes = buffer.contents.bytes;
    cuda::DevicePointer copy = 0;
    if (bytes.empty() || buffer.copy != 0 || driver_.api().cuMemAlloc_v2(&copy, bytes.size()) != cuda::success)
      continue;
    buffer.copy = copy;
    driver_.require(driver_.api().cuMemcpyHtoD_v2(copy, bytes.data(), bytes.size()));
    // An output's stay, to tell whether it changed.
    if (buffer.spec.compare == ArgumentSpec::Compare::nothing) std::string().swap(bytes);
  }
}

void KernelDevice::drop_copies_on_device() {
  for (Buffer& buffer : buffers_) {
    if (buffer.copy == 0) continue;
    auto& [size, bytes] = buffer.contents;
    bytes.resize(as_size(size));
    driver_.require(driver_.api().cuMemcpyDtoH_v2(bytes.data(), buffer.copy, as_size(size)));
    driver_.require(driver_.api().cuMemFree_v2(std::exchange(buffer.copy, 0)));
  }
}

std::optional<std::string> KernelDevice::fit_buffers(const std::vector<BufferLength>& lengths) {
  bool has_grown = false;
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    Buffer& buffer = buffers_[i];
    buffer.current = lengths.at(i);
    if (buffer.current.length <= buffer.contents.size_bytes / size_of(buffer.spec.type)) continue;
    has_grown = true;
    try {
      allocate(buffer, buffer.current.length);
    } catch (const std::invalid_argument& error) {
      return "--arg " + in_quotes(buffer.spec.text) + ": " + error.what();
    }
  }
  if (has_grown) keep_copies_on_device();
  return std::nullopt;
}

void KernelDevice::reset_buffers() const {
  for (const Buffer& buffer : buffers_) {
    const std::size_t size = as_size(buffer.current.length * size_of(buffer.spec.type));
    if (buffer.copy != 0) {
      driver_.require(driver_.api().cuMemcpyDtoD_v2(buffer.address, buffer.copy, size));
    } else if (!buffer.contents.bytes.empty()) {
      driver_.require(driver_.api().cuMemcpyHtoD_v2(buffer.address, buffer.contents.bytes.data(), size));
    } else {
      driver_.require(driver_.api().cuMemsetD8_v2(buffer.address, std::uint8_t{0}, size));
    }
  }
}

std::optional<std::string> KernelDevice::load(std::size_t number, const std::string& image, const std::string& kernel) {
  if (modules_.empty()) keep_copies_on_device();
  if (modules_.size() == most_modules) {
    driver_.require(driver_.api().cuModuleUnload(modules_.back().module));
    modules_.pop_back();
  }
  std::array<char, 2048> log{};
  std::array options{cuda::jit_option::error_log_buffer, cuda::jit_option::error_log_buffer_size_bytes};
  std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
  Module loaded{number};
  cuda::Result result =
      driver_.api().cuModuleLoadDataEx(&loaded.module, image.c_str(), 2U, options.data(), values.data());
  if (result == cuda::success) {
    result = driver_.api().cuModuleGetFunction(&loaded.kernel, loaded.module, kernel.c_str());
    if (result == cuda::error_not_found) throw std::invalid_argument("there is no kernel " + in_quotes(kernel));
  }
  if (result != cuda::success) {
    return std::string(
        trim(phrase("the driver cannot load it: {}", driver_.error_text(result) + " " + plain_text(log.data()))));
  }
  modules_.push_front(loaded);
  return std::nullopt;
}

bool KernelDevice::select(std::size_t number) {
  const auto found =
      std::find_if(modules_.begin(), modules_.end(), [&](const Module& loaded) { return loaded.number == number; });
  if (found == modules_.end()) return false;
  std::rotate(modules_.begin(), found, found + 1);
  return true;
}

void KernelDevice::set_constant(const std::string& symbol, const std::string& bytes) {
  cuda::DevicePointer address = 0;
  std::size_t size = 0;
  const cuda::Result result =
      driver_.api().cuModuleGetGlobal_v2(&address, &size, modules_.front().module, symbol.c_str());
  if (result == cuda::error_not_found) throw std::invalid_argument("there is no variable " + in_quotes(symbol));
  driver_.require(result);
  if (bytes.size() != size) {
    throw std::invalid_argument(
        format_text("{} has room for {} bytes, but is given {}; check the type of the elements{}", in_quotes(symbol),
                    size, bytes.size(), bytes.size() < size ? ", or pad a shorter table with zeros" : ""));
  }
  driver_.require(driver_.api().cuMemcpyHtoD_v2(address, bytes.data(), bytes.size()));
}

void KernelDevice::check_arguments(const std::vector<std::string>& arguments) const {
  std::vector<std::size_t> sizes;
  std::size_t offset = 0;
  std::size_t size = 0;
  cuda::Result result = cuda::success;
  while ((result = driver_.api().cuFuncGetParamInfo(modules_.front().kernel, sizes.size(), &offset, &size)) ==
         cuda::success) {
    sizes.push_back(size);
  }
  // That is the answer past the last parameter. Drivers before CUDA 12.4 cannot say.
  if (result != cuda::error_invalid_value) return;
  if (sizes.size() != arguments.size()) {
    throw std::invalid_argument(format_text("the kernel takes {} arguments, not {}", sizes.size(), arguments.size()));
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] == arguments[i].size()) continue;
    throw std::invalid_argument(
        format_text("argument {} of the kernel takes {} bytes, not {}", i + 1, sizes[i], arguments[i].size()));
  }
}

Trial KernelDevice::run(KernelLaunch launch) {
  Module& current = modules_.front();
  std::vector<void*> pointers;
  std::size_t next_buffer = 0;
  for (std::string& argument : launch.arguments) {
    if (argument.empty()) argument = bytes_of(buffers_.at(next_buffer++).address);
    pointers.push_back(argument.data());
  }
  if (!current.has_run) check_arguments(launch.arguments);

  const auto& [block, grid, shared_bytes, arguments, lengths] = launch;
  if (auto obstacle = limits_ ? launch_obstacle(*limits_, driver_, current.kernel, {block, grid, shared_bytes, true})
                              : std::nullopt)
    return {TuneStatus::skipped, std::move(*obstacle)};
  if (shared_bytes > 0) {
    driver_.api().cuFuncSetAttribute(current.kernel, cuda::function_attribute::max_dynamic_shared_size_bytes,
                                     static_cast<int>(shared_bytes));
  }

  reset_buffers();
  timer_.start();
  const cuda::Result launched = driver_.launch(current.kernel, grid, block, shared_bytes, pointers.data());
  // The process that started this one keeps the time limit, since only ending a process stops a kernel.
  const double milliseconds = *timer_.stop(Milliseconds::max());
  if (launched != cuda::success) return {TuneStatus::failed, driver_.error_text(launched)};
  return {.milliseconds = milliseconds, .cold = !std::exchange(current.has_run, true)};
}

bool KernelDevice::read_outputs(Outputs& outputs, std::size_t bins) const {
  bool any_changed = false;
  std::size_t count = 0;
  for (const Buffer& buffer : buffers_) {
    if (buffer.spec.compare == ArgumentSpec::Compare::nothing) continue;
    if (count == outputs.size()) outputs.emplace_back();
    OutputArray& array = outputs[count++];
    array.name = plain_text(buffer.spec.text.substr(0, buffer.spec.text.find('=')));
    array.type = buffer.spec.type;
    array.bytes.resize(as_size(buffer.current.length * size_of(array.type)));
    driver_.require(driver_.api().cuMemcpyDtoH_v2(array.bytes.data(), buffer.address, array.bytes.size()));
    const std::size_t changed =
        (changed_bytes(array.bytes, buffer.contents.bytes) + size_of(array.type) - 1) / size_of(array.type);
    any_changed = any_changed || changed > 0;
    const bool varies = buffer.spec.length_varies();
    // The bins of buffers of different lengths would not hold the same elements.
    if (buffer.spec.compare == ArgumentSpec::Compare::sum || bins > 0) {
      array = binned(array, buffer.spec.compare == ArgumentSpec::Compare::sum || varies ? 1 : bins);
    } else if (varies) {
      array.used = std::min<std::size_t>(changed, as_size(buffer.current.needed));
    }
  }
  return any_changed;
}

}  // namespace gpuscope::tuning
