// A plugin for QEMU that counts the instructions which a program executes, on all its threads.
//
// The program calls getppid, which Go's runtime never does, before and after each piece of work.
// After it, this prints "block ADDRESS INSTRUCTIONS" for each block of code that ran in between.

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

// The little that is needed of qemu-plugin.h, which Debian does not ship.
typedef uint64_t plugin_id;
struct translation;
size_t qemu_plugin_tb_n_insns(const struct translation*);
uint64_t qemu_plugin_tb_vaddr(const struct translation*);
void qemu_plugin_register_vcpu_tb_trans_cb(plugin_id, void (*)(plugin_id, struct translation*));
void qemu_plugin_register_vcpu_tb_exec_cb(struct translation*, void (*)(unsigned, void*), int, void*);
void qemu_plugin_register_vcpu_syscall_ret_cb(plugin_id, void (*)(plugin_id, unsigned, int64_t, int64_t));

int qemu_plugin_version = API_VERSION;

enum { GETPPID = 173 };

// A block is instructions with no branch between them.
struct block {
  uint64_t address, length, runs;
  struct block* next;
};

static struct block* _Atomic blocks;

static void count_run(unsigned cpu, void* block) { ((struct block*)block)->runs++; }

// QEMU translates one block at a time.
static void add_block(plugin_id id, struct translation* translation) {
  struct block* b = malloc(sizeof *b);
  if (!b) abort();
  *b = (struct block){qemu_plugin_tb_vaddr(translation), qemu_plugin_tb_n_insns(translation), 0, blocks};
  blocks = b;
  qemu_plugin_register_vcpu_tb_exec_cb(translation, count_run, 0, b);
}

static void mark(plugin_id id, unsigned cpu, int64_t call, int64_t result) {
  static int counting;
  if (call != GETPPID) return;
  for (struct block* b = blocks; b; b = b->next) {
    if (counting && b->runs) printf("block %" PRIu64 " %" PRIu64 "\n", b->address, b->runs * b->length);
    b->runs = 0;
  }
  fflush(stdout);
  counting = !counting;
}

int qemu_plugin_install(plugin_id id, const void* info, int argc, char** argv) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, add_block);
  qemu_plugin_register_vcpu_syscall_ret_cb(id, mark);
  return 0;
}
