#!/usr/bin/env bash
# Builds and runs the examples that gather partial states with MPI and with NCCL.
# shellcheck source=installing.sh
source "$GSUM_SOURCE/tests/install/installing.sh"

with_gsum=(-I"$GSUM_SOURCE/include" -L"$BUILD/lib" -lgsum)
export LD_LIBRARY_PATH=$BUILD/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# Open MPI's switches for one machine with few cores, perhaps as root.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_btl=self,vader
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_pml=ob1 OMPI_MCA_plm_rsh_agent=false

any_number_of_mpi_ranks_gives_the_bits_of_a_single_call() {
    command -v mpicc >/dev/null || skip "it needs MPI"
    local ranks sum=0x1.38804818p+13 # from Python's math.fsum
    mpicc examples/mpi/mpi_sum.c -I"$cuda_include" "${with_gsum[@]}" \
        -L"$BUILD/emulator" -lcuda -o mpi_sum
    for ranks in 1 2 3 7; do
        mpirun -n $ranks ./mpi_sum | sort >printed
        diff printed <(echo "a single call: $sum" && seq -f "rank %g: $sum" 0 $((ranks - 1)))
    done
}

every_gpu_gets_the_exact_sum_through_nccl() {
    [[ -z ${GSUM_EMULATED-} ]] || skip "it needs a GPU"
    [[ -x $nvcc ]] || skip "it needs nvcc"
    local nccl=${NCCL_HOME:-/usr} gpus
    [[ -f $nccl/include/nccl.h ]] || skip "it needs NCCL, in /usr or NCCL_HOME"
    "$nvcc" examples/nccl/nccl_sum.c "${with_gsum[@]}" -I"$nccl/include" \
        -L"$nccl/lib" -l:libnccl.so.2 -Xlinker -rpath,"$nccl/lib" -o nccl_sum
    ./nccl_sum | grep ^GPU >printed
    gpus=$(wc -l <printed)
    diff printed <(seq -f "GPU %g of $gpus: $((gpus * 32768))" 0 $((gpus - 1)))
}

check any_number_of_mpi_ranks_gives_the_bits_of_a_single_call
check every_gpu_gets_the_exact_sum_through_nccl
