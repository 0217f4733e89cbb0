#include "plan/plan_view.hpp"

#include <algorithm>

#include "launch/arithmetic.hpp"
#include "support/strings.hpp"
#include "view/language.hpp"
#include "view/layout.hpp"
#include "view/values.hpp"

namespace gpuscope::app {
namespace {

constexpr std::size_t most_kernels_in_full = 3;

std::string_view limiter_label(std::string_view limiter) {
  if (limiter == "warps") return tr("the SM's warp slots");
  if (limiter == "blocks") return tr("the SM's block slots");
  if (limiter == "registers") return tr("register use");
  if (limiter == "shared_memory") return tr("shared memory use");
  return limiter == "barriers" ? tr("named barriers") : limiter;
}

std::string limiters_text(const Occupancy& occupancy) {
  std::vector<std::string> words;
  words.reserve(occupancy.limited_by.size());
  for (const std::string_view limiter : occupancy.limited_by) words.emplace_back(limiter_label(limiter));
  return join(words, ", ");
}

/// What CUDA answers, in the releases that support the card.
std::string cuda_error_text(const Violation& violation, const Limits& card) {
  if (violation.cuda_error.empty()) return tr_text("the compiler does not produce such a kernel");
  const bool has_cuda_13 = !card.last_cuda || card.last_cuda->major >= 13;
  if (!has_cuda_13 || violation.cuda_error == violation.cuda_error_before_13) {
    return std::string(violation.cuda_error_before_13);
  }
  return tr_format("{} (before CUDA 13, {})", violation.cuda_error, violation.cuda_error_before_13);
}

class PlanView {
 public:
  PlanView(const Plan& plan, const Style& style) : plan_(plan), style_(style) {}

  std::string draw() && {
    draw_card();
    if (plan_.kernels.size() <= most_kernels_in_full) {
      for (const KernelPlan& kernel : plan_.kernels) draw_in_full(kernel);
    } else {
      draw_table();
    }
    return std::move(text_);
  }

 private:
  /// A label and a text that wraps beside it. An empty label continues the field above.
  void field(std::string_view label, std::string_view value, Tone tone = Tone::faint) {
    constexpr std::size_t margin = 15;
    text_ += labelled_text("  " + style_.paint(tone, label), value, margin, style_.columns);
  }

  void heading(std::string_view title) { text_ += style_.paint(Tone::heading, title) + '\n'; }

  void draw_card() {
    const PlannedCard& card = plan_.card;
    std::string title = tr_format("{}, compute capability {}", card.name, to_string(card.limits.compute_capability));
    if (card.sm_count) {
      title += card.sm_count_is_typical ? tr_format(", typically {} SMs", *card.sm_count)
                                        : tr_format(", {} SMs", *card.sm_count);
    }
    heading(title);
    if (!plan_.binary_targets.empty()) draw_binary();
    draw_warnings(plan_.warnings);
  }

  void draw_binary() {
    std::vector<std::string> targets;
    targets.reserve(plan_.binary_targets.size());
    for (const CodeTarget& target : plan_.binary_targets) targets.push_back(target.text());
    field(tr("Built for"), join(targets, ", "));
    const std::optional<CodeTarget>& loaded = plan_.loaded_target;
    if (!loaded) {
      field(tr("Runs here"), tr("no: it has neither machine code nor PTX for this card"), Tone::bad);
    } else if (loaded->form == CodeTarget::Form::ptx) {
      field(tr("Runs here"), tr_format("yes, once the driver has compiled its PTX for {}", loaded->text()));
    } else {
      field(tr("Runs here"), tr_format("yes, as machine code for {}", loaded->text()));
    }
  }

  void draw_warnings(const std::vector<PlanWarning>& warnings) {
    for (const PlanWarning& warning : warnings) field(tr("Warning"), tr_phrases(warning.message), Tone::warning);
  }

  void draw_violation(const Violation& violation, const Launch& launch) {
    field(tr("Problem"), tr_phrases(violation_message(violation)), Tone::bad);
    field(tr("CUDA error"), cuda_error_text(violation, plan_.card.limits));
    const std::vector<std::string> fixes = fix_messages(violation, launch, plan_.card.limits);
    for (const std::string& fix : fixes)
      field(&fix == fixes.data() ? tr("Fix") : tr("or"), tr_phrases(fix), Tone::good);
  }

  std::string verdict(const KernelPlan& kernel) const {
    return kernel.check.fits() ? style_.paint(Tone::good, tr("fits")) : style_.paint(Tone::bad, tr("does not fit"));
  }

  static std::string resources_text(const ChosenKernel& kernel) {
    const KernelResources& resources = kernel.resources;
    std::vector<std::string> parts{resources.registers ? tr_format("{} registers", *resources.registers)
                                                       : tr_text("registers not known, so not judged")};
    if (resources.static_shared_bytes) {
      parts.push_back(tr_format("{} bytes of static shared memory", *resources.static_shared_bytes));
    } else if (kernel.reported.target && resources.registers) {
      parts.emplace_back(tr("static shared memory not known, so not judged"));
    }
    if (resources.launch_bound) parts.push_back(format_text("__launch_bounds__({})", *resources.launch_bound));
    if (kernel.reported.target) parts.push_back(kernel.reported.target->text());
    return join(parts, ", ");
  }

