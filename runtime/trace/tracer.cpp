#include "trace/tracer.hpp"

#include <hetra/error.hpp>

#include <fmt/core.h>
#include <pthread.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <mutex>

#include "trace/transcriber.hpp"

#include "descriptors.hpp"

namespace hetra::detail {
namespace {

// As much as a kill can lose. Until then, the writer keeps off the workers' cores.
constexpr std::chrono::seconds writing_period{1};

std::atomic<std::uint64_t> tracers_made{0};

// One flag or variable reaches every runtime of a program, and none may overwrite another's file.
// Nor do processes: ranks that work alone, or a program and its children, which inherit its
// variables. `claim` then holds a lock on the file.
std::filesystem::path unused_file(const Config& config, std::shared_ptr<std::FILE>& claim) {
  static std::mutex mutex;
  static std::map<std::filesystem::path, int> uses;
  std::filesystem::path file = config.trace;
  std::unique_lock lock(mutex);
  const int use = ++uses[std::filesystem::absolute(file).lexically_normal()];
  lock.unlock();
  std::error_code unknown;
  const bool is_regular = std::filesystem::is_regular_file(file, unknown);
  const bool is_shared =
      descriptor_named(file) || (!is_regular && std::filesystem::exists(file, unknown));
  const auto add_to_name = [&](const std::string& mark) {
    file.replace_extension(fmt::format(".{}{}", mark, file.extension().string()));
  };
  const auto divert = [&](const std::string& mark, const char* holder) {
    add_to_name(mark);
    if (config.on_warning)
      config.on_warning(fmt::format("{} has {} trace, so this one goes to {}", config.trace, holder,
                                    file.string()));
  };
  if (!is_shared && config.alone && launcher().rank > 0)
    add_to_name(fmt::format("rank{}", launcher().rank));
  if (use > 1 && is_regular) divert(std::to_string(use), "an earlier runtime's");
  if (is_shared) return file;
  if (std::FILE* const opened = std::fopen(file.c_str(), "ae")) {
    claim.reset(opened, [](std::FILE* own) { std::fclose(own); });
    if (flock(fileno(opened), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      divert(fmt::format("pid{}", getpid()), "another process's");
  }
  return file;
}

// The other ranks need not see rank 0's folders. Their files have no name, so none is left behind.
std::unique_ptr<Transcriber> make_transcriber(const TraceSetting& setting, TraceClock& clock,
                                              std::ifstream& own_events,
                                              std::shared_ptr<std::FILE>& claim) {
  if (setting.rank == 0) {
    return std::make_unique<Transcriber>(unused_file(setting.config, claim), setting, clock);
  }
  const std::unique_ptr<std::FILE, decltype([](std::FILE* file) { std::fclose(file); })> nameless(
      std::tmpfile());
  if (!nameless) throw FileError("cannot make a temporary file for this rank's trace");
  const std::string path = fmt::format("/proc/self/fd/{}", fileno(nameless.get()));
  own_events.open(path, std::ios::binary);
  return std::make_unique<Transcriber>(path, setting, clock);
}

}  // namespace

Tracer::Tracer(const TraceSetting& setting, const Executor& executor,
               std::function<void()> prepare_thread)
    : serial_(++tracers_made),
      origin_(setting.origin),
      clock_(executor, origin_, !setting.config.simulate.empty()),
      on_warning_(setting.config.on_warning),
      transcriber_(make_transcriber(setting, clock_, own_events_, claim_)),
      blocks_(alarm_),
      writer_([this, prepare = std::move(prepare_thread)] {
        // A handler waits for this thread, so it must run on another.
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, nullptr);
        prepare();
        write_until_finished();
      }) {}

void Tracer::write_until_finished() {
  while (alarm_.sleep(writing_period)) transcriber_->catch_up(logs_);
  transcriber_->finish(logs_, has_failed_);
  alarm_.confirm_finished();
}

void Tracer::finish() {
  if (!writer_.joinable()) return;
  has_failed_ = std::uncaught_exceptions() > 0;
  alarm_.ring_last();
  writer_.join();
}

std::string Tracer::take_events() {
  std::string events(std::size_t{8} << 20, '\0');
  own_events_.read(events.data(), std::ssize(events));
  events.resize(static_cast<std::size_t>(own_events_.gcount()));
  return events;
}

void Tracer::append(std::string_view text) { transcriber_->append(text); }

Tracer::~Tracer() {
  finish();
  for (ThreadLog* log = logs_; log != nullptr;) delete std::exchange(log, log->next);
  if (!transcriber_->error().empty() && on_warning_) on_warning_(transcriber_->error());
}

// A thread that gets the id of one that has ended takes over its log, so logs do not pile up.
Log& Tracer::find_log() {
  ThreadLog* log = logs_;
  while (log != nullptr && log->owner != std::this_thread::get_id()) log = log->next;
  if (log == nullptr) {
    log = new ThreadLog(blocks_);
    log->next = logs_;
    while (!logs_.compare_exchange_weak(log->next, log)) {
    }
  }
  own_ = {serial_, log};
  return *log;
}

void Tracer::record(Detail detail) {
  Log& own = log();
  Word* record = own.reserve(words_of(Record::detail));
  record[0] = Head::of(Record::detail, 0).bits;
  record[1] = now();
  new (&record[2]) Detail(std::move(detail));
  own.commit(words_of(Record::detail));
}

}  // namespace hetra::detail
