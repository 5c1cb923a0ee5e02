// Decodes a kernel. A call is replaced by the function's body, with its parameters in local memory.
// A modifier such as .ftz, and a register that is wider than its operand, become steps of their own,
// so that each operation is written once.
#include <fenv.h>

#include <algorithm>
#include <set>
#include <utility>

#include "ptx.h"

namespace emulator {
namespace {

using Type = Operation::Type;
constexpr Type word = Operation::type<u32>, wide_word = Operation::type<u64>;

const Operations& operations() {
  static const Operations& all = *[] {
    auto* defined = new Operations;
    define_arithmetic(*defined), define_accesses(*defined), define_exchanges(*defined);
    return defined;
  }();
  return all;
}

void with_rounding(Warp& warp, const Instruction& in) {
  fesetround(in.number);
  in.rounded(warp, in);
  fesetround(FE_TONEAREST);
}

// An Opcode is a name that has been parted from its modifiers.
struct Opcode {
  std::string family, name, integral;  // such as cvt, cvt.u32.f32 and rzi
  Space space = Space::generic;
  int rounding = FE_TONEAREST, elements = 1;
  bool flushes = false, saturates = false, gives_carry = false;

  explicit Opcode(std::string_view text) {
    static const std::set<std::string_view> moot{"rn", "approx", "full", "nc", "volatile", "ca",
                                                 "cg", "cs",     "lu",   "cv", "wb",       "wt"};
    static const std::map<std::string_view, int> roundings{
        {"rz", FE_TOWARDZERO}, {"rm", FE_DOWNWARD}, {"rp", FE_UPWARD}};
    static const std::map<std::string_view, Space> spaces{{"global", Space::global},
                                                          {"shared", Space::shared},
                                                          {"local", Space::local},
                                                          {"param", Space::local},
                                                          {"const", Space::constant}};
    name = family = text.substr(0, text.find('.'));
    for (size_t at = family.size(); at < text.size();) {
      std::string_view part = text.substr(at + 1, text.find('.', at + 1) - at - 1);
      at += 1 + part.size();
      if (spaces.contains(part))
        space = spaces.at(part);
      else if (roundings.contains(part))
        rounding = roundings.at(part);
      else if (part == "rni" || part == "rzi" || part == "rmi" || part == "rpi")
        integral = part;
      else if (part == "v2" || part == "v4")
        elements = part[1] - '0';
      else if (part == "ftz")
        flushes = true;
      else if (part == "sat")
        saturates = true;
      else if (part == "cc")
        gives_carry = true;
      else if (part.size() > 1 && part[0] == 'b' && isdigit(part[1]))
        name.append(".u").append(part.substr(1));
      else if (!moot.contains(part))
        name.append(".").append(part);
    }
  }

  std::string last_type() const { return name.substr(name.rfind('.')); }
};

// A Symbol is a register or a numbered run of them, a parameter of the kernel, or a variable.
struct Symbol {
  enum Kind { registers, argument, variable } kind;
  u64 value;      // the first register, the argument's number, or the address in its space
  u64 count = 0;  // of a run
};
using Scope = std::unordered_map<std::string_view, Symbol>;

// An Operand is one as it is written: a register or a number, or several in braces, or an address.
struct Operand {
  std::vector<u32> registers;
  int64_t number = 0;
  bool of_argument = false;
};

struct Register {
  bool wide;
  bool lasting = false;       // holds a value across a label, or from the start
  int first = -1, last = -1;  // of the instructions that name it
  int argument = -1;          // that was loaded into it
  u32 place = 0;
};

// A Function is one expansion of a body.
struct Function {
  std::vector<Scope> scopes{1};
  std::unordered_map<std::string_view, u32> labels;
  std::vector<std::pair<u32, std::string_view>> jumps;  // the empty label is the body's end
};

class Decoder {
 public:
  Decoder(const Token* entry, const Module& module) : module(module), next(entry + 1) {}

  Kernel decode() {
    registers.resize(specials, {false, true});
    kernel.name = take();
    Function entry;
    function = &entry;
    for (expect("("); !accept(")"); accept(",")) {
      Declaration parameter = declaration();
      if (parameter.bytes != 8) refuse("a parameter must have 8 bytes, unlike", parameter.name);
      entry.scopes[0][parameter.name] = {Symbol::argument, kernel.is_pointer.size()};
      kernel.is_pointer.push_back(false);
    }
    body();
    emit({.flow = Flow::exit});
    place_registers();
    return std::move(kernel);
  }

