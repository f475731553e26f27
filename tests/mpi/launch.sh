# shellcheck shell=bash
# Starts ranks on this machine alone, over shared memory, however few its cores and whoever the
# user is. The variables are for Open MPI 4 and 5, and then MPICH.

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_plm_rsh_agent=
export HYDRA_IFACE=lo UCX_TLS=self,posix
export OMP_WAIT_POLICY=passive
# MPI libraries keep memory until the process ends.
export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}detect_leaks=0
unset WARPFOLD_BACKEND WARPFOLD_VERBOSE WARPFOLD_TRACE

# launch RANKS COMMAND...: a hang is a failure.
launch() {
    # shellcheck disable=SC2086 # the launcher may have options
    timeout 300 ${MPIRUN:-mpirun} -n "$@" </dev/null
}
