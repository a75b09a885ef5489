#include "common/compiler_process.hpp"

#include <hetra/error.hpp>

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <thread>
#include <utility>

namespace hetra::detail {
namespace {

// A compiler holds much memory, some of it on the card.
constexpr int most_idle_milliseconds = 2000;
// The process gets its end of the socket as its standard input.
constexpr int served_socket = STDIN_FILENO;

// `call` moves some of the bytes that are left, given how many have been moved.
bool move_all(std::size_t bytes, const std::function<ssize_t(std::size_t)>& call) {
  for (std::size_t moved = 0; moved < bytes;) {
    const ssize_t count = call(moved);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) moved += static_cast<std::size_t>(count);
  }
  return true;
}

bool send_bytes(int socket, const void* data, std::size_t bytes) {
  return move_all(bytes, [&](std::size_t moved) {
    return send(socket, static_cast<const char*>(data) + moved, bytes - moved, MSG_NOSIGNAL);
  });
}

bool receive_bytes(int socket, void* data, std::size_t bytes) {
  return move_all(bytes, [&](std::size_t moved) {
    return recv(socket, static_cast<char*>(data) + moved, bytes - moved, 0);
  });
}

// A message is the number of its fields, and then the size and the bytes of each.
bool send_message(int socket, const std::vector<std::string>& fields) {
  const auto send_size = [&](std::size_t size) { return send_bytes(socket, &size, sizeof size); };
  if (!send_size(fields.size())) return false;
  return std::ranges::all_of(fields, [&](const std::string& field) {
    return send_size(field.size()) && send_bytes(socket, field.data(), field.size());
  });
}

// Empty if the other side has gone.
std::vector<std::string> receive_message(int socket) {
  std::size_t size = 0;
  if (!receive_bytes(socket, &size, sizeof size)) return {};
  std::vector<std::string> fields(size);
  for (std::string& field : fields) {
    if (!receive_bytes(socket, &size, sizeof size)) return {};
    field.resize(size);
    if (!receive_bytes(socket, field.data(), size)) return {};
  }
  return fields;
}

std::string compiler_path() {
  Dl_info library{};
  dladdr(&most_idle_milliseconds, &library);
  return std::filesystem::path(library.dli_fname).replace_filename(HETRA_COMPILER_PROGRAM);
}

// A compiler may have started a linker, which is in the same group.
[[noreturn]] void end_process_group() {
  kill(0, SIGKILL);
  _exit(0);
}

}  // namespace

std::optional<std::string> CompilerProcess::compile(const CompilerRequest& request,
                                                    const std::stop_token& stop) {
  if (!stop.stop_possible()) return std::nullopt;
  const std::lock_guard lock(mutex_);
  // A process that has answered before may since have ended for lack of work.
  auto answer = socket_ >= 0 ? ask(request, stop) : std::nullopt;
  if (!answer && !stop.stop_requested() && start()) answer = ask(request, stop);
  if (answer && !answer->empty()) return answer;
  if (stop.stop_requested()) throw DeviceError("the compilation was abandoned");
  return std::nullopt;
}

bool CompilerProcess::start() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return false;
  socket_ = ends[0];
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], served_socket);
  // Whoever reads the program's output to its end must not have to wait for this process.
  for (const int output : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&files, output, "/dev/null", O_WRONLY, 0);
  std::string path = compiler_path();
  char* const arguments[]{path.data(), nullptr};
  pid_t child = 0;
  const bool has_started =
      posix_spawn(&child, path.c_str(), &files, nullptr, arguments, environ) == 0;
  posix_spawn_file_actions_destroy(&files);
  close(ends[1]);
  if (!has_started) return hang_up(), false;
  // It ends at once, and leaves the work to a child of its own.
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  return true;
}

// Nothing if the process has gone.
std::optional<std::string> CompilerProcess::ask(const CompilerRequest& request,
                                                const std::stop_token& stop) {
  {
    const std::stop_callback interrupt(stop, [this] { shutdown(socket_, SHUT_RDWR); });
    if (send_message(socket_, request)) {
      if (auto answer = receive_message(socket_); !answer.empty()) return std::move(answer[0]);
    }
  }
  hang_up();
  return std::nullopt;
}

void CompilerProcess::hang_up() {
  if (socket_ < 0) return;
  // Closing alone would not do it if the program has forked meanwhile.
  shutdown(socket_, SHUT_RDWR);
  close(std::exchange(socket_, -1));
}

void serve_compiler_requests(const std::function<std::string(const CompilerRequest&)>& compile) {
  closefrom(STDERR_FILENO + 1);
  // A program that waits for all of its children must not find this process among them.
  if (fork() != 0 || setsid() < 0) _exit(0);
  std::thread([] {
    pollfd hang_up{.fd = served_socket, .events = POLLRDHUP};
    TEMP_FAILURE_RETRY(poll(&hang_up, 1, -1));
    end_process_group();
  }).detach();

  for (pollfd input{.fd = served_socket, .events = POLLIN};
       poll(&input, 1, most_idle_milliseconds) > 0;) {
    const CompilerRequest request = receive_message(served_socket);
    if (request.empty()) break;
    std::string result;
    try {
      result = compile(request);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the caller finds the cause
    }
    send_message(served_socket, {result});
  }
  end_process_group();
}

}  // namespace hetra::detail