 private:
  const Module& module;
  const Token* next;
  Kernel kernel;
  std::vector<Register> registers;
  std::map<std::pair<u64, bool>, u32> constants;
  std::unordered_map<std::string_view, Opcode> opcodes;
  Scope of_module;
  std::map<const Token*, Symbol> variables;
  Function* function = nullptr;
  int depth = 0, last_label = 0;
  u32 local_top = 0, shared_bytes = 0, line = 0;
  std::string_view written;  // the opcode at hand
  bool uncounted = false;    // nothing has been emitted for it yet

  // Tokens

  [[noreturn]] void refuse(const char* what, std::string_view text) const {
    throw make_fault(CUDA_ERROR_INVALID_PTX, "%s, line %u of its PTX: %s %.*s", kernel.name.c_str(), next[-1].line,
                     what, int(text.size()), text.data());
  }

  std::string_view take() {
    if (next->empty()) refuse("the text ends", "early");
    return *next++;
  }

  bool accept(std::string_view text) { return *next == text && ++next; }

  void expect(std::string_view text) {
    if (!accept(text)) refuse("unexpected", *next);
  }

  // A real is written as its bits, after 0f or 0d.
  int64_t number() {
    if (accept("-")) return -u64(number());
    std::string text(take());
    bool real = text.size() > 2 && text[0] == '0' && (tolower(text[1]) == 'f' || tolower(text[1]) == 'd');
    char* end;
    u64 value = strtoull(text.c_str() + (real ? 2 : 0), &end, real ? 16 : 0);
    if (*end && *end != 'U') refuse("unknown name or number", text);
    return value;
  }

  // Declarations

  struct Declaration {
    std::string_view space, name;
    u64 element_bytes = 0, bytes = 0, alignment = 0;
  };

  Declaration declaration() {
    Declaration d{take()};
    if (accept(".align")) d.alignment = number();
    std::string type(take());
    d.bytes = d.element_bytes = type == ".pred" ? 4 : type.size() > 2 ? atoi(type.c_str() + 2) / 8 : 0;
    if (d.bytes == 0 || d.bytes > 8) refuse("unknown type", type);
    d.alignment = std::max(d.alignment, d.bytes), d.name = take();
    for (; accept("["); expect("]")) d.bytes *= number();
    return d;
  }

  u32 new_register(bool wide) {
    registers.push_back({wide});
    return registers.size() - 1;
  }

  void declare_registers() {
    Declaration d = declaration();
    for (;; d.name = take()) {
      Symbol& symbol = function->scopes.back()[d.name] = {Symbol::registers, registers.size()};
      if (accept("<")) symbol.count = number(), expect(">");
      registers.resize(registers.size() + std::max<u64>(symbol.count, 1), {d.bytes == 8});
      if (!accept(",")) return expect(";");
    }
  }

  Symbol declare_variable(Scope& scope) {
    const Token* start = next;
    Declaration d = declaration();
    if (d.space == ".local" || d.space == ".param") {
      u32 address = (local_top + d.alignment - 1) / d.alignment * d.alignment;
      local_top = address + d.bytes, kernel.local_bytes = std::max(kernel.local_bytes, local_top);
      return expect(";"), scope[d.name] = {Symbol::variable, address};
    }
    bool shared = d.space == ".shared";
    std::vector<u8> values(d.bytes, shared ? 0x7e : 0);
    if (accept("=")) {
      accept("{");
      for (size_t i = 0; !accept("}") && *next != ";"; accept(",")) {
        u64 value = number();
        for (u64 byte = 0; byte < d.element_bytes && i < d.bytes; byte++) values[i++] = value >> 8 * byte;
      }
    }
    expect(";");
    if (!variables.contains(start)) {  // as it is in a second expansion
      if (shared && (shared_bytes += d.bytes) > most_shared_bytes) refuse("too much shared memory with", d.name);
      // It is aligned no better than it asks.
      u64 offset = (2 * kernel.variables.size() + 1) << (Variable::shift - 1) | d.alignment;
      u64 address = window(shared ? Space::shared : Space::constant) + offset;
      kernel.variables.push_back({std::string(d.name), {address, d.bytes}, values});
      variables[start] = {Symbol::variable, shared ? offset : address};
    }
    return scope[d.name] = variables[start];
  }

