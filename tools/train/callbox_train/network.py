"""The encoder with a low-rank adapter, and the heads. appliance/extract/heads.py runs them."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel

from appliance.extract.crf import LABEL_COUNT, forbidden_transitions
from appliance.extract.heads import ATTENTION_RANGE, ROLES, Classes
from appliance.extract.windows import END, MARKERS

RANK = 32
WORD_FEATURES = 256


class _AdaptedProduct(torch.autograd.Function):
    """x(W + BA)ᵀ + b in bfloat16. It skips W's gradient, which is a third of a step's cost."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, down: Tensor, up: Tensor, b: Tensor) -> Tensor:
        merged = torch.addmm(weight, up, down).bfloat16()
        ctx.save_for_backward(x, merged, down.bfloat16(), up.bfloat16())
        return nn.functional.linear(x, merged, b.bfloat16())

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        x, merged, down, up = ctx.saved_tensors
        flat, gradient = x.flatten(0, -2), gradients[0].flatten(0, -2)
        return (
            (gradient @ merged).view_as(x),
            None,
            ((gradient @ up).T @ flat).float(),
            (gradient.T @ (flat @ down.T)).float(),
            gradient.sum(0).float(),
        )


class AdaptedLinear(nn.Module):
    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        self.frozen = base.weight.detach().clone()
        self.down = nn.Parameter(torch.randn(RANK, base.in_features) / base.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(base.out_features, RANK))
        self.bias = nn.Parameter(base.bias.detach().clone())

    def forward(self, x: Tensor) -> Tensor:
        product: Any = _AdaptedProduct
        result: Tensor = product.apply(x, self.frozen, self.down, self.up, self.bias)
        return result


class Heads(nn.Module):
    def __init__(self, width: int, classes: Classes) -> None:
        super().__init__()
        self.neighbours = nn.Linear(3 * width, WORD_FEATURES)
        self.labels = nn.Linear(WORD_FEATURES, LABEL_COUNT)
        self.roles = nn.Linear(WORD_FEATURES, len(ROLES))
        self.salience = nn.Linear(width, 2)
        self.types = nn.Linear(width, len(classes.types))
        self.urgencies = nn.Linear(width, len(classes.urgencies))
        self.flags = nn.Linear(width, len(classes.flags))
        self.transitions = nn.Parameter(torch.zeros(LABEL_COUNT, LABEL_COUNT))
        nn.init.constant_(self.flags.bias, -3.0)

    def forward(self, words: Tensor, opens_window: Tensor) -> dict[str, Tensor]:
        words = nn.functional.dropout(words, 0.1, self.training)
        before = words.roll(1, 0) * ~opens_window[:, None]
        after = (words * ~opens_window[:, None]).roll(-1, 0)
        local = self.neighbours(torch.cat([before, words, after], 1)).relu()
        tells, attention = self.salience(words).unbind(1)
        return {
            "labels": self.labels(local),
            "roles": self.roles(local),
            "tells": tells,
            "weights": tells.sigmoid() * (ATTENTION_RANGE * attention.tanh()).exp(),
            "types": self.types(words),
            "urgencies": self.urgencies(words),
            "flags": self.flags(words),
        }

    def log_partition(self, emissions: Tensor, lengths: Tensor) -> Tensor:
        """The CRF's sum over all paths, for each of a batch of padded windows."""
        step = (self.transitions + torch.from_numpy(forbidden_transitions())).double().exp()
        peaks = emissions.detach().amax(2, keepdim=True)
        local = (emissions - peaks).double().exp().unbind(1)
        state, totals = torch.ones_like(local[0]), []
        for index, emission in enumerate(local):
            state = (state @ step if index else state) * emission
            totals.append(state.sum(1, keepdim=True))
            state = state / totals[-1]
        real = torch.arange(len(local)) < lengths[:, None]
        return ((torch.cat(totals, 1).log().float() + peaks[..., 0]) * real).sum(1)


class Network(nn.Module):
    def __init__(self, base: Path, classes: Classes) -> None:
        super().__init__()
        # On a CPU, the fused attention's backward pass in bfloat16 is three times slower.
        model = AutoModel.from_pretrained(
            base, add_pooling_layer=False, attn_implementation="eager"
        )
        model.requires_grad_(False)
        self.embeddings, self.encoder = model.embeddings.eval(), model.encoder.eval()
        # RoBERTa's positions start after its padding id.
        self.first_position = 0 if model.config.model_type == "bert" else 2
        for name, module in list(self.encoder.named_modules()):
            if isinstance(module, nn.Linear):
                self.encoder.set_submodule(name, AdaptedLinear(module))
            elif isinstance(module, nn.LayerNorm):
                module.bfloat16()
        separator = self.embeddings.word_embeddings.weight[END]
        self.markers = nn.Parameter(separator + 0.05 * torch.randn(len(MARKERS), len(separator)))
        self.heads = Heads(model.config.hidden_size, classes)

    def trained(self) -> dict[str, nn.Parameter]:
        return {name: value for name, value in self.named_parameters() if value.requires_grad}

    def encode(self, ids: Tensor, positions: Tensor, windows: Tensor) -> Tensor:
        """Each row packs several windows, which do not see each other."""
        vectors = self.embeddings.word_embeddings(ids)
        for marker, vector in zip(MARKERS.values(), self.markers, strict=True):
            vectors = torch.where((ids == marker)[..., None], vector, vectors)
        embedded = self.embeddings(
            inputs_embeds=vectors,
            position_ids=positions + self.first_position,
            token_type_ids=torch.zeros_like(ids),
        )
        apart = windows[:, None, :, None] != windows[:, None, None, :]
        hidden: Tensor = self.encoder(embedded.bfloat16(), attention_mask=apart.bfloat16() * -1e4)[
            0
        ]
        return hidden.float().flatten(0, 1)
