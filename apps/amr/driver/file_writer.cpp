#include "driver/file_writer.hpp"

#include <fmt/core.h>

#include <utility>

#include "over_ranks.hpp"

namespace hetra::amr {

void FileWriter::offer(const Simulation& simulation, bool is_first, bool is_last) {
  start_writing();
  const Index step = simulation.progress().steps;
  const auto name_for = [&](const Case::Output& output, bool is_wanted) {
    const bool is_due =
        output.interval > 0 && is_wanted && (is_first || is_last || step % output.interval == 0);
    return is_due ? fmt::format("{}{:05}", output.prefix, step) : "";
  };
  Order order{name_for(given_.plots, true), name_for(given_.checkpoints, !is_first)};
  if (order.plot.empty() && order.checkpoint.empty()) return;
  order.is_restored = is_first && !given_.restart.empty();
  order.snapshot = order.plot.empty() ? simulation.snapshot(Gather::on_owner)
                                      : simulation.snapshot_with_derived(Gather::on_owner);
  taken_ = std::move(order);
}

void FileWriter::finish() {
  start_writing();
  end_writing();
}

void FileWriter::end_writing() {
  if (!writing_.valid()) return;
  if (!joint_) return writing_.get();
  runtime_.together([&] { writing_.get(); });
  joint_->commit();
  joint_.reset();
}

void FileWriter::start_writing() {
  const bool has_ended =
      writing_.valid() && writing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  // If the last write has failed, this order is dropped, so that its failure cannot hide the first.
  std::optional<Order> next = std::exchange(taken_, std::nullopt);
  // Ranks have to end it at the same step, so they cannot go by whose disk is done.
  if (has_ended || next || joint_) end_writing();
  if (!next) return;
  Order& order = *next;
  Snapshot taken = order.snapshot.get();
  if (order.is_restored && apps::on_first_rank(runtime_, std::filesystem::exists(order.plot)))
    return;
  if (runtime_.ranks() > 1) {
    JointFiles& files = joint_.emplace(runtime_, order.plot, order.checkpoint, std::move(taken));
    writing_ = std::async(std::launch::async, [&files] { files.write_parts(); });
    return;
  }
  writing_ = std::async(std::launch::async, [plot = order.plot, checkpoint = order.checkpoint,
                                             snapshot = std::move(taken)] {
    if (!checkpoint.empty()) write_checkpoint(checkpoint, snapshot);
    if (!plot.empty()) write_plotfile(plot, snapshot);
  });
}

}  // namespace hetra::amr
