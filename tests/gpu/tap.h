/* Tests that register themselves and report in TAP. An argument runs those whose names hold it. */
#ifndef TESTS_GPU_TAP_H
#define TESTS_GPU_TAP_H

#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

namespace tap {

/* WARPFOLD_TEST_TIER. The quick tier is small enough for compute-sanitizer, and leaves out the
 * tests of asynchrony, since that tool makes launches wait. */
enum tier { quick, standard, extended };
tier current_tier();

/* Why the tests cannot run on this machine, or null. Each program defines it once. */
const char *unavailable();

bool enrol(const char *name, void (*body)(), tier least);

/* Ends the running test, or the thread of one, as a failure. */
[[noreturn]] void fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

template <typename T>
bool same_bits(const T &a, const T &b)
{
    return std::memcmp(&a, &b, sizeof(T)) == 0;
}

} // namespace tap

/* A file that is built twice sets this to tell its two sets of tests apart. */
#ifndef TEST_PREFIX
#define TEST_PREFIX ""
#endif

#define TEST_FROM_TIER(least, name)                                                                \
    void name();                                                                                   \
    [[maybe_unused]] const bool name##_enrolled = tap::enrol(TEST_PREFIX #name, name, tap::least); \
    void name()
#define TEST(name) TEST_FROM_TIER(quick, name)

#define EXPECT_THAT(condition, ...)                                                                \
    ((condition) ? (void)0 : tap::fail(__FILE__, __LINE__, __VA_ARGS__))
#define EXPECT(condition) EXPECT_THAT(condition, "%s", #condition)

#endif
