#include <stdexcept>

#include "serve/http_server.hpp"
#include "support/format.hpp"
#include "support/strings.hpp"
#include "support/unicode.hpp"

namespace gpuscope::app::serve {

std::string Address::text() const {
  return format_runtime(host.find(':') == std::string::npos ? "{}:{}" : "[{}]:{}", host, port);
}

Address parse_address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string_view host = colon == std::string_view::npos ? "localhost" : text.substr(0, colon);
  const std::optional<std::uint16_t> port = to_integer<std::uint16_t>(text.substr(colon + 1));
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (!port || (!bracketed && host.find(':') != std::string_view::npos)) {
    throw std::invalid_argument(in_quotes(text) +
                                " is not an address such as 127.0.0.1:9400 or [::1]:9400, with a port up to 65535");
  }
  if (host == "localhost") host = "127.0.0.1";
  if (host.empty()) host = "0.0.0.0";
  return {std::string(bracketed ? host.substr(1, host.size() - 2) : host), *port};
}

}  // namespace gpuscope::app::serve
