// Input data as a function of position, so that a reference needs nothing from the runtime.
// Kernels write it, which a dry run skips, and on the CPU, so that no device starts with any.
#pragma once

#include <hetra/k.hpp>
#include <hetra/runtime.hpp>

#include <cstdint>

namespace hetra::kernels {

// 32 bits that look random. `key` is an integer, native or symbolic.
auto hashed(const auto& key) {
  const auto spread = k::cast<std::uint32_t>(key) * 0x9e3779b1U + 0x7f4a7c15U;
  const auto mixed = (spread ^ (spread >> 15)) * 0x85ebca6bU;
  return mixed ^ (mixed >> 13);
}

// A number in [-1, 1) with 20 significant bits.
auto uniform(const auto& key) { return k::cast<double>(hashed(key) >> 12) * 0x1p-19 - 1; }

// Element number i, counted row by row, becomes uniform(first_key + i).
void fill_uniform(Runtime& runtime, const Buffer<double>& buffer, Index first_key);
void fill_uniform(Runtime& runtime, const Buffer<double, 2>& buffer, Index first_key);

}  // namespace hetra::kernels
