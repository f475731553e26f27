! The values of the C headers. Fortran ignores case, so operations are WF_OP_SUM and not WF_SUM.

  integer, parameter, public :: &
    WF_OK = 0, WF_ERROR_ARGUMENT = 1, WF_ERROR_UNSUPPORTED = 2, WF_ERROR_SETTING = 3, &
    WF_ERROR_NO_CUDA = 4, WF_ERROR_MEMORY = 5, WF_ERROR_CUDA = 6, WF_ERROR_CAPTURE = 7, &
    WF_ERROR_HEADROOM = 8, WF_ERROR_FORMAT = 9, WF_ERROR_MPI = 10

  integer, parameter, public :: &
    WF_BACKEND_DEFAULT = 0, WF_BACKEND_AUTO = 1, WF_BACKEND_CPU = 2, WF_BACKEND_CUDA = 3

  integer, parameter, public :: WF_MEMORY_HOST = 1, WF_MEMORY_DEVICE = 2

  integer, parameter, public :: WF_SKIP_NAN = 1, WF_FAST = 2, WF_ASYNC = 4

  integer, parameter, public :: &
    WF_OP_SUM = 0, WF_OP_ASUM = 1, WF_OP_SUMSQ = 2, WF_OP_DOT = 3, WF_OP_DOT_PRODUCT = 4, &
    WF_OP_NORM2 = 5, WF_OP_MEAN = 6, WF_OP_VARIANCE = 7, WF_OP_STD = 8, WF_OP_PRODUCT = 9, &
    WF_OP_MIN = 10, WF_OP_MAX = 11, WF_OP_MAXABS = 12, WF_OP_ARGMIN = 13, WF_OP_ARGMAX = 14, &
    WF_OP_IALL = 15, WF_OP_IANY = 16, WF_OP_IPARITY = 17, WF_OP_ANY = 18, WF_OP_ALL = 19, &
    WF_OP_COUNT = 20, WF_OP_COVARIANCE = 21, WF_OP_KEPT = 22

  integer, parameter, public :: &
    WF_MAP_NONE = 0, WF_MAP_ABS = 1, WF_MAP_SQUARE = 2, WF_MAP_PRODUCT = 3, WF_MAP_ABS_DIFF = 4, &
    WF_MAP_SQUARED_DIFF = 5, WF_MAP_SQUARED_LENGTH = 6, WF_MAP_SQUARED_DISTANCE = 7, &
    WF_MAP_LENGTH = 8, WF_MAP_DISTANCE = 9

  integer, parameter, public :: WF_MAX_RANK = 8
  integer, parameter, public :: WF_ACC_WORDS = 139, WF_ACC_SAVED_BYTES = 1128
  integer, parameter, public :: WF_MOMENTS_SAVED_BYTES = 2272
  integer, parameter :: ADDER_WORDS = 2447
