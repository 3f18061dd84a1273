"""Exports "the zoo": real architectures through PyTorch's exporter, with seeded random weights."""

import torch
import torchvision
import transformers
from onnxruntime.quantization import QuantType, quantize_dynamic

from cases import write_case


def image(batch):
    return {"input": torch.randn(batch, 3, 224, 224)}


def vision(build):
    model = build()
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = None
    with torch.no_grad():  # real batch statistics keep activations away from zero and infinity
        model.train()(image(4)["input"])
    return model, [image(1), image(2)], {"input": {0: "batch"}}, 17


class Bert(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        config = transformers.BertConfig(
            hidden_size=width,
            num_hidden_layers=6,
            num_attention_heads=12,
            intermediate_size=4 * width,
            attn_implementation="eager",
        )
        self.bert = transformers.BertModel(config, add_pooling_layer=False)

    def forward(self, input_ids, attention_mask):
        additive = (1.0 - attention_mask[:, None, None, :].float()) * torch.finfo(torch.float32).min
        return self.bert.encoder(self.bert.embeddings(input_ids), attention_mask=additive)[0]


def minilm(width=384):
    def tokens(batch, length):
        mask = torch.ones(batch, length, dtype=torch.int64)
        mask[1:, length // 2 :] = 0
        return {"input_ids": torch.randint(1000, 30000, (batch, length)), "attention_mask": mask}

    axes = {0: "batch", 1: "sequence"}
    return (
        Bert(width),
        [tokens(1, 128), tokens(3, 17)],
        {"input_ids": axes, "attention_mask": axes},
        14,
    )


class ClipText(torch.nn.Module):
    """CLIP ViT-B/32's text tower: it pools with ArgMax over the int64 token ids."""

    def __init__(self):
        super().__init__()
        config = transformers.CLIPTextConfig(attn_implementation="eager")
        tower = transformers.CLIPTextModel(config)
        self.text = getattr(tower, "text_model", tower)
        self.projection = torch.nn.Linear(512, 512, bias=False)
        self.register_buffer("causal", torch.full((77, 77), float("-inf")).triu(1)[None, None])

    def forward(self, input):
        hidden = self.text.encoder(self.text.embeddings(input), attention_mask=self.causal)[0]
        hidden = self.text.final_layer_norm(hidden)
        return self.projection(hidden[torch.arange(hidden.shape[0]), input.argmax(dim=-1)])


def clip_text():
    def tokens(batch):
        ids = torch.zeros(batch, 77, dtype=torch.int64)
        for row in range(batch):
            ids[row, : 9 + row] = torch.randint(1, 49000, (9 + row,))
            ids[row, 9 + row] = 49407
        return {"input": ids}

    return ClipText(), [tokens(1), tokens(2)], {"input": {0: "batch"}}, 12


class FlowMap(torch.nn.Module):
    """Traces particles: a position and a time in, a position out, for any number of particles."""

    def __init__(self, width=512):
        super().__init__()
        self.position = torch.nn.Linear(3, width // 2)
        self.time = torch.nn.Linear(1, width // 2)
        self.hidden = torch.nn.ModuleList(torch.nn.Linear(width, width) for _ in range(4))
        self.out = torch.nn.Linear(width, 3)

    def forward(self, position, time):
        x = torch.sin(torch.cat([self.position(position), self.time(time)], dim=1))
        for layer in self.hidden:
            x = torch.sin(3 * layer(x))
        return self.out(x)


def flow_map():
    sets = [{"position": torch.rand(n, 3), "time": torch.rand(n, 1)} for n in (1000, 10, 110, 1)]
    return FlowMap(), sets, {"position": {0: "batch"}, "time": {0: "batch"}}, 10


def vit_tiny():
    model = torchvision.models.VisionTransformer(
        224, 16, num_layers=12, num_heads=3, hidden_dim=192, mlp_dim=768
    )
    torch.nn.init.normal_(model.heads.head.weight, std=0.05)
    torch.backends.mha.set_fastpath_enabled(False)
    return model, [image(1)], {}, 17


def lenet():
    nn = torch.nn
    features = [
        nn.Conv2d(1, 6, 5),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(6, 16, 5),
        nn.ReLU(),
        nn.MaxPool2d(2),
    ]
    classifier = [
        nn.Flatten(),
        nn.Linear(400, 120),
        nn.ReLU(),
        nn.Linear(120, 84),
        nn.ReLU(),
        nn.Linear(84, 10),
    ]
    return (
        nn.Sequential(*features, *classifier),
        [{"input": torch.randn(1, 1, 32, 32)}],
        {"input": {0: "batch"}},
        17,
    )


MODELS = {
    "squeezenet": lambda: vision(torchvision.models.squeezenet1_1),
    "mobilenet-v2": lambda: vision(torchvision.models.mobilenet_v2),
    "efficientnet-b0": lambda: vision(torchvision.models.efficientnet_b0),
    "resnet-50": lambda: vision(torchvision.models.resnet50),
    "vit-tiny": vit_tiny,
    "minilm": minilm,
    "minilm-int8": minilm,
    "clip-text": clip_text,
    "flow-map": flow_map,
    # MiniLM's graph with little arithmetic, so that the cost of planning stands out.
    "minilm-narrow": lambda: minilm(width=24),
    # So small that the time to its first result is the runtime's own start.
    "lenet": lenet,
}


def export(name, folder):
    torch.manual_seed(0)
    model, data_sets, axes, opset = MODELS[name]()
    path = folder / "model.onnx"
    first = data_sets[0]
    torch.onnx.export(
        model.eval(),
        tuple(first.values()),
        path,
        input_names=list(first),
        output_names=["output"],
        dynamic_axes={**axes, "output": next(iter(axes.values()), {})},
        opset_version=opset,
        dynamo=False,
    )
    if name.endswith("-int8"):
        quantize_dynamic(path, path, weight_type=QuantType.QInt8, reduce_range=True)
    feeds = [{key: value.numpy() for key, value in data_set.items()} for data_set in data_sets]
    write_case(folder, feeds)


MAKERS = dict.fromkeys(MODELS, export)