  Symbol find(std::string_view name) {
    std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    for (auto scope = function->scopes.rbegin(); scope != function->scopes.rend(); scope++) {
      if (auto run = scope->find(stem); run != scope->end() && stem != name) {
        u64 i = atoi(name.data() + stem.size());
        if (i < run->second.count) return {Symbol::registers, run->second.value + i};
      }
      if (auto found = scope->find(name); found != scope->end()) return found->second;
    }
    static const std::map<std::string_view, u64> special{{"_", sink},     {"%laneid", laneid}, {"%tid", tid},
                                                         {"%ntid", ntid}, {"%ctaid", ctaid},   {"%nctaid", nctaid}};
    u64 axis = name.ends_with(".y") ? 1 : name.ends_with(".z") ? 2 : 0;
    if (auto found = special.find(name.substr(0, name.find('.'))); found != special.end()) {
      return {Symbol::registers, found->second + axis};
    }
    if (name == "WARP_SZ") return {Symbol::variable, warp_size};
    if (of_module.contains(name)) return of_module[name];
    const Token* back = std::exchange(next, definition(name));
    Symbol variable = declare_variable(of_module);
    next = back;
    return variable;
  }

  const Token* definition(std::string_view name) const {
    if (!module.definitions.contains(name)) refuse("unknown name", name);
    return module.definitions.at(name);
  }

  // Bodies

  void body() {
    while (!accept("{")) {
      if (accept(".maxntid")) {
        for (kernel.most_threads = number(); accept(",");) kernel.most_threads *= number();
      } else if (accept(".minnctapersm") || accept(".maxnreg")) {
        number();
      } else if (!accept(".noreturn")) {
        refuse("a body was expected, and not", *next);
      }
    }
    block();
    label("");
    for (auto [at, name] : function->jumps) {
      if (!function->labels.contains(name)) refuse("unknown label", name);
      kernel.code[at].number = function->labels[name];
    }
  }

  void block() {
    u32 outer_top = local_top;
    function->scopes.emplace_back();
    while (!accept("}")) {
      if (accept("{"))
        block();
      else if (*next == ".reg")
        declare_registers();
      else if (*next == ".local" || *next == ".param" || *next == ".shared")
        declare_variable(function->scopes.back());
      else if (accept(".pragma"))
        while (take() != ";") continue;
      else if (!next->empty() && next[1] == ":")
        label(take()), take();
      else
        statement();
    }
    function->scopes.pop_back();
    local_top = outer_top;
  }

  void label(std::string_view name) {
    if (!function->labels.emplace(name, last_label = kernel.code.size()).second) refuse("a second label", name);
  }

  void statement() {
    line = next->line, uncounted = true;
    Instruction jump{.flow = Flow::jump};
    if (accept("@")) {
      jump.flow = accept("!") ? Flow::jump_unless : Flow::jump_if;
      jump.operands[0] = reading(find(take()).value);
    }
    written = take();
    const Opcode& opcode = opcodes.try_emplace(written, written).first->second;
    if (opcode.family == "bra" || opcode.family == "ret") {
      function->jumps.emplace_back(kernel.code.size(), opcode.family == "bra" ? take() : "");
      return emit(jump), expect(";");
    }
    // Any other instruction that has a guard is jumped over.
    size_t start = kernel.code.size();
    bool guarded = jump.flow != Flow::jump;
    if (guarded) jump.flow = jump.flow == Flow::jump_if ? Flow::jump_unless : Flow::jump_if, emit(jump);
    opcode.family == "call" ? call() : instruction(opcode, operands());
    if (guarded) kernel.code[start].number = last_label = kernel.code.size();
  }

  void call() {
    std::vector<Symbol> passed;  // the result comes first, here and in the definition
    auto pass = [&] {
      for (; !accept(")"); accept(",")) passed.push_back(find(take()));
    };
    if (accept("(")) pass(), expect(",");
    std::string_view name = take();
    if (accept(",")) expect("("), pass();
    expect(";");
    if (++depth > 32) refuse("recursion is not emulated, as in", name);

    Function callee, *caller = std::exchange(function, &callee);
    const Token* back = std::exchange(next, definition(name) + 1);
    size_t bound = 0;
    auto bind = [&] {
      for (; !accept(")"); accept(",")) {
        if (bound == passed.size()) refuse("too few arguments for", name);
        callee.scopes[0][declaration().name] = passed[bound++];
      }
    };
    if (accept("(")) bind();
    expect(name);
    if (accept("(")) bind();
    body();
    function = caller, next = back, depth--;
  }

