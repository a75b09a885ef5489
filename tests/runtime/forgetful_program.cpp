// forgetful_program HOW: a task fails, and nothing waits for it.
#include <hetra/hetra.hpp>

#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string>

int main(int /*argc*/, char** argv) {
  const std::string how = argv[1];
  hetra::Config config;
  if (how == "handler")
    config.on_unobserved_failure = [](const std::exception_ptr&) { std::cout << "handled "; };
  hetra::Runtime runtime(config);
  const auto saved = runtime.submit("save", [] { throw std::runtime_error("disk full"); });
  while (!saved.ready()) {
  }
  std::cout << "printed ";
  if (how == "exit") std::exit(0);
  return how == "seven" ? 7 : 0;
}
