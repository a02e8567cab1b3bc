"""The loss on the block scores, the maps and the line heights, against labels and an optional teacher."""

import torch
from torch import Tensor
from torch.nn import functional as F

from vidtext.networks.mspnet import Logits

TEXT_BLOCK_WEIGHT = 0.5  # the paper favours text blocks; here one false block in 84 is a false frame
SMALL_LINE = 0.05  # of the short side: taller lines get less weight a cell, so that each line counts alike


def with_teacher(label: Tensor, weight: Tensor, taught: Tensor | None, least_share: float) -> tuple[Tensor, Tensor]:
    """The target and its weight."""
    if taught is None:
        return label, weight
    share = (1 - weight).clamp(min=least_share)
    return label.lerp(taught.float().sigmoid(), share), torch.ones_like(weight)


def loss(logits: Logits, labels: list[Tensor], taught: Logits | None, teacher_share: float = 0) -> Tensor:
    """`labels` are the batched fields of `Sample` after the picture. The teacher gets `teacher_share` of even those."""
    text, text_weight, height, blocks, blocks_weight, origin = labels
    text, text_weight = with_teacher(text, text_weight, taught and taught.text, teacher_share)
    blocks, blocks_weight = with_teacher(blocks, blocks_weight, taught and taught.blocks, teacher_share)
    if taught is not None:
        taught_height = F.interpolate(taught.log_height[:, None].float().exp(), scale_factor=2.0)[:, 0]
        height = torch.where((height == 0) & (text > 0.5), taught_height, height)

    text_weight = text_weight * (SMALL_LINE / height.clamp(SMALL_LINE, 0.4))
    crowding = F.avg_pool2d(F.avg_pool2d(text[:, None], (7, 1), 1, (3, 0)), (1, 21), 1, (0, 10))[:, 0]
    text_weight = text_weight * (1 + text * ((0.5 / (crowding + 1e-3)).clamp(1, 3) - 1))  # a lone letter has few cells
    # The quality focal loss: a cell counts by how wrong it is, which mines hard ones and suits soft targets.
    wrongness = (logits.text.float().sigmoid() - text).abs()
    per_cell = wrongness * F.binary_cross_entropy_with_logits(logits.text.float(), text, reduction="none")
    map_loss = (per_cell * text_weight).sum() / (text * text_weight).sum().clamp(min=100)

    block_logits = logits.blocks.float()
    per_block = -TEXT_BLOCK_WEIGHT * blocks * F.logsigmoid(block_logits) - (1 - blocks) * F.logsigmoid(-block_logits)
    block_loss = (per_block * blocks_weight).mean()

    cell_height = F.max_pool2d(height[:, None], 2)[:, 0]
    height_weight = (cell_height > 0) / cell_height.clamp(min=SMALL_LINE)
    height_error = (logits.log_height.float() - cell_height.clamp(min=1e-3).log()).abs()
    height_loss = (height_error * height_weight).sum() / height_weight.sum().clamp(min=1)
    total = map_loss + 8 * block_loss + 0.3 * height_loss
    if logits.overlay is None:
        return total

    origin = F.avg_pool2d(origin[:, None], 2)[:, 0]
    overlaid, overlay_weight = (origin > 0).float(), origin.abs()
    if taught is not None and taught.overlay is not None:
        overlaid = torch.where(origin == 0, taught.overlay.float().sigmoid(), overlaid)
        overlay_weight = torch.where(origin == 0, 0.5, overlay_weight)
    overlay_weight = overlay_weight * (cell_height > 0) / cell_height.clamp(min=SMALL_LINE) ** 1.5
    per_cell = F.binary_cross_entropy_with_logits(logits.overlay.float(), overlaid, reduction="none")
    return total + 0.5 * (per_cell * overlay_weight).sum() / overlay_weight.sum().clamp(min=1000)
