#include "tests/driver/fake/module.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

static module *modules;
static size_t module_count;

static int measure(struct dl_phdr_info *object, size_t size, void *data)
{
    module *m = data;
    (void)size;
    if (object->dlpi_addr != m->image.start)
        return 0;
    for (const Elf64_Phdr *p = object->dlpi_phdr; p < object->dlpi_phdr + object->dlpi_phnum; p++) {
        if (p->p_type == PT_TLS)
            m->shared_bytes = p->p_memsz;
        if (p->p_type == PT_LOAD)
            m->image.bytes = p->p_vaddr + p->p_memsz;
    }
    return 1;
}

static void open_module(module *m, const char *path)
{
    struct link_map *map;
    m->handle = dlopen(path, RTLD_NOW);
    if (!m->handle || dlinfo(m->handle, RTLD_DI_LINKMAP, &map))
        misuse("%s", dlerror());
    m->image.start = map->l_addr;
    dl_iterate_phdr(measure, m);
    m->parameter_bytes = *(const size_t *)dlsym(m->handle, "emu_parameter_bytes");
    m->call = dlsym(m->handle, "emu_call");
    m->touch_shared = dlsym(m->handle, "emu_touch_shared");
}

static void open_modules(void)
{
    Dl_info driver;
    char pattern[PATH_MAX];
    glob_t found;
    dladdr(&modules, &driver);
    const int folder = (int)(strrchr(driver.dli_fname, '/') - driver.dli_fname);
    snprintf(pattern, sizeof pattern, "%.*s/kernels/*.so", folder, driver.dli_fname);
    if (glob(pattern, 0, NULL, &found))
        misuse("no kernels match %s", pattern);
    module_count = found.gl_pathc;
    modules = allocate(module_count * sizeof *modules);
    for (size_t k = 0; k < module_count; k++)
        open_module(&modules[k], found.gl_pathv[k]);
    globfree(&found);
}

const module *module_defining(const char *kernel)
{
    if (!modules)
        open_modules();
    for (size_t k = 0; k < module_count; k++)
        if (dlsym(modules[k].handle, kernel))
            return &modules[k];
    return NULL;
}

void *module_shared(const module *m)
{
    void *block = NULL;
    m->touch_shared();
    dlinfo(m->handle, RTLD_DI_TLS_DATA, &block);
    return block;
}
