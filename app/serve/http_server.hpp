#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace gpuscope::app::serve {

struct Address {
  std::string host = "127.0.0.1";  ///< Numeric, without brackets.
  std::uint16_t port = 9400;       ///< 0 lets the system choose.

  /// "127.0.0.1:9400" or "[::1]:9400".
  std::string text() const;
};

/// "HOST:PORT", "[IPV6]:PORT", ":PORT" (every IPv4 interface) or "PORT" (loopback). Throws std::invalid_argument.
Address parse_address(std::string_view text);

enum class Status : std::uint16_t {
  ok = 200,
  bad_request = 400,
  not_found = 404,
  method_not_allowed = 405,
  request_timeout = 408,
  headers_too_large = 431,
  unavailable = 503,
};

struct Reply {
  Status status = Status::ok;
  std::string_view content_type;
  /// Shared, so that a scrape copies nothing and a slow one outlives the next sample.
  std::shared_ptr<const std::string> body;
};

/// One line of plain text.
Reply text_reply(Status status, std::string_view line);

/// HTTP/1.1 on one thread, with fixed limits on headers, connections and time.
class HttpServer {
 public:
  /// Must not block.
  using Handler = std::function<Reply(std::string_view method, std::string_view target)>;

  /// Throws std::invalid_argument, naming the address and the cause.
  HttpServer(const Address& address, Handler handler);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  /// With the port that the system chose.
  Address address() const;
  bool is_loopback() const;
  void serve_for(std::chrono::milliseconds time);

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace gpuscope::app::serve
