#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <thread>

#include "stand_ins/library.hpp"
#include "stand_ins/program/script.hpp"

#ifndef _WIN32
#include <fcntl.h>
#include <unistd.h>
#endif

namespace cuda_program {
namespace {

void print_words(const Line& line) {
  std::ostream& stream = line.command == "print" ? std::cout : std::cerr;
  for (const std::string& word : line.words) stream << word << (&word == &line.words.back() ? "\n" : " ");
  stream.flush();
}

/// With no chance to clean up.
void be_killed(Player& /*player*/) {
#ifdef _WIN32
  TerminateProcess(GetCurrentProcess(), 137);
#else
  std::raise(SIGKILL);
#endif
}

#ifndef _WIN32
/// As a daemon does. The numbers then all stand for `file`, so that a write to a stale one shows.
void reuse_descriptors(const std::string& file) {
  constexpr int most = 64;
  for (int number = 3; number < most; ++number) ::close(number);
  for (int number = 3; number < most; ++number) ::open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
}
#endif

}  // namespace

Step host_step(const Line& line) {
  const std::string& command = line.command;
  if (command == "print" || command == "complain") return [line](Player&) { print_words(line); };
  if (command == "cat") return [](Player&) { std::cout << std::cin.rdbuf() << std::flush; };
  if (command == "touch") return [line](Player&) { std::ofstream(line.words.at(0), std::ios::app).close(); };
  if (command == "await") {
    return [line](Player&) { wait_until([&] { return std::filesystem::exists(line.words.at(0)); }); };
  }
  if (command == "sleep") {
    return [line](Player&) { std::this_thread::sleep_for(std::chrono::milliseconds(line.number(0))); };
  }
  if (command == "load") return [line](Player&) { stand_in::function_in<void()>(line.words.at(0).c_str(), "none"); };
  if (command == "exit") return [line](Player&) { std::exit(static_cast<int>(line.number(0))); };
  if (command == "_exit") return [line](Player&) { std::_Exit(static_cast<int>(line.number(0))); };
  if (command == "abort") return [](Player&) { std::abort(); };
  if (command == "kill") return be_killed;
#ifndef _WIN32
  if (command == "reuse_descriptors") return [line](Player&) { reuse_descriptors(line.words.at(0)); };
#endif
  return {};
}

}  // namespace cuda_program
