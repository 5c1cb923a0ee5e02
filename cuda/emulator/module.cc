// The PTX that a program loads is not run. It says which of the kernels
// compiled for the host may be launched, and must agree with them.
#include <link.h>
#include <string.h>

#include <algorithm>
#include <sstream>

#include "emulator.h"

namespace emulator {
namespace {

std::map<std::string, Kernel>& kernels() {
  static auto* all = new std::map<std::string, Kernel>;
  return *all;
}

// A library of kernels has no static variables but the __shared__ ones, so its
// zero-filled segment is shared memory, and the rest of it is constant.
int find_segments(dl_phdr_info* library, size_t, void* data) {
  auto* kernel = static_cast<Kernel*>(data);
  Span constants{library->dlpi_addr, 0}, shared;
  for (int i = 0; i < library->dlpi_phnum; i++) {
    const auto& segment = library->dlpi_phdr[i];
    if (segment.p_type != PT_LOAD) continue;
    constants.size = segment.p_vaddr + segment.p_filesz;
    shared = {constants.start + constants.size, segment.p_memsz - segment.p_filesz};
  }
  if (!constants.start || !constants.holds(reinterpret_cast<uintptr_t>(kernel->body), 1)) return 0;
  kernel->constants = constants;
  kernel->shared = shared;
  return 1;
}

void compare_parameters(const Kernel& kernel, const std::string& declarations) {
  std::vector<std::string> types;
  std::istringstream words(declarations);
  for (std::string word; words >> word;) {
    if (word == ".param" && words >> word) types.push_back(word);
  }
  if (types.size() != kernel.parameters.size()) {
    throw make_fault(CUDA_ERROR_INVALID_PTX, "%s has %zu parameters in the PTX and %zu in the source",
                     kernel.name.c_str(), types.size(), kernel.parameters.size());
  }
  for (size_t i = 0; i < types.size(); i++) {
    const char* want = kernel.parameters[i] == Parameter::real ? ".f64" : ".u64";
    if (types[i] != want) {
      throw make_fault(CUDA_ERROR_INVALID_PTX, "parameter %zu of %s is %s in the PTX and %s in the source", i,
                       kernel.name.c_str(), types[i].c_str(), want);
    }
  }
}

// The driver API does not say how many arguments there are, but both of our callers
// point at consecutive words. Package gpu ends them with a mark, so its count is exact.
// Package cu's array comes from malloc, and whatever follows it may look like one more
// pointer, so for cu only missing arguments are detected.
size_t count_arguments(void* const* arguments, size_t expected) {
  constexpr uint64_t end_mark = 0x7ff5'e2d0'fa26'5e2d;
  if (!arguments || !arguments[0]) return 0;
  const auto* words = static_cast<const uint64_t*>(arguments[0]);
  size_t count = 0;
  for (; arguments[count] == words + count; count++) {
    if (words[count] == end_mark) return count;
  }
  return std::min(count, expected);
}

}  // namespace

void add_kernel(const char* name, const Parameter* parameters, size_t count, Body body) {
  Kernel& kernel = kernels()[name] = {name, {parameters, parameters + count}, body, {}, {}};
  dl_iterate_phdr(find_segments, &kernel);
}

std::map<std::string, const Kernel*> load_ptx(const std::string& ptx) {
  std::map<std::string, const Kernel*> entries;
  const std::string keyword = ".entry ";
  for (size_t at = ptx.find(keyword); at != ptx.npos; at = ptx.find(keyword, at)) {
    at += keyword.size();
    size_t open = ptx.find('(', at), close = ptx.find(')', open);
    std::string name = ptx.substr(at, open - at);
    auto found = kernels().find(name);
    if (close == ptx.npos || found == kernels().end()) {
      throw make_fault(CUDA_ERROR_INVALID_PTX, "%.80s is in the PTX and not in the source", name.c_str());
    }
    compare_parameters(found->second, ptx.substr(open + 1, close - open - 1));
    entries[name] = &found->second;
  }
  if (entries.empty()) throw make_fault(CUDA_ERROR_INVALID_PTX, "the PTX has no kernel");
  return entries;
}

std::vector<uint64_t> read_arguments(const Kernel& kernel, void* const* arguments) {
  std::vector<uint64_t> words(count_arguments(arguments, kernel.parameters.size()));
  for (size_t i = 0; i < words.size(); i++) memcpy(&words[i], arguments[i], sizeof words[i]);
  if (words.size() != kernel.parameters.size()) {
    throw make_fault(CUDA_ERROR_INVALID_VALUE, "%s takes %zu arguments and got %zu", kernel.name.c_str(),
                     kernel.parameters.size(), words.size());
  }
  for (size_t i = 0; i < words.size(); i++) {
    if (kernel.parameters[i] == Parameter::pointer && words[i] && allocation_near(words[i]).size == 0) {
      throw make_fault(CUDA_ERROR_INVALID_VALUE, "argument %zu of %s is not device memory", i, kernel.name.c_str());
    }
  }
  return words;
}

}  // namespace emulator
