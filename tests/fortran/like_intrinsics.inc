! For one ELEMENT type: on small whole numbers the intrinsics are exact, so they are the reference.
! WIDE(v) converts to the type of a sum.

#define PIECE(text) text
#define AGREE(f, arguments) same(PIECE(wf_)PIECE(f) arguments, f arguments)
#define AGREE_AT(f, arguments) same(PIECE(wf_)PIECE(f) arguments, int(f arguments, int64))

  block
    ELEMENT, target :: a(9, 8, 7), b(9, 8, 7)
    ELEMENT, pointer :: x(:, :, :), y(:, :, :)

    a = reshape(int(values, int8), shape(a))
#ifdef IS_COMPLEX
    a = cmplx(a%re, cshift(a%re, 1, 2), kind(a))
#endif
    b = cshift(a, 2, 3)
    x => a(2:8:2, 7:2:-1, 2:6)
    y => b(4:1:-1, 1:6, 3:7)

    call check(LABEL // ' sum', same(wf_sum(x), sum(WIDE(x))) .and. same(wf_sum(a), sum(WIDE(a))))
    call check(LABEL // ' sum, masked', same(wf_sum(x, m), sum(WIDE(x), m)) .and. &
               same(wf_sum(x, m1), sum(WIDE(x), m1)))
    call check(LABEL // ' dot_product', same(wf_dot_product(x(2, :, 3), y(1, :, 2)), &
               dot_product(WIDE(x(2, :, 3)), y(1, :, 2))))
    call check(LABEL // ' dot', same(wf_dot(x, y, m), sum(WIDE(x) * y, m)))
    do d = 1, 3
      call check(LABEL // ' sum along a dimension', same(wf_sum(x, d), sum(WIDE(x), d)) .and. &
                 same(wf_sum(x, d, m), sum(WIDE(x), d, m)) .and. &
                 same(wf_sum(x, dim=d, mask=m1), sum(WIDE(x), d, m1)))
      call check(LABEL // ' dot_product along a dimension', &
                 same(wf_dot_product(x(:, 1, d), y(:, 2, d), 1), &
                      dot_product(WIDE(x(:, 1, d)), y(:, 2, d))))
      call check(LABEL // ' dot along a dimension', same(wf_dot(x, y, d), sum(WIDE(x) * y, d)))
    end do
    call check(LABEL // ' cumsum', same(wf_cumsum(x(1, :, 2)), [(sum(x(1, :d, 2)), d = 1, 6)]))
    b(:4, :6, :5) = wf_cumsum(x, 3, exclusive=.true.)
    call check(LABEL // ' exclusive cumsum', same(b(:4, :6, :5), [(sum(x(:, :, :d), 3), d = 0, 4)]))
#ifndef IS_COMPLEX
    call check(LABEL // ' product', same(wf_product(x(:, 1, 1)), product(WIDE(x(:, 1, 1)))) .and. &
               same(wf_product(x, 1, m), product(WIDE(x), 1, m)))
    call check(LABEL // ' minval, maxval', AGREE(minval, (x)) .and. &
               AGREE(maxval, (x, x < 3)) .and. &
               AGREE(minval, (x, 2)) .and. AGREE(maxval, (x, 3)))
    call check(LABEL // ' minloc, maxloc', AGREE_AT(minloc, (x)) .and. AGREE_AT(maxloc, (x, m)) &
               .and. AGREE_AT(maxloc, (x, m1)) .and. AGREE_AT(maxloc, (x(1, :, 1), 1)))
    do d = 1, 3
      call check(LABEL // ' locations along a dimension', AGREE_AT(minloc, (x, d)) .and. &
                 AGREE_AT(maxloc, (x, d, m)) .and. AGREE_AT(maxloc, (x, d, x > 7)))
      call check(LABEL // ' and from its back', AGREE_AT(minloc, (x, d, back=.true.)) .and. &
                 AGREE_AT(maxloc, (x, d, m, back=.true.)) .and. &
                 AGREE_AT(maxloc, (x, d, x > 7, back=.true.)))
    end do
    call check(LABEL // ' locations from the back', AGREE_AT(minloc, (x, back=.true.)) .and. &
               AGREE_AT(maxloc, (x, mask=m, back=.true.)) .and. &
               AGREE_AT(maxloc, (x, back=.false.)) .and. &
               any(wf_minloc(x, back=.true.) /= wf_minloc(x)))
#endif
#ifdef IS_INTEGER
    call check(LABEL // ' bitwise', AGREE(iall, (x, 1)) .and. AGREE(iany, (x, 2, m)) .and. &
               AGREE(iparity, (x, m)) .and. AGREE(iparity, (x, 3)))
#endif
  end block

#undef ELEMENT
#undef LABEL
