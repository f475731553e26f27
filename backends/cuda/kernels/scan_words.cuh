/* The Op (scan.cu) of integer scans and of extremes.
 *
 * Elements become keys of their own width, for which every operation starts from zero: a minimum
 * or an AND inverts them, and floats are ordered as in core/exact/key.h. */
#ifndef WF_KERNELS_SCAN_WORDS_CUH
#define WF_KERNELS_SCAN_WORDS_CUH

#include "backends/cuda/kernels/kernel.cuh"

namespace wf {

/* `Adds` promises an integer sum. */
template <typename Word, bool Adds>
struct word_op {
    using slot = Word;
    using running = Word;
    using state = Word;
    static constexpr bool rounds = false;
    static constexpr int bits = 8 * sizeof(Word), link_words = sizeof(Word) / 4;
    static constexpr Word ones = ~(Word)0, sign = ~(ones >> 1);
    static constexpr int fraction_bits = bits == 32 ? WF_F32_FRACTION_BITS : WF_FRACTION_BITS;
    static constexpr Word infinity = ~sign >> fraction_bits << fraction_bits;
    static constexpr Word nan = infinity | (Word)1 << (fraction_bits - 1);

    bool is_float, is_extreme, is_xor, skips_nan;
    Word flip;

    WF_DEVICE explicit word_op(const wf_recipe &r)
        : is_float(wf_is_float(r.type)), is_extreme(r.state == WF_STATE_EXTREME),
          is_xor(r.combine == WF_COMBINE_XOR), skips_nan(r.skip_nan),
          flip((is_extreme && (is_float || wf_is_signed(r.type)) ? sign : 0) ^
               (r.minimum || r.combine == WF_COMBINE_AND ? ones : 0))
    {
    }

    /* What a line starts from if it has no initial value. */
    WF_DEVICE slot identity() const
    {
        return Adds ? 0 : is_float ? infinity | (flip & sign) : flip;
    }

    WF_DEVICE state join(state a, state b) const
    {
        if (Adds)
            return a + b;
        return is_extreme ? (a > b ? a : b) : (a | b) ^ (is_xor ? a & b : 0);
    }

    WF_DEVICE running open(slot initial) const
    {
        return key_of(initial, ones);
    }

    /* Keys leave out what is skipped. */
    static WF_DEVICE slot kept(slot x)
    {
        return x;
    }

    template <bool Careful>
    WF_DEVICE void add(running &prefix, slot x) const
    {
        prefix = join(prefix, key_of(x, skips_nan ? 0 : ones));
    }

    WF_DEVICE void extend(state &s, slot x) const
    {
        add<true>(s, x);
    }

    template <int Count>
    WF_DEVICE void add_all(running &sum, const slot (&x)[Count], int first) const
    {
#pragma unroll
        for (int k = 0; k < Count; k++)
            if (k >= first)
                add<true>(sum, x[k]);
    }

    template <bool Careful>
    WF_DEVICE slot result(running prefix, bool &) const
    {
        return Adds ? prefix : is_float && prefix == ones ? nan : mirror(prefix ^ flip);
    }

    /* A word is narrowed only as it is stored. */
    static WF_DEVICE bool narrows()
    {
        return false;
    }

    WF_DEVICE slot any_result(running prefix, bool &decided) const
    {
        return result<true>(prefix, decided);
    }

    WF_DEVICE slot result_of_opening(slot initial) const
    {
        bool decided;
        return result<true>(open(initial), decided);
    }

    static WF_DEVICE bool is_ordinary(running)
    {
        return true;
    }

    static WF_DEVICE state widen(running prefix)
    {
        return prefix;
    }

    static WF_DEVICE running narrow(state s)
    {
        return s;
    }

    /* No word of a link is zero. */
    static WF_DEVICE void pack(state s, uint64_t (&words)[link_words])
    {
        for (int k = 0; k < link_words; k++)
            words[k] = UINT64_C(1) << 32 | (uint32_t)((uint64_t)s >> 32 * k);
    }

    static WF_DEVICE state unpack(const uint64_t (&words)[link_words])
    {
        return (Word)(words[link_words - 1] << 32 | (uint32_t)words[0]);
    }

private:
    /* Reverses the order of negative floats. */
    WF_DEVICE Word mirror(Word x) const
    {
        return x ^ ((Word)((std::make_signed_t<Word>)x >> (bits - 1)) & (is_float ? ~sign : 0));
    }

    WF_DEVICE Word key_of(slot x, Word of_nan) const
    {
        return Adds ? x : is_float && (x & ~sign) > infinity ? of_nan : mirror(x) ^ flip;
    }
};

} // namespace wf

#endif
