// How a failure on one rank becomes the same exception on all.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "function_ref.hpp"
#include "graph/failures.hpp"

namespace hetra::detail {

// Notes where a task's new cause arose. Unless every rank runs the task, its exception becomes a
// RankError, which is all that the other ranks can get.
void assign_blame(Cause& cause, const Task& task, int rank);

std::string written_blame(const Cause& cause, int rank);
std::shared_ptr<Cause> read_blame(std::string_view written);

// Of what two ranks have written, which is nothing where all went well.
std::string earlier_blame(const std::string& one, const std::string& other);
// Throws the earliest of all, if there is one. One that every rank met by itself keeps its type.
void throw_blame(const std::string& earliest, const std::shared_ptr<Cause>& own);

// As Runtime::together.
void succeed_together(FunctionRef<void()> work,
                      FunctionRef<std::vector<std::string>(const std::string&)> all_gather);

}  // namespace hetra::detail
