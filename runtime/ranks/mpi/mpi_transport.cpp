// The only file that sees MPI. It is a module, so that a run without ranks loads none of it.
#include <hetra/error.hpp>

#include <dlfcn.h>
#include <mpi.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <utility>

#include "transport.hpp"

namespace hetra::detail {
namespace {

constexpr int only_tag = 0;

std::atomic<int> open_transports{0};

// MPI_Finalize waits for all ranks, and the others may be waiting for this one. Leaving without it
// makes the launcher end them.
void finalise_unless_in_use() {
  int is_finalised = 0;
  MPI_Finalized(&is_finalised);
  if (is_finalised == 0 && open_transports == 0) MPI_Finalize();
}

// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF. A runtime would crash in it.
int refuse_early_end(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*state*/) {
  if (open_transports == 0) return MPI_SUCCESS;
  std::fputs("hetra: MPI_Finalize was called while a Runtime lives; destroy that first\n", stderr);
  return MPI_Abort(MPI_COMM_WORLD, 1);
}

int watch_for_the_end() {
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, refuse_early_end, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  return key;
}

void start_mpi() {
  int is_started = 0;
  int is_finalised = 0;
  MPI_Initialized(&is_started);
  MPI_Finalized(&is_finalised);
  if (is_finalised != 0) throw UsageError("a runtime cannot join MPI after MPI_Finalize");
  if (is_started != 0) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
  std::atexit(finalise_unless_in_use);
}

// MPI lets any thread ask these two questions.
void require_thread_that_may_call() {
  int level = MPI_THREAD_SINGLE;
  int is_main = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main);
  if (is_main != 0 || level >= MPI_THREAD_SERIALIZED) return;
  throw UsageError(
      "MPI was started so that only its main thread may call it, and this is another: make the "
      "runtime on the thread that called MPI_Init, or ask MPI_Init_thread for "
      "MPI_THREAD_SERIALIZED or MPI_THREAD_MULTIPLE");
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): collect() ends the requests
class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm given) {
    MPI_Comm_dup(given, &comm_);
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(comm_, &rank_);
    MPI_Comm_size(comm_, &ranks_);
    MPI_Query_thread(&thread_level_);
    MPI_Comm neighbours = MPI_COMM_NULL;
    MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &neighbours);
    MPI_Allreduce(&rank_, &node_, 1, MPI_INT, MPI_MIN, neighbours);
    MPI_Comm_free(&neighbours);
    ++open_transports;
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport() override {
    MPI_Comm_free(&comm_);
    --open_transports;
  }

  int rank() const override { return rank_; }
  int ranks() const override { return ranks_; }
  int node() const override { return node_; }
  // At any lower level, a call from another thread could meet one of the program's own.
  bool allows_any_thread() const override { return thread_level_ == MPI_THREAD_MULTIPLE; }
  // Open MPI and MPICH have this extension, in different headers, and other libraries lack it.
  bool takes_device_memory() const override {
    const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
    return query != nullptr && query() == 1;
  }

  std::vector<std::string> all_gather(const std::string& own) override {
    const auto size = static_cast<int>(own.size());
    std::vector<int> sizes(ranks_);
    std::vector<int> starts(ranks_);
    MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, comm_);
    std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
    std::string all(starts.back() + sizes.back(), '\0');
    MPI_Allgatherv(own.data(), size, MPI_BYTE, all.data(), sizes.data(), starts.data(), MPI_BYTE,
                   comm_);
    std::vector<std::string> parts(ranks_);
    for (int i = 0; i < ranks_; ++i) parts[i] = all.substr(starts[i], sizes[i]);
    return parts;
  }

  void send(int to, std::span<const std::byte> bytes, void* token) override {
    MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, to, only_tag, comm_,
              new_request(token));
  }

  void receive(const Arrival& arrival, std::byte* to, void* token) override {
    MPI_Message message = message_of(arrival);
    MPI_Imrecv(to, static_cast<int>(arrival.bytes), MPI_BYTE, &message, new_request(token));
  }

  void collect(std::vector<void*>& tokens) override {
    if (requests_.empty()) return;
    ended_.resize(requests_.size());
    int count = 0;
    MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count, ended_.data(),
                 MPI_STATUSES_IGNORE);
    if (count == 0) return;
    for (const int index : std::span(ended_).first(count)) {
      tokens.push_back(std::exchange(tokens_[index], nullptr));
    }
    std::erase(tokens_, nullptr);
    std::erase(requests_, MPI_REQUEST_NULL);
  }

  std::optional<Arrival> probe() override {
    int is_there = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, only_tag, comm_, &is_there, &message, &status);
    if (is_there == 0) return std::nullopt;
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    return Arrival{status.MPI_SOURCE, static_cast<std::size_t>(bytes), Handle{message}.bits()};
  }

  void receive_now(const Arrival& arrival, std::byte* to) override {
    MPI_Message message = message_of(arrival);
    MPI_Mrecv(to, static_cast<int>(arrival.bytes), MPI_BYTE, &message, MPI_STATUS_IGNORE);
  }

 private:
  // A pointer in Open MPI, and an int in MPICH.
  struct Handle {
    MPI_Message message;

    std::uintptr_t bits() const {
      std::uintptr_t result = 0;
      std::memcpy(&result, this, sizeof(Handle));
      return result;
    }
  };

  static MPI_Message message_of(const Arrival& arrival) {
    Handle handle{};
    std::memcpy(&handle, &arrival.handle, sizeof(Handle));
    return handle.message;
  }

  MPI_Request* new_request(void* token) {
    tokens_.push_back(token);
    return &requests_.emplace_back();
  }

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int ranks_ = 1;
  int node_ = 0;
  int thread_level_ = MPI_THREAD_SINGLE;
  std::vector<MPI_Request> requests_;
  std::vector<void*> tokens_;
  std::vector<int> ended_;
};
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

}  // namespace
}  // namespace hetra::detail

extern "C" hetra::detail::Transport* hetra_connect(const int* communicator) {
  hetra::detail::start_mpi();
  hetra::detail::require_thread_that_may_call();
  [[maybe_unused]] static const int key = hetra::detail::watch_for_the_end();
  MPI_Comm given = communicator == nullptr ? MPI_COMM_WORLD : MPI_Comm_f2c(*communicator);
  if (given == MPI_COMM_NULL) throw hetra::UsageError("the communicator is MPI_COMM_NULL");
  return new hetra::detail::MpiTransport(given);
}
