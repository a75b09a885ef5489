// dying_program HOW: after three tasks, a fourth ends the process while a fifth waits for it.
#include <hetra/hetra.hpp>

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>
#include <thread>

namespace {

void await_on_disk(const std::string& file, const std::string& text) {
  for (std::string held; held.find(text) == std::string::npos;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    std::ifstream stream(file);
    held.assign(std::istreambuf_iterator<char>(stream), {});
  }
}

void die(const std::string& how, const std::string& trace) {
  if (how == "exit") std::exit(3);
  if (how == "terminate") std::terminate();
  if (how == "fault")
    *static_cast<volatile char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) =
        0;
  if (std::stoi(how) == SIGKILL) await_on_disk(trace, "\"third\"");
  kill(getpid(), std::stoi(how));
  for (;;) pause();
}

}  // namespace

int main(int argc, char** argv) {
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  std::signal(SIGINT, SIG_DFL);  // a shell's background job starts with it ignored
  const hetra::Config config = hetra::Config::from_args(argc, argv);
  hetra::Runtime runtime(config);
  const auto x = runtime.buffer<int>(1);
  const hetra::Phase phase = runtime.phase("doomed");
  {
    const auto held_back = runtime.host_view(hetra::out(x));
    for (const char* name : {"first", "second", "third"}) {
      runtime.submit(name, [](auto) {}, hetra::inout(x));
    }
    runtime.submit("fatal", [&](auto) { die(argv[1], config.trace); }, hetra::inout(x));
    runtime.submit("never", [](auto) {}, hetra::inout(x));
  }
  runtime.wait();
}
