// Scans, sorts, compaction and the search for an extreme, on buffers of one dimension. Each submits
// a few launches and returns the future of the last. docs/algorithms.md describes them.
#pragma once

#include <hetra/algorithms/compaction.hpp>
#include <hetra/algorithms/extremes.hpp>
#include <hetra/algorithms/scan.hpp>
#include <hetra/algorithms/sort.hpp>