  // Operands

  u32 constant(u64 value, bool wide) {
    auto [found, added] = constants.try_emplace({wide ? value : u32(value), wide}, registers.size());
    if (added) registers.push_back({wide, true});
    return found->second;
  }

  std::vector<Operand> operands() {
    std::vector<Operand> all;
    for (; !accept(";"); accept(",")) all.push_back(operand());
    return all;
  }

  Operand operand() {
    Operand result;
    if (accept("{")) {
      // A number here serves any width, since its wide register is cut down as others are.
      for (; !accept("}"); accept(",")) result.registers.push_back(source(operand(), wide_word, true));
    } else if (accept("[")) {
      result = operand(), expect("]");
    } else if (accept("!")) {
      result.registers = {step("not.pred", {source(operand(), word)})};
    } else if (*next == "-" || (!next->empty() && isdigit(next->front()))) {
      result.number = number();
    } else {
      Symbol symbol = find(take());
      if (symbol.kind == Symbol::registers)
        result.registers = {u32(symbol.value)};
      else
        result.number = symbol.kind == Symbol::argument ? 8 * symbol.value : symbol.value;
      result.of_argument = symbol.kind == Symbol::argument;
      if (accept("|")) result.registers.push_back(find(take()).value);
      if (accept("+")) result.number += number();
    }
    return result;
  }

  u32 source(const Operand& operand, Type type, bool any_width = false) {
    if (operand.of_argument) refuse("the address of a kernel's parameter is not emulated, in", written);
    if (operand.registers.empty()) return constant(operand.number, type.bytes == 8);
    return any_width ? operand.registers[0] : fitted(operand.registers[0], type);
  }

  // A register that is read before it is written has its value from the last time round a loop.
  u32 reading(u32 from) {
    registers[from].lasting |= registers[from].first < 0;
    return from;
  }

  u32 fitted(u32 from, Type type) {
    reading(from);
    if (type.bytes == 8 && !registers[from].wide) refuse("a register is too narrow for", written);
    return type.bytes < 8 && registers[from].wide ? step("low.u64", {from}) : from;
  }

  u32 result(const Operand& operand, size_t i = 0) const {
    if (i >= operand.registers.size()) refuse("a result must be a register, in", written);
    return operand.registers[i];
  }

  // Instructions

  const Operation& operation(const std::string& name) const {
    auto found = operations().find(name);
    if (found == operations().end()) refuse("unknown instruction", written);
    return found->second;
  }

  void emit(Instruction in) {
    in.line = line, in.counted = std::exchange(uncounted, false);
    for (u32 operand : in.operands) {
      Register& r = registers[operand];
      if (r.first < 0) r.first = kernel.code.size();
      r.last = kernel.code.size(), r.lasting |= r.first < last_label;
    }
    kernel.code.push_back(in);
  }

  // step emits an operation, whose result goes to a new register.
  u32 step(const std::string& name, const std::vector<u32>& sources) {
    u32 to = new_register(operation(name).types[0].bytes == 8);
    return step_to(to, name, sources), to;
  }

  void step_to(u32 to, const std::string& name, const std::vector<u32>& sources, int rounding = FE_TONEAREST) {
    const Operation& op = operation(name);
    Instruction in{.action = op.action, .operands = {to}, .multiplies_and_adds = name.starts_with("fma")};
    if (rounding != FE_TONEAREST) in.action = with_rounding, in.rounded = op.action, in.number = rounding;
    std::copy(sources.begin(), sources.end(), in.operands + 1);
    emit_giving(in, 0, 1, op.types[0]);
  }

  // emit_giving extends the results that go to registers wider than their type.
  void emit_giving(Instruction in, int first, int count, Type type) {
    Instruction wanted = in;
    for (u32* to = in.operands + first; to < in.operands + first + count; to++) {
      if (*to != sink && type.bytes == 8 && !registers[*to].wide) refuse("a register is too narrow for", written);
      if (type.bytes < 8 && registers[*to].wide) *to = new_register(false);
    }
    emit(in);
    for (int i = first; i < first + count; i++) {
      if (in.operands[i] == wanted.operands[i]) continue;
      step_to(wanted.operands[i], type.is_signed && !type.real ? "cvt.s64.s32" : "cvt.u64.u32", {in.operands[i]});
    }
  }

