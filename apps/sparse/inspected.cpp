#include "inspected.hpp"

#include <algorithm>

#include "hash.hpp"
#include "over_ranks.hpp"
#include "placed_in_buffer.hpp"
#include "rows.hpp"
#include "symmetry.hpp"

namespace hetra::sparse::detail {

template <Scalar T>
Inspected<T>::Inspected(const Csr<T>& matrix, std::shared_ptr<const Csr<T>> keeper,
                        Division own_rows, Formats wanted)
    : OperatorState<T>(own_rows.runtime, matrix.rows, matrix.cols),
      owned(std::move(keeper)),
      csr(matrix),
      division(std::move(own_rows)),
      formats(wanted) {
  const std::vector<DeviceInfo> devices = this->runtime.devices();
  const auto is_cpu = [](const DeviceInfo& device) { return device.kind == DeviceKind::cpu; };
  // A core that strides through a slice, row by row, takes twice as long as it does with CSR.
  const auto is_gpu = [&](const DeviceInfo& device) {
    return !is_cpu(device) && (!device.runs_on_host || formats == Formats::as_for_gpus);
  };
  const bool is_whole = csr.end_row() - csr.first_row == csr.rows;
  if (is_whole) starts = buffer_of(csr.starts);
  apps::privately(this->runtime, "inspect matrix", [&] {
    if (!is_whole)
      starts = placed_in_buffer(this->runtime, csr.starts, csr.first_row, Index{csr.rows} + 1);
    if (formats == Formats::csr) return;
    if (std::ranges::any_of(devices, is_cpu)) on_cpu.use(Diagonals<T>::of(this->runtime, csr));
    if (std::ranges::any_of(devices, is_gpu)) ellpack = SlicedEllpack<T>::of(this->runtime, csr);
  });
}

template <Scalar T>
std::shared_ptr<const Inspected<T>> Inspected<T>::owning(Csr<T>&& matrix, Division own_rows,
                                                         Formats wanted) {
  const auto keeper = std::make_shared<const Csr<T>>(std::move(matrix));
  return std::make_shared<const Inspected>(*keeper, keeper, std::move(own_rows), wanted);
}

template <Scalar T>
const std::string& Inspected<T>::asymmetry() const {
  require_square(this->rows, this->cols);
  std::call_once(is_compared_, [&] { asymmetry_ = asymmetry_of(this->runtime, csr); });
  return asymmetry_;
}

template <Scalar T>
const std::string& Inspected<T>::infinity() const {
  std::call_once(is_searched_, [&] { infinity_ = infinity_in(csr, division); });
  return infinity_;
}

template <Scalar T>
std::uint64_t Inspected<T>::pattern_digest() const {
  std::atomic<std::uint64_t> digest = hash((std::uint64_t(csr.rows) << 32) + csr.cols);
  for_own_rows(division, [&](Index first, Index end) {
    std::uint64_t part = 0;
    for (Index row = first; row < end; ++row) {
      std::uint64_t own = row;
      for (const Index at : entries_of_row(csr, row))
        own = own * 0x9e3779b97f4a7c15U + csr.columns[at] + 1;
      part += hash(own);
    }
    digest += part;
  });
  return digest;
}

template <Scalar T>
void Inspected<T>::require_same_pattern(std::uint64_t other) const {
  const std::string complaint = division.first_of(
      pattern_digest() == other ? "" : "the matrix has another pattern than the set-up was for");
  if (!complaint.empty()) throw UsageError(complaint);
}

template class Inspected<float>;
template class Inspected<double>;
template class Inspected<std::complex<float>>;
template class Inspected<std::complex<double>>;

}  // namespace hetra::sparse::detail
