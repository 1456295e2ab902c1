/* Sums a vector over all ranks, checks the sums, and says where the rank ran and how many ranks it takes for local. */
#include <mpi.h>
#include <stdio.h>

enum { LENGTH = 65536 };

int main(int count, char **arguments) {
    static int own[LENGTH], sums[LENGTH];
    char host[MPI_MAX_PROCESSOR_NAME];
    int rank = 0, ranks = 0, neighbours = 0, host_length = 0, wrong = 0;
    MPI_Comm local;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &local);
    MPI_Comm_size(local, &neighbours);
    MPI_Get_processor_name(host, &host_length);
    for (int index = 0; index < LENGTH; index++) {
        own[index] = index * (rank + 1);
    }
    MPI_Allreduce(own, sums, LENGTH, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int index = 0; index < LENGTH; index++) {
        wrong += sums[index] != index * (ranks * (ranks + 1) / 2);
    }
    printf("rank %d on %s, %d local, %d wrong\n", rank, host, neighbours, wrong);
    MPI_Finalize();
    return wrong != 0;
}
