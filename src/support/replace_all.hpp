#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gpuscope {

/// In one pass, since a line of input may hold millions.
inline void replace_all(std::string& text, std::string_view word, std::string_view replacement) {
  std::string replaced;
  std::size_t done = 0;
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, done)) {
    replaced.append(text, done, at - done).append(replacement);
    done = at + word.size();
  }
  if (done > 0) text.replace(0, done, replaced);
}

}  // namespace gpuscope
