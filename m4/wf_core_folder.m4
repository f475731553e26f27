# WF_SPARE_CORE_FOLDER
# Autoconf clears away core dumps with `rm -f core`, after each test and on exit, and rm complains
# about our folder of that name. This shadows rm from the top of configure, before any can exit.
AC_DEFUN([WF_SPARE_CORE_FOLDER], [m4_divert_text([DEFAULTS], [
rm () {
  for wf_argument; do
    shift
    test "$wf_argument" = core || set -- "$[@]" "$wf_argument"
  done
  command rm "$[@]"
}
])])
