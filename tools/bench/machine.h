/* A row of the benchmark, and the machine (CPU or GPU) that times and checks it. */
#ifndef WF_BENCH_MACHINE_H
#define WF_BENCH_MACHINE_H

#include "tools/bench/data.h"
#include "tools/bench/table.h"
#include "tools/bench/types.h"

#include <functional>
#include <optional>

namespace bench {

struct arrays {
    void *x, *y, *out;
};

/* Calls are given their arrays, so that one description runs on the machine and on its check. */
using call = std::function<wf_status(wf_context *, const arrays &)>;
using peer_call = std::function<void(const arrays &)>;

struct operand {
    wf_type type = WF_F64;
    size_t n = 0;
    data contents = {};

    size_t bytes() const
    {
        return n * size_of(type);
    }
};

struct row {
    std::string name;
    operand x, y, out;
    call ours;
    std::string peer_name;
    peer_call peer;
    double target = 0;

    double bytes = 0, peer_bytes = 0; /* by default x and y, and the same as ours */
    bool same_result = true;          /* the peer should come close to our last output */
    bool accumulator = false;         /* out is a wf_accumulator */
    unsigned flags = 0;               /* of the context, and so of a peer that is our own */
    bool one_core = false;
    bool brief = false; /* takes a quarter of the usual time */
    bool fast = false;  /* runs under WF_FAST, and so is checked to a tolerance */
    double pause = 0;   /* seconds before each sample, for another thread pool to go to sleep */
    bool host_input = false, host_result = false; /* on the GPU: pinned x; a pageable out */
    std::string absent;                           /* why the row cannot be measured */

    call timed;                               /* by default `ours` */
    call reference;                           /* by default `ours`, on the checking context */
    std::function<size_t(int64_t *)> offsets; /* writes y on the host, and gives its length */
    std::function<void(figures &)> interpret; /* may set the note, the target or a failure */
};

/* Throws the library's message. */
void require(wf_status status);

/* A context whose instruction set is at most `isa`, if that is given. */
wf_context *make_context(wf_backend backend, const char *isa = nullptr);

double wall_seconds(const std::function<void()> &work);

class machine {
public:
    machine(const char *name, table &out, size_t capacity, double seconds_a_row)
        : capacity(capacity), name(name), out(out), seconds_a_row(seconds_a_row)
    {
    }
    virtual ~machine();

    /* Measures a row if the filters select it. A failure is printed, not thrown. */
    std::optional<figures> run(row r);

    /* The peer that is another of our calls. */
    peer_call as_peer(call ours);

    bool sweeps() const
    {
        return out.csv || out.names("sweep");
    }

    virtual size_t memory_in_use() = 0;

    const size_t capacity; /* bytes in each of the arrays */
    const std::string name;
    table &out;
    wf_context *ctx = nullptr;
    arrays own = {};

protected:
    /* Sets the contexts, `own` and `bandwidth`, and describes the machine. */
    virtual std::string start() = 0;
    virtual void fill(void *array, const operand &with) = 0;
    virtual void set_bytes(void *array, int byte, size_t bytes) = 0;
    virtual void copy(void *to, const void *from, size_t bytes) = 0;
    virtual double seconds(const row &r, const std::function<void()> &work) = 0;

    /* The arrays that a row runs on, and a host copy of `bytes` of one of them. */
    virtual arrays place(const row &r) = 0;
    virtual void *on_host(void *array, size_t bytes) = 0;

    wf_context *checker = nullptr;
    double bandwidth = 0;

private:
    void prepare(row &r);
    void measure(row &r, figures &f);
    void time(const row &r, const arrays &a, figures &f);
    std::string check(const row &r, const arrays &a);
    double last_output(const row &r, const arrays &a);

    const double seconds_a_row;
    bool started = false;
    operand x_holds, y_holds;
    void *expected = nullptr; /* host memory */
};

/* Untouched, so that each page lands near the thread that fills it. Released by free. */
void *host_array(size_t bytes);

void run_cpu(table &out);
void run_gpu(table &out);

} // namespace bench

#endif
