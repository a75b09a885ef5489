#include "host_module.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <map>
#include <regex>
#include <sstream>
#include <stdexcept>

#include "elf.hpp"

namespace hetra::test::cuda {
namespace {

namespace fs = std::filesystem;

// -Og neither invents a load nor drops one, so the double sees those of the source. A GPU's
// integers wrap round. Without the default libraries, g++ leaves out ThreadSanitizer's.
constexpr std::array compiler_flags{"-std=c++17",
                                    "-Og",
                                    "-w",
                                    "-pipe",
                                    "-shared",
                                    "-fPIC",
                                    "-fwrapv",
                                    "-fno-strict-aliasing",
                                    "-fno-gnu-unique",
                                    "-fvisibility=hidden",
                                    "-fsanitize=thread,integer-divide-by-zero",
                                    "--param=tsan-instrument-func-entry-exit=0",
                                    "-fno-exceptions",
                                    "-funwind-tables",
                                    "-nostdlib"};

std::string contents_of(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return std::move(text).str();
}

std::vector<HostModule::Entry> entries_in(const std::string& source) {
  const std::regex declaration(R"(__global__\s+void\s+(?:__launch_bounds__\((\d+)\)\s+)?(\w+)\()");
  std::vector<HostModule::Entry> entries;
  for (auto at = source.find("__global__"); at != std::string::npos;
       at = source.find("__global__", at + 1)) {
    std::cmatch match;
    if (!std::regex_search(&source[at], match, declaration, std::regex_constants::match_continuous))
      throw std::runtime_error("a kernel is declared in a form that the double does not know");
    entries.push_back({match[2], {}, match[1].matched ? std::stoul(match[1]) : 1024});
  }
  return entries;
}

std::string with_plain_launches(std::string source) {
  for (auto open = source.find("<<<"); open != std::string::npos; open = source.find("<<<", open)) {
    source.replace(source.find(">>>", open), 3, ")");
    source.replace(open, 3, ", ");
    source.insert(source.find_last_of(" \n;{", open) + 1, "hetra_child(");
  }
  return source;
}

// The messages of the compiler and of the double then give the lines of the kernel's own text.
std::string host_source(const std::string& source, std::span<const HostModule::Entry> entries) {
  std::string text = "#include \"language.cuh\"\n#line 1 \"kernel.cu\"\n";
  text += with_plain_launches(source);
  for (const auto& entry : entries) {
    text += fmt::format(
        "\nHETRA_EXPORTED HETRA_UNWATCHED void describe_{0}(cuda::HostKernel* kernel) {{ "
        "*kernel = hetra_describe({0}); }}",
        entry.name);
  }
  return text;
}

bool run_compiler(const fs::path& source, const fs::path& library, const fs::path& log) {
  std::vector<const char*> words{HETRA_DOUBLE_COMPILER};
  words.insert(words.end(), compiler_flags.begin(), compiler_flags.end());
  words.insert(words.end(), {"-I", HETRA_DOUBLE_HEADERS, "-x", "c++", source.c_str(), "-o",
                             library.c_str(), "-lm", "-lc", nullptr});
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0644);
  pid_t child = 0;
  const int error = posix_spawn(&child, words[0], &actions, nullptr,
                                const_cast<char* const*>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  return error == 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

fs::path library_for(const std::string& text) {
  static const std::string setting = fmt::format(
      "{}{}{}", fmt::join(compiler_flags, " "), contents_of(HETRA_DOUBLE_HEADERS "/language.cuh"),
      contents_of(HETRA_DOUBLE_HEADERS "/interface.hpp"));
  const fs::path folder = HETRA_DOUBLE_KERNELS;
  fs::path library = folder / fmt::format("{:016x}.so", std::hash<std::string>{}(setting + text));
  if (fs::exists(library)) return library;

  // Other processes may be compiling the same kernel, so it appears under its name only when whole.
  const fs::path scratch = folder / std::to_string(gettid());
  fs::create_directories(scratch);
  std::ofstream(scratch / "source") << text;
  const bool compiled = run_compiler(scratch / "source", scratch / "library", scratch / "log");
  const std::string log = contents_of(scratch / "log");
  if (compiled) fs::rename(scratch / "library", library);
  fs::remove_all(scratch);
  if (!compiled) throw std::runtime_error(HETRA_DOUBLE_COMPILER " failed:\n" + log);
  return library;
}

// They are the only static variables inside functions, whose mangled names begin with _ZZ.
std::vector<AddressRange> shared_arrays_in(const std::string& image, std::uintptr_t loaded_at) {
  std::vector<AddressRange> arrays;
  const auto sections = sections_of(image.data());
  for (const Elf64_Shdr& table : sections) {
    if (table.sh_type != SHT_SYMTAB) continue;
    for (std::size_t at = 0; at < table.sh_size; at += sizeof(Elf64_Sym)) {
      const auto symbol = read_unaligned<Elf64_Sym>(&image[table.sh_offset + at]);
      const std::string_view name = &image[sections[table.sh_link].sh_offset + symbol.st_name];
      if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && name.starts_with("_ZZ"))
        arrays.push_back({loaded_at + symbol.st_value, symbol.st_size});
    }
  }
  return arrays;
}

}  // namespace

HostModule& HostModule::of(const std::string& source) {
  static std::mutex mutex;
  // Never destroyed, because a runtime with static lifetime may launch during exit.
  static auto& modules = *new std::map<std::string, HostModule>;
  const std::lock_guard lock(mutex);
  return modules.try_emplace(source, source).first->second;
}

HostModule::HostModule(const std::string& source) : entries_(entries_in(source)) {
  load(library_for(host_source(source, entries_)));
}

void HostModule::load(const fs::path& file) {
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  executor_ = static_cast<Executor**>(dlsym(library, "hetra_executor"));
  for (Entry& entry : entries_) {
    void* describe = dlsym(library, ("describe_" + entry.name).c_str());
    reinterpret_cast<void (*)(HostKernel*)>(describe)(&entry.kernel);
  }
  link_map* map = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  shared_arrays_ = shared_arrays_in(contents_of(file), map->l_addr);
}

std::unique_lock<std::mutex> HostModule::attach(Executor& executor) {
  std::unique_lock lock(running_);
  *executor_ = &executor;
  return lock;
}

}  // namespace hetra::test::cuda
