#include <hetra/error.hpp>

#include <sstream>

#include "harness.hpp"
#include "trace/export/export.hpp"
#include "trace/report/html_report.hpp"

void hetra::fuzz::read(std::string_view bytes) try {
  const trace::Trace run = trace::read_trace(file_with(bytes));
  const trace::Analysis analysis = trace::analyse(run);
  std::ostringstream out;
  write_dot(out, run, analysis.critical_path);
  write_csv(out, run);
  write_paje(out, run);
  write_html_report(out, run, analysis);
} catch (const FileError&) {
  return;
}
