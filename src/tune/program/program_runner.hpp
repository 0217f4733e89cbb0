#pragma once

#include <memory>

#include "platform/child_process.hpp"
#include "tune/job.hpp"
#include "tune/program/printed_figures.hpp"

namespace gpuscope::tuning {

/// Runs a finished program, without a shell, with each configuration written into its arguments or input file.
class ProgramRunner : public Runner {
 public:
  /// `uuid`, if there is one, becomes CUDA_VISIBLE_DEVICES. Throws std::invalid_argument.
  ProgramRunner(const Job& job, const TuneRequest& request, const std::string& uuid);
  ~ProgramRunner() override;
  ProgramRunner(const ProgramRunner&) = delete;
  ProgramRunner& operator=(const ProgramRunner&) = delete;

  Trial run(const TrialRequest& request) override;

  /// A configuration's command, as a shell would take it. `{file}` and `{seed}` stay as they are.
  std::vector<std::string> lines_to_paste(std::size_t configuration) const;
  bool has_outputs() const { return figures_.has_results(); }

 private:
  void check_placeholders() const;
  NameLookup names(std::size_t configuration, std::uint64_t seed) const;
  Trial execute(const platform::ChildOptions& options, const TrialRequest& request) const;

  const Job& job_;
  platform::ChildOptions options_;
  PrintedFigures figures_;
  Limits limits_;
  std::optional<std::string> template_;
  std::string folder_;
  std::string file_;
};

}  // namespace gpuscope::tuning