  void require_operands(const std::vector<Operand>& given, size_t count) const {
    if (given.size() != count) refuse("the wrong number of operands for", written);
  }

  void instruction(const Opcode& opcode, const std::vector<Operand>& given) {
    const std::string& family = opcode.family;
    if (family == "ld" || family == "st" || family == "atom" || family == "red") return access(opcode, given);
    if (family == "shfl" || family == "vote" || opcode.name == "bar.warp.sync") return exchange(opcode, given);
    if (family == "bar" || family == "barrier") return barrier(opcode, given);
    if (family == "cvta") return convert_address(opcode, given);
    if (family == "addc" || family == "subc" || family == "madc" || opcode.gives_carry) return carrying(opcode, given);
    if (family == "membar") return emit({.action = operation(opcode.name).action});
    if (family == "exit") return emit({.flow = Flow::exit});
    if (family == "trap")
      return emit({.action = [](Warp& warp, const Instruction&) {
        fail(warp, std::countr_zero(warp.active), {CUDA_ERROR_LAUNCH_FAILED, "trap"});
      }});
    if (family == "mov" && given.size() == 2 && given[0].registers.size() + given[1].registers.size() == 3) {
      return move_halves(opcode.last_type(), given[0], given[1]);
    }
    compute(opcode, given);
  }

  void compute(const Opcode& opcode, const std::vector<Operand>& given) {
    const std::vector<Type>& types = operation(opcode.name).types;
    require_operands(given, types.size());
    if (std::any_of(given.begin(), given.end(), [](auto& o) { return o.registers.size() > 1; }) ||
        (opcode.saturates && !types[0].real)) {
      refuse("unknown form of", written);
    }
    auto real = [](Type type) { return ".f" + std::to_string(8 * type.bytes); };
    auto flushes = [&](Type type) {
      return opcode.flushes && type.real && (type.bytes == 4 || opcode.family != "cvt");
    };
    std::vector<u32> sources;
    for (size_t i = 1; i < types.size(); i++) {
      u32 from = source(given[i], types[i]);
      if (flushes(types[i])) from = step("ftz" + real(types[i]), {from});
      if (!opcode.integral.empty()) from = step(opcode.integral + real(types[i]), {from});
      sources.push_back(from);
    }
    u32 to = result(given[0]);
    step_to(to, opcode.name, sources, opcode.rounding);
    if (flushes(types[0])) step_to(to, "ftz" + real(types[0]), {to});
    if (opcode.saturates) step_to(to, "sat" + real(types[0]), {to});
  }

  void move_halves(const std::string& type, const Operand& to, const Operand& from) {
    if (from.registers.size() == 2) {
      return step_to(result(to), "pack" + type, {fitted(from.registers[0], word), fitted(from.registers[1], word)});
    }
    u32 whole = source(from, operation("low" + type).types[1]);
    step_to(result(to, 0), "low" + type, {whole}), step_to(result(to, 1), "high" + type, {whole});
  }

  void carrying(const Opcode& opcode, const std::vector<Operand>& given) {
    std::string name = "carrying." + opcode.name.substr(0, 3) + opcode.name.substr(opcode.family.size());
    require_operands(given, operation(name).types.size() - 1);
    std::vector<u32> sources;
    for (size_t i = 1; i < given.size(); i++) sources.push_back(source(given[i], word));
    sources.push_back(opcode.family.ends_with('c') ? carry : constant(0, false));
    u32 total = step(name, sources);
    step_to(result(given[0]), "low.u64", {total});
    if (opcode.gives_carry) step_to(carry, "high.u64", {total});
  }

  void convert_address(const Opcode& opcode, const std::vector<Operand>& given) {
    require_operands(given, 2);
    bool to_space = opcode.name == "cvta.to.u64";
    if (!to_space && opcode.name != "cvta.u64") refuse("unknown instruction", written);
    u32 from = source(given[1], wide_word);
    if (int i = registers[from].argument; i >= 0 && opcode.space == Space::global) kernel.is_pointer[i] = true;
    u64 base = opcode.space == Space::constant ? 0 : window(opcode.space);
    step_to(result(given[0]), to_space ? "sub.u64" : "add.u64", {from, constant(base, true)});
  }

