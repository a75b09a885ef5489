#include "trace/transcriber.hpp"

#include <hetra/error.hpp>

#include <algorithm>
#include <memory>
#include <new>
#include <queue>
#include <utility>

namespace hetra::detail {
namespace {

// Finding that all is in place takes a moment too, and that is no wait.
constexpr Nanoseconds shortest_stall = 10'000;

}  // namespace

Transcriber::Transcriber(const std::filesystem::path& file, TraceSetting setting, TraceClock& clock)
    : clock_(clock),
      setting_(std::move(setting)),
      out_(file),
      lanes_(out_, setting_),
      tasks_(lanes_, setting_) {
  out_.flush();
  if (!error().empty()) throw FileError(error());
}

// A thread commits a record before it lets another act on it. So whatever has led to a record
// with earlier ticks than `last` is in the logs by now, and has earlier ticks still.
void Transcriber::catch_up(const std::atomic<ThreadLog*>& logs) {
  const Ticks last = clock_.synchronise();
  now_ = clock_.from_ticks(last);
  using Turn = std::pair<Ticks, ThreadLog*>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  for (ThreadLog* log = logs; log != nullptr; log = log->next) turns.emplace(0, log);
  while (!turns.empty()) {
    ThreadLog& log = *turns.top().second;
    turns.pop();
    const auto next = read_until(log, turns.empty() ? last : turns.top().first);
    if (next && *next <= last) turns.emplace(*next, &log);
  }
  write_join();
  out_.flush();
}

std::optional<Ticks> Transcriber::read_until(ThreadLog& log, Ticks last) {
  while (Word* record = log.front()) {
    const Head head{record[0]};
    if (has_ticks(head.kind())) {
      if (record[1] > last) return record[1];
      log.latest = std::max(log.latest, clock_.from_ticks(record[1]));
    }
    read(log, record);
    log.pop(words_of(head.kind(), head.small()));
  }
  return std::nullopt;
}

void Transcriber::read(ThreadLog& log, Word* record) {
  const Head head{record[0]};
  const TaskId id = head.id();
  const Nanoseconds time = log.latest;
  switch (head.kind()) {
    case Record::edge:
      return log.after.push_back(id);
    case Record::join_edge:
      return add_join_edge(id, record[1], time);
    case Record::ready:
      return tasks_.ready(id, time);
    case Record::submit: {
      const std::string_view name(reinterpret_cast<const char*>(&record[3]), head.small());
      const TaskId parent = record[2];
      out_.replace_earlier();
      return tasks_.submit(
          id, time, {name, parent, parent == 0 ? lane_of(log) : lanes_.first_thread}, log.after);
    }
    case Record::taken:
      return tasks_.take(id, time);
    case Record::start:
      return tasks_.start(id, time, static_cast<int>(head.small()));
    case Record::end:
      return tasks_.end(id, time);
    case Record::wait_begins: {
      const OpenWait wait{static_cast<WaitKind>(head.small()), record[2], time};
      return id != 0 ? tasks_.begin_wait(id, wait) : log.waits.push_back(wait);
    }
    case Record::wait_ends:
      return id != 0 ? tasks_.end_wait(id, time) : end_wait(log, time);
    case Record::detail: {
      Detail* detail = std::launder(reinterpret_cast<Detail*>(&record[2]));
      std::visit([&](const auto& fact) { add(fact, time); }, *detail);
      return std::destroy_at(detail);
    }
  }
}

TraceLane Transcriber::lane_of(ThreadLog& log) {
  if (!log.lane) log.lane = lanes_.new_thread();
  return *log.lane;
}

// A destructor that the runtime calls can wait within a wait, and the outer one covers that.
void Transcriber::end_wait(ThreadLog& log, Nanoseconds time) {
  if (log.waits.size() == 1) tasks_.write_wait(log.waits.back(), time, lane_of(log), 0);
  log.waits.pop_back();
}

void Transcriber::add_join_edge(TaskId join, TaskId predecessor, Nanoseconds time) {
  if (join != join_.id) add(traced::Join{join}, time);
  join_after_.push_back(predecessor);
}

void Transcriber::add(const traced::Join& join, Nanoseconds time) {
  write_join();
  join_ = join;
  join_time_ = time;
}

void Transcriber::write_join() {
  if (join_.id == 0) return;
  lanes_.instant("join", "join", lanes_.first_thread, join_time_) << R"("id":)" << join_.id;
  write_ids(out_ << R"(,"after":)", join_after_);
  if (join_.parent != 0) out_ << R"(,"parent":)" << join_.parent;
  out_ << "}}";
  join_ = {};
  join_after_.clear();
}

TimeSpan Transcriber::span_of(const auto& operation) const {
  const Nanoseconds start = std::max<Nanoseconds>(0, clock_.from_seconds(operation.start));
  return {start, std::max(start, clock_.from_seconds(operation.end))};
}

void Transcriber::add(const traced::Chunk& chunk, Nanoseconds /*time*/) {
  tasks_.add(chunk, span_of(chunk));
}

void Transcriber::add(const traced::Stall& stall, Nanoseconds time) {
  const Nanoseconds since = clock_.from_ticks(stall.since);
  if (time - since < (clock_.simulated() ? 1 : shortest_stall)) return;
  const int device = stall.device == traced::host ? setting_.cpu : stall.device;
  lanes_.instant("stall", stall.kind == StallKind::data ? "data" : "compilation",
                 lanes_.first_of(device), time)
      << R"("id":)" << stall.task << R"(,"device":)" << place_of(device) << R"(,"since":)"
      << Micro{since} << "}}";
}

void Transcriber::add(const traced::Transfer& transfer, Nanoseconds /*time*/) {
  using enum TraceLanes::Queue;
  TimeSpan time = span_of(transfer);
  const TraceLane lane =
      transfer.to == traced::host
          ? lanes_.queue(transfer.from, copy_out, time)
          : lanes_.queue(transfer.to, transfer.from == transfer.to ? copy_within : copy_in, time);
  lanes_.slice("transfer", transfer.buffer.text, lane, time)
      << R"("from":)" << place_of(transfer.from) << R"(,"to":)" << place_of(transfer.to)
      << R"(,"bytes":)" << transfer.bytes << R"(,"buffer":)"
      << setting_.first_id() + transfer.buffer.id << R"(,"buffer_bytes":)" << transfer.buffer.bytes
      << "}}";
}

void Transcriber::add(const traced::Message& message, Nanoseconds time) {
  const Nanoseconds sent = std::clamp<Nanoseconds>(std::llround(message.sent * 1e9), 0, time);
  TimeSpan span{sent, time};
  const TraceLane lane = lanes_.queue(setting_.cpu, TraceLanes::Queue::messages, span);
  lanes_.slice("message", message.buffer.text, lane, span)
      << R"("from":)" << message.from << R"(,"to":)" << setting_.rank << R"(,"bytes":)"
      << message.bytes << R"(,"sent":)" << Micro{sent} << "}}";
}

void Transcriber::add(const traced::Eviction& eviction, Nanoseconds time) {
  lanes_.instant("eviction", eviction.buffer.text, lanes_.first_of(eviction.device), time)
      << R"("device":)" << place_of(eviction.device) << R"(,"bytes":)" << eviction.bytes
      << R"(,"buffer":)" << setting_.first_id() + eviction.buffer.id << "}}";
}

void Transcriber::add(const traced::Memory& memory, Nanoseconds time) {
  lanes_.counter("memory", lanes_.first_of(memory.device).process, time)
      << R"("bytes":)" << memory.bytes << "}}";
}

void Transcriber::add(const traced::Power& power, Nanoseconds /*time*/) {
  const std::string name =
      setting_.ranks > 1 ? "power of rank " + std::to_string(setting_.rank) : "power";
  lanes_.counter(name, lanes_.first_of(power.device).process,
                 std::max<Nanoseconds>(0, clock_.from_seconds(power.from)))
      << R"("watts":)" << power.watts << "}}";
}

void Transcriber::add(const traced::Unmetered& device, Nanoseconds time) {
  lanes_.instant("unmetered", "unmetered", lanes_.first_of(device.device), time)
      << R"("device":)" << place_of(device.device) << R"(,"reason":)" << Quoted{device.reason}
      << "}}";
}

void Transcriber::add(const traced::Compilation& compilation, Nanoseconds /*time*/) {
  TimeSpan time = span_of(compilation);
  const TraceLane lane = lanes_.queue(compilation.device, TraceLanes::Queue::compiler, time);
  lanes_.slice("compile", compilation.kernel, lane, time) << "}}";
}

void Transcriber::add(const traced::TiledChain& chain, Nanoseconds time) {
  lanes_.instant("chain", "tiled", lanes_.first_of(setting_.cpu), time)
      << R"("tiles":)" << Quoted{chain.tiles} << R"(,"ended_by":)" << Quoted{chain.end}
      << R"(,"replayed":)" << (chain.is_replayed ? "true" : "false");
  write_ids(out_ << R"(,"tasks":)", chain.tasks);
  out_ << "}}";
}

void Transcriber::add(const traced::Batch& batch, Nanoseconds time) {
  lanes_.instant("batch", batch.is_replayed ? "replayed" : "fused", lanes_.first_of(batch.device),
                 time)
      << R"("ended_by":)" << Quoted{batch.end} << R"(,"replayed":)"
      << (batch.is_replayed ? "true" : "false") << R"(,"fused":[)";
  for (const std::string& name : batch.fused)
    out_ << (&name == batch.fused.data() ? "" : ",") << Quoted{name};
  write_ids(out_ << R"(],"tasks":)", batch.tasks);
  out_ << "}}";
}

void Transcriber::add(const traced::Phase& phase, Nanoseconds time) {
  if (setting_.rank > 0) return;  // all ranks mark the same
  if (phase.begins) open_phases_[phase.id] = phase.name;
  out_.next_event() << R"({"ph":")" << (phase.begins ? "b" : "e") << R"(","cat":"phase","name":)"
                    << Quoted{open_phases_[phase.id]} << R"(,"id":)" << phase.id << R"(,"pid":)"
                    << lanes_.first_thread.process << R"(,"tid":)" << lanes_.first_thread.thread
                    << R"(,"ts":)" << Micro{time} << "}";
  if (!phase.begins) open_phases_.erase(phase.id);
}

void Transcriber::finish(const std::atomic<ThreadLog*>& logs, bool has_failed) {
  if (!has_failed) out_.replace_earlier();
  catch_up(logs);
  for (ThreadLog* log = logs; log != nullptr; log = log->next) {
    while (!log->waits.empty()) end_wait(*log, now_);
  }
  while (!open_phases_.empty()) add(traced::Phase{.id = open_phases_.rbegin()->first}, now_);
  tasks_.finish(now_);
  lanes_.finish(now_);
  out_.flush();
}

}  // namespace hetra::detail
