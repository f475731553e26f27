/* Defines what tap.h declares, and main. One file of each program includes it. */
#include "tests/gpu/tap.h"

#include <cctype>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

namespace {

struct test {
    const char *name;
    void (*body)();
    tap::tier least;
};

std::vector<test> &all_tests()
{
    static std::vector<test> tests;
    return tests;
}

/* In lower case, without blanks. */
std::string setting(const char *name)
{
    std::string value;
    for (const char *c = std::getenv(name); c && *c; c++)
        if (!std::isspace((unsigned char)*c))
            value += (char)std::tolower((unsigned char)*c);
    return value;
}

/* Empty if it passes. */
std::string failure_of(const test &t)
{
    try {
        t.body();
    } catch (const std::exception &error) {
        return error.what();
    }
    return "";
}

} // namespace

tap::tier tap::current_tier()
{
    const std::string name = setting("WARPFOLD_TEST_TIER");
    if (name == "quick")
        return quick;
    if (name == "long")
        return extended;
    if (name.empty() || name == "default")
        return standard;
    std::printf("Bail out! WARPFOLD_TEST_TIER is \"%s\", not quick, default or long\n",
                name.c_str());
    std::exit(EXIT_FAILURE);
}

bool tap::enrol(const char *name, void (*body)(), tier least)
{
    all_tests().push_back({name, body, least});
    return true;
}

void tap::fail(const char *file, int line, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": " + text);
}

int main(int argc, char **argv)
{
    std::vector<test> chosen;
    for (const test &t : all_tests())
        if (t.least <= tap::current_tier() && (argc < 2 || std::strstr(t.name, argv[1])))
            chosen.push_back(t);

    const std::string require = setting("WARPFOLD_TEST_REQUIRE_GPU");
    const bool may_skip = require.empty() || require == "0";
    const char *missing = tap::unavailable();
    int number = 0, failures = 0;
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    std::printf("1..%zu\n", chosen.size());
    for (const test &t : chosen) {
        number++;
        if (missing && may_skip) {
            std::printf("ok %d %s # SKIP no GPU: %s\n", number, t.name, missing);
            continue;
        }
        const std::string failure = missing ? std::string("no GPU: ") + missing : failure_of(t);
        std::printf("%s %d %s\n", failure.empty() ? "ok" : "not ok", number, t.name);
        if (!failure.empty()) {
            std::printf("# %s\n", failure.c_str());
            failures++;
        }
    }
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
