#include "plan/build_errors.hpp"

#include <algorithm>

#include "launch/log_text.hpp"

namespace gpuscope {
namespace {

struct KnownCause {
  std::vector<std::string_view> phrases;  ///< Some lack their first letter, whose case differs between tools.
  std::string advice;
};

std::vector<KnownCause> known_causes() {
  return {
      {{"Unsupported gpu architecture", "is not defined for option"},
       phrase("This toolkit does not know that target. 'gpuscope spec' tells which CUDA versions support a card.")},
      {{"Unresolved extern function"},
       phrase("A device function is defined in another file, or nowhere. Build with -rdc=true, or define it in a "
              "header.")},
      {{"ndefined reference to", "unresolved external symbol"},
       phrase("The linker lacks the file or library that defines that symbol.")},
      {{"ultiple definition of"},
       phrase("Two files define that symbol. Make it inline or static, or define it in one file alone.")},
      {{"too much global constant data"},
       phrase("A file's __constant__ variables may have 64 KiB together. Move the large ones to global memory.")},
      {{"with max regcount of", "Insufficient registers", "Register allocation failed"},
       phrase("The code needs more registers than it is allowed. Raise -maxrregcount, or loosen __launch_bounds__.")},
      {{"requires .target", "not supported on .target"},
       phrase("The code uses a feature that its target lacks. Build with an -arch that has it, or guard it with "
              "__CUDA_ARCH__.")},
      {{"Unsupported .version"},
       phrase("The PTX comes from a newer toolkit than this ptxas. Use one toolkit for both.")},
      {{"unsupported GNU version", "unsupported clang version", "unsupported Microsoft Visual Studio",
        "Cannot find compiler", "Failed to preprocess host compiler"},
       phrase("nvcc has no host compiler that it supports. Name one with -ccbin or NVCC_CCBIN.")},
      {{"died due to signal 9", "Killed signal", "Memory allocation failure", "out of memory"},
       phrase("The compiler was killed or ran out of memory. Build with fewer parallel jobs.")},
      {{"No such file or directory", "annot open source file", "annot open include file"},
       phrase("A file is missing. For a header, name its folder with -I.")},
  };
}

}  // namespace

std::optional<std::string> explain_build_errors(const std::vector<BuildError>& errors) {
  const std::vector<KnownCause> causes = known_causes();
  for (const BuildError& error : errors) {
    for (std::size_t at = 0; at < error.text.size(); ++at) {
      const auto stands_here = [&](std::string_view phrase) { return LogCursor(error.text, at).take(phrase); };
      for (const KnownCause& cause : causes) {
        if (std::any_of(cause.phrases.begin(), cause.phrases.end(), stands_here)) return cause.advice;
      }
    }
  }
  return std::nullopt;
}

std::string build_errors_text(const std::vector<BuildError>& errors) {
  constexpr std::size_t most_shown = 5;
  std::string text;
  for (std::size_t i = 0; i < std::min(errors.size(), most_shown); ++i) text += "\n  " + errors[i].line;
  const std::optional<std::string> advice = explain_build_errors(errors);
  return advice ? text + '\n' + *advice : text;
}

}  // namespace gpuscope
