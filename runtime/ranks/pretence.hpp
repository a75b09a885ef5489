#pragma once

#include <hetra/config.hpp>

#include "transport.hpp"

namespace hetra::detail {

// For Config::as_rank. Nothing is sent, and every other rank is taken to say what this one does.
class Pretence final : public Transport {
 public:
  explicit Pretence(RankOfJob role) : role_(role) {}

  int rank() const override { return role_.rank; }
  int ranks() const override { return role_.ranks; }
  int node() const override { return role_.rank; }
  bool allows_any_thread() const override { return false; }
  bool has_peers() const override { return false; }

  std::vector<std::string> all_gather(const std::string& own) override {
    std::vector<std::string> all(static_cast<std::size_t>(role_.ranks), own);
    return all;
  }
  void send(int /*to*/, std::span<const std::byte> /*bytes*/, void* /*token*/) override {}
  void receive(const Arrival& /*arrival*/, std::byte* /*to*/, void* /*token*/) override {}
  void collect(std::vector<void*>& /*tokens*/) override {}
  std::optional<Arrival> probe() override { return std::nullopt; }
  void receive_now(const Arrival& /*arrival*/, std::byte* /*to*/) override {}

 private:
  RankOfJob role_;
};

}  // namespace hetra::detail
