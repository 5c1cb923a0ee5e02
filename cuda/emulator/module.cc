// Loading a module only finds what it defines. A kernel is decoded when it is first launched.
#include <ctype.h>
#include <string.h>

#include <algorithm>

#include "ptx.h"

namespace emulator {
namespace {

bool in_word(unsigned char c) { return isalnum(c) || c == '_' || c == '$' || c == '%' || c == '.'; }

// The last token is empty.
std::vector<Token> tokenise(std::string_view text) {
  std::vector<Token> tokens;
  u32 line = 1;
  for (size_t at = 0, end; at < text.size(); at = end) {
    end = at + 1;
    if (text.substr(at, 2) == "//") {
      end = text.find('\n', at);
    } else if (isspace(text[at])) {
      line += text[at] == '\n';
    } else {
      while (in_word(text[at]) && end < text.size() && in_word(text[end])) end++;
      tokens.push_back({text.substr(at, end - at), line});
    }
  }
  tokens.push_back({{}, line});
  return tokens;
}

// name_in finds the name that a definition gives, past its attributes and a function's result.
const Token* name_in(const Token* token) {
  for (int depth = 0; !token->empty(); token++) {
    depth += (*token == "(") - (*token == ")");
    if (depth == 0 && in_word(token->front()) && token->front() != '.' && !isdigit(token->front())) break;
  }
  return token;
}

void find_definitions(Module& module) {
  int depth = 0;
  for (const Token& token : module.tokens) {
    depth += (token == "{") - (token == "}");
    if (depth > 0) continue;
    for (const char* keyword : {".entry", ".func", ".global", ".const", ".shared"}) {
      // A function's definition follows its declaration.
      if (token == keyword) module.definitions[*name_in(&token)] = &token;
    }
  }
  if (depth != 0) throw make_fault(CUDA_ERROR_INVALID_PTX, "the braces of the PTX do not match");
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

// Tests load the same text into many contexts, so modules are kept for good.
Module& load_ptx(const char* ptx) {
  static auto& modules = *new std::map<std::string, Module, std::less<>>;
  if (auto known = modules.find(std::string_view(ptx)); known != modules.end()) return known->second;
  auto added = modules.try_emplace(ptx).first;
  try {
    added->second.tokens = tokenise(added->first);
    find_definitions(added->second);
    if (kernel_names(added->second).empty()) throw make_fault(CUDA_ERROR_INVALID_PTX, "the PTX has no kernel");
  } catch (const Fault&) {
    modules.erase(added);
    throw;
  }
  return added->second;
}

std::vector<std::string> kernel_names(const Module& module) {
  std::vector<std::string> names;
  for (auto [name, definition] : module.definitions) {
    if (*definition == ".entry") names.emplace_back(name);
  }
  return names;
}

const Kernel& find_kernel(Module& module, const std::string& name) {
  if (!module.decoded.contains(name)) module.decoded.emplace(name, decode(module.definitions.at(name), module));
  return module.decoded.at(name);
}

std::vector<uint64_t> read_arguments(const Kernel& kernel, Dim block, void* const* arguments) {
  const char* name = kernel.name.c_str();
  if (block.x * block.y * block.z > kernel.most_threads) {
    throw make_fault(CUDA_ERROR_INVALID_VALUE, "%s takes blocks of at most %zu threads", name, kernel.most_threads);
  }
  size_t expected = kernel.is_pointer.size();
  std::vector<uint64_t> words(count_arguments(arguments, expected));
  if (words.size() != expected) {
    throw make_fault(CUDA_ERROR_INVALID_VALUE, "%s takes %zu arguments and got %zu", name, expected, words.size());
  }
  for (size_t i = 0; i < words.size(); i++) {
    memcpy(&words[i], arguments[i], sizeof words[i]);
    if (kernel.is_pointer[i] && words[i] && allocation_near(words[i]).size == 0) {
      throw make_fault(CUDA_ERROR_INVALID_VALUE, "argument %zu of %s is not device memory", i, name);
    }
  }
  return words;
}

}  // namespace emulator
