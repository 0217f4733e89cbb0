#include "plan/wording.hpp"

#include "launch/compiler_report.hpp"

namespace gpuscope {
namespace {

std::string limit_label(std::string_view limit) {
  if (limit == "max_threads_per_block") return phrase("Threads a block");
  if (limit == "launch_bound") return phrase("Threads a block, by __launch_bounds__");
  if (limit == "registers_per_block") return phrase("Registers a block, as allocated");
  if (limit == "max_registers_per_thread") return phrase("Registers a thread");
  if (limit == static_shared_limit) return phrase("Bytes of static shared memory");
  if (limit == parameter_limit) return phrase("Bytes of parameters");
  if (limit == local_limit) return phrase("Bytes of local memory a thread");
  if (limit == constant_limit) return phrase("Bytes of constant memory");
  if (limit == "shared_bytes_per_block") return phrase("Bytes of shared memory");
  if (limit == "shared_bytes_per_block_optin") return phrase("Bytes of shared memory, opted in");
  if (limit.find("_block_") != std::string_view::npos) return phrase("Block size along {}", limit.back());
  if (limit.find("_grid_") != std::string_view::npos) return phrase("Grid size along {}", limit.back());
  return std::string(limit);
}

std::string grid_fix_message(const Violation& violation, const Launch& launch) {
  const std::string grid = to_string(*violation.fix.grid);
  if (violation.asked == 0) return phrase("use grid {}, and round up when dividing: (n + block - 1) / block", grid);
  const bool keeps_every_block = launch.grid && violation.fix.grid->count() >= launch.grid->count();
  return keeps_every_block ? phrase("put the count on x: grid {}", grid)
                           : phrase("use grid {}, and give each thread more work", grid);
}

}  // namespace

std::string violation_message(const Violation& violation) {
  if (violation.limit == kernel_image_limit) {
    return phrase("No kernel image: none of the code runs on sm_{}", violation.allowed);
  }
  const std::string label = limit_label(violation.limit);
  if (violation.asked < violation.allowed) {
    return phrase("{:<}: {} asked, at least {} needed", label, violation.asked, violation.allowed);
  }
  const std::string asked = format_text("{}{}", violation.asked, violation.asked == UINT64_MAX ? "+" : "");
  return phrase("{:<}: {} asked, {} allowed", label, asked, violation.allowed);
}

std::vector<std::string> fix_messages(const Violation& violation, const Launch& launch, const Limits& card) {
  if (violation.limit == kernel_image_limit) return {phrase("build with -arch=sm_{}", violation.allowed)};
  if (violation.limit == parameter_limit) return {phrase("pass large arguments through a pointer to device memory")};
  if (violation.limit == local_limit || violation.limit == constant_limit) {
    return {phrase("move large tables and arrays to global memory")};
  }
  const LaunchFix& fix = violation.fix;
  std::vector<std::string> fixes;
  if (fix.block) fixes.push_back(phrase("use block {}", to_string(*fix.block)));
  if (fix.grid) fixes.push_back(grid_fix_message(violation, launch));
  if (fix.registers) fixes.push_back(phrase("cap the registers: -maxrregcount={}", *fix.registers));
  if (fix.shared_opt_in) {
    fixes.push_back(phrase("opt in (--shared-opt-in here): set cudaFuncAttributeMaxDynamicSharedMemorySize to {}",
                           launch.dynamic_shared_bytes));
  }
  const bool opting_in_helps =
      violation.limit == "shared_bytes_per_block" && card.shared_bytes_per_block_optin > violation.allowed;
  if (opting_in_helps && !fix.shared_opt_in) {
    fixes.push_back(phrase("opt in (--shared-opt-in here), and shed {} bytes of shared memory",
                           violation.asked - card.shared_bytes_per_block_optin));
  }
  if (fix.shared_bytes) fixes.push_back(phrase("shed {} bytes of shared memory", violation.asked - *fix.shared_bytes));
  if (violation.limit == static_shared_limit && violation.asked <= card.shared_bytes_per_block_optin &&
      violation.asked > card.shared_bytes_per_block) {
    fixes.push_back(
        phrase("make it dynamic (extern __shared__), and opt in to up to {} bytes", card.shared_bytes_per_block_optin));
  }
  return fixes;
}

}  // namespace gpuscope
