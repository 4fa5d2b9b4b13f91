"""An exact sum of rows that are shared out among ranks. Its bits do not depend on how many.

Usage: torchrun --nproc-per-node 3 examples/distributed.py
"""

import math
import os

import torch
import torch.distributed as dist

import gsum

gpus, local = torch.cuda.device_count(), int(os.environ["LOCAL_WORLD_SIZE"])
torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % gpus)
dist.init_process_group("nccl" if local <= gpus else "gloo")  # NCCL needs a GPU for each rank
rank, ranks = dist.get_rank(), dist.get_world_size()

# Every rank makes the same data, and keeps its own rows.
torch.manual_seed(1)
whole = torch.randn(100_000, 4, dtype=torch.float64) * 2.0 ** torch.randint(60, (100_000, 4))
shard = whole.tensor_split(ranks)[rank].cuda()

state = gsum.partial(shard, axis=0, op="sum", exact=True)
states = [torch.empty_like(state) for _ in range(ranks)]
dist.all_gather(states, state)
sums = gsum.merge(torch.stack(states), shard.dtype, op="sum", exact=True).tolist()

if rank == 0:
    print(*map(float.hex, sums))
    print("equals math.fsum:", sums == [math.fsum(column) for column in whole.T.tolist()])
dist.destroy_process_group()