  void access(const Opcode& opcode, std::vector<Operand> given) {
    bool stores = opcode.family == "st", loads = opcode.family == "ld";
    if (opcode.family == "red") given.insert(given.begin(), Operand{{sink}});
    require_operands(given, stores || loads ? 2 : opcode.name.find(".cas.") == opcode.name.npos ? 3 : 4);
    const Operand &address = given[stores ? 0 : 1], &data = given[stores ? 1 : 0];
    bool of_argument = loads && address.of_argument;
    std::string family = of_argument ? "argument" : stores || loads ? opcode.family : "atom";
    const Operation& op = operation(family + opcode.name.substr(opcode.family.size()));
    Type type = op.types[0];
    Instruction in{
        .action = op.action, .number = address.number, .space = opcode.space, .elements = u8(opcode.elements)};
    in.operands[0] = address.registers.empty() ? constant(0, true) : reading(address.registers[0]);
    in.short_address = !registers[in.operands[0]].wide;
    for (int i = 0; i < opcode.elements; i++) {
      in.operands[1 + i] = !stores                ? result(data, i)
                           : opcode.elements == 1 ? source(data, type)
                                                  : fitted(result(data, i), type);
    }
    for (size_t i = 2; i < given.size(); i++) in.operands[i] = source(given[i], type);
    if (of_argument) {
      if (u64(in.number) + type.bytes * in.elements > 8 * kernel.is_pointer.size())
        refuse("no parameter is read by", written);
      registers[in.operands[1]].argument = in.number / 8;
    }
    stores ? emit(in) : emit_giving(in, 1, opcode.elements, type);
  }

  void exchange(const Opcode& opcode, const std::vector<Operand>& given) {
    Instruction in{.action = operation(opcode.name).action, .flow = Flow::exchange};
    require_operands(given, opcode.family == "shfl" ? 5 : opcode.family == "vote" ? 3 : 1);
    in.operands[0] = source(given.back(), word);
    if (given.size() > 1) in.operands[1] = result(given[0]);
    if (given[0].registers.size() > 1) in.operands[2] = result(given[0], 1);
    for (size_t i = 1; i + 1 < given.size(); i++) in.operands[2 + i] = source(given[i], word);
    emit(in);
  }

  // Only barrier 0 is emulated, for the whole block.
  void barrier(const Opcode& opcode, const std::vector<Operand>& given) {
    bool counts = opcode.name.starts_with("bar.red.");
    if (!counts && opcode.name != "bar.sync" && opcode.name != "barrier.sync") refuse("unknown instruction", written);
    require_operands(given, counts ? 3 : 1);
    if (source(given[counts], word) != constant(0, false)) refuse("unknown form of", written);
    if (counts) emit({.action = operation("cast").action, .operands = {source(given[2], word)}});
    emit({.flow = Flow::barrier});
    if (counts) step_to(result(given[0]), opcode.name, {});
  }

  // Most registers live for a few instructions with no label among them. Those share places,
  // which keeps a warp within the host's fastest cache.
  void place_registers() {
    for (u32 i = 0; i < specials; i++) registers[i].place = i * wide_bytes;
    kernel.register_bytes = specials * wide_bytes;
    std::vector<u32> vacant[2];
    auto place = [&](Register& r) {
      if (r.lasting || vacant[r.wide].empty()) {
        r.place = std::exchange(kernel.register_bytes, kernel.register_bytes + (r.wide ? wide_bytes : narrow_bytes));
      } else {
        r.place = vacant[r.wide].back(), vacant[r.wide].pop_back();
      }
    };
    for (int at = 0; at < int(kernel.code.size()); at++) {
      u32* operands = kernel.code[at].operands;
      for (int i = 0; i < 6; i++) {
        if (operands[i] != sink && registers[operands[i]].place == 0) place(registers[operands[i]]);
      }
      for (int i = 0; i < 6; i++) {
        Register& r = registers[operands[i]];
        operands[i] = r.place;
        if (!r.lasting && r.last == at) vacant[r.wide].push_back(r.place), r.last = -1;
      }
    }
    for (auto [key, number] : constants) {
      if (u32 at = registers[number].place) kernel.constants.push_back({at, key.second, key.first});
    }
    kernel.local_bytes = (kernel.local_bytes + 15) / 16 * 16;
  }
};

}  // namespace

Kernel decode(const Token* entry, const Module& module) { return Decoder(entry, module).decode(); }

}  // namespace emulator
