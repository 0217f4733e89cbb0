#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tune/space.hpp"

namespace gpuscope::tuning {

/// Text that names a file, as the command line's does. With `bytes`, they take the place of the file.
struct Input {
  std::string text;
  std::shared_ptr<const std::string> bytes = {};
};

/// What to tune, as docs/tune.md describes it. Whatever is empty was not given.
struct TuneRequest {
  // Exactly one of these three.
  Input source;
  std::vector<std::string> command;
  bool monte_carlo_example = false;

  std::optional<Dim3> work;
  std::vector<Dim3> blocks;
  std::vector<Parameter> parameters;
  std::string per_thread;
  std::string reference;
  std::string gpu;       ///< A selector.
  SearchOptions search;  ///< Its callbacks are not used.

  // For a source.
  std::string kernel;
  std::vector<Input> arguments;  ///< With bytes, a spec has no "=VALUE".
  std::vector<Input> constants;  ///< "NAME=FILE", or with bytes "NAME".
  std::string dynamic_shared;
  std::vector<std::string> include_folders;
  std::vector<std::string> macros;
  std::vector<std::string> compiler_options;

  // For a command.
  std::string template_file;
  std::string time_pattern;
  std::vector<std::string> result_patterns;

  /// Sets, or adds to, what an option of `gpuscope tune` does. `option` has no dashes; false if there is none such.
  /// Throws std::invalid_argument for a bad value.
  bool set(std::string_view option, std::string_view value);
  /// Throws std::invalid_argument unless there is one thing to tune, and every option suits it.
  void check_options() const;
};

}  // namespace gpuscope::tuning