  static std::string launch_text(const KernelPlan& kernel) {
    const Launch& launch = kernel.launch;
    std::vector<std::string> parts;
    if (launch.block) {
      parts.push_back(kernel.block_is_suggested ? tr_format("block {} (suggested)", to_string(*launch.block))
                                                : tr_format("block {}", to_string(*launch.block)));
    }
    if (launch.grid) parts.push_back(tr_format("grid {}", to_string(*launch.grid)));
    if (launch.dynamic_shared_bytes > 0)
      parts.push_back(tr_format("{} bytes of dynamic shared memory", launch.dynamic_shared_bytes));
    return join(parts, ", ");
  }

  static std::string step_text(const KernelPlan& kernel) {
    const OccupancyStep& step = *kernel.occupancy.next_step;
    const KernelResources& resources = kernel.kernel.resources;
    std::vector<std::string> cuts;
    if (step.registers) {
      cuts.push_back(tr_format("registers by {} (to {})", *resources.registers - *step.registers, *step.registers));
    }
    if (step.shared_bytes) {
      cuts.push_back(tr_format("shared memory by {} bytes (to {})",
                               shared_asked(resources, kernel.launch) - *step.shared_bytes, *step.shared_bytes));
    }
    const std::string goal = percent_text(step.percent);
    return cuts.size() == 1 ? tr_format("for {}, cut {}", goal, cuts[0])
                            : tr_format("for {}, cut {} and {}", goal, cuts.at(0), cuts.at(1));
  }

  void draw_occupancy(const KernelPlan& kernel) {
    const Occupancy& found = kernel.occupancy;
    field(tr("Occupancy"), tr_format("{}: {} of {} warps", percent_text(found.percent), found.warps_per_sm,
                                     plan_.card.limits.max_warps_per_sm));
    field(tr("Blocks an SM"), tr_format("{}, limited by {}", found.blocks_per_sm, limiters_text(found)));
    if (found.next_step) field(tr("Next step"), step_text(kernel));
    if (kernel.waves) {
      field(tr("Waves"), format_text("{:.{}f}", *kernel.waves, *kernel.waves < 0.01 ? 4 : 2));
    } else if (kernel.launch.grid && !plan_.card.sm_count) {
      field(tr("Waves"), tr("not known without the number of SMs: give --sm-count"));
    }
  }

  void draw_in_full(const KernelPlan& kernel) {
    const Occupancy& found = kernel.occupancy;
    text_ += '\n';
    if (!kernel.kernel.name.signature.empty()) heading(kernel.kernel.name.signature);
    field(tr("Kernel"), resources_text(kernel.kernel));
    if (const std::string launch = launch_text(kernel); !launch.empty()) field(tr("Launch"), launch);
    field(tr("Verdict"), verdict(kernel));
    for (const Violation& violation : kernel.check.violations) draw_violation(violation, kernel.launch);
    if (found.blocks_per_sm > 0) draw_occupancy(kernel);
    if (found.max_block > 0) {
      field(tr("Block size"), tr_format("at most {}, suggested {}", found.max_block, found.suggested_block));
    }
    draw_warnings(kernel.warnings);
    if (found.max_block > 0) {
      text_ += '\n' + draw_occupancy_chart(occupancy_curve(plan_.card.limits, kernel.kernel.resources, kernel.launch),
                                           found.block_threads, style_);
    }
  }

  void draw_table() {
    Table table({Align::left, Align::right, Align::right, Align::right, Align::right, Align::right, Align::left});
    std::vector<std::string> titles;
    for (const std::string_view title :
         {tr("Kernel"), tr("Regs"), tr("Shared mem"), tr("Block"), tr("Largest"), tr("Occupancy"), tr("Verdict")}) {
      titles.push_back(style_.paint(Tone::faint, title));
    }
    table.add_row(std::move(titles));
    const std::size_t name_width = std::max<std::size_t>(style_.columns, 80) - 59;
    for (const KernelPlan& each : plan_.kernels) {
      const KernelResources& resources = each.kernel.resources;
      table.add_row({style_.fit(each.kernel.name.name, name_width),
                     resources.registers ? std::to_string(*resources.registers) : "-",
                     resources.static_shared_bytes ? bytes_text(shared_asked(resources, each.launch)) : "-",
                     each.launch.block ? to_string(*each.launch.block) : "-", std::to_string(each.occupancy.max_block),
                     percent_text(each.occupancy.percent), verdict(each)});
    }
    text_ += '\n' + table.render();
    draw_faults();
    text_ += '\n' + style_.paint(Tone::faint, tr("--kernel NAME shows one kernel in full.")) + '\n';
  }

  // What is wrong with a binary as a whole is said once, not for each of its kernels.
  void draw_faults() {
    const auto lacks_code = [](const KernelPlan& each) { return each.kernel.match == CodeMatch::none; };
    if (!plan_.loaded_target && std::all_of(plan_.kernels.begin(), plan_.kernels.end(), lacks_code)) {
      text_ += '\n';
      draw_violation(plan_.kernels.front().check.violations.at(0), {});
      return;
    }
    for (const KernelPlan& each : plan_.kernels) {
      if (each.check.fits() && each.warnings.empty()) continue;
      text_ += '\n';
      heading(each.kernel.name.signature);
      for (const Violation& violation : each.check.violations) draw_violation(violation, each.launch);
      draw_warnings(each.warnings);
    }
  }

  const Plan& plan_;
  const Style& style_;
  std::string text_;
};

}  // namespace

std::string draw_plan(const Plan& plan, const Style& style) { return PlanView(plan, style).draw(); }

}  // namespace gpuscope::app
