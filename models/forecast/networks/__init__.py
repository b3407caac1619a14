"""The paper's eight networks. Each maps batch × steps × features to batch × steps of feature 0."""

from collections.abc import Callable

from torch import nn

from models.forecast.networks.crossformer import Crossformer
from models.forecast.networks.dlinear import DLinear
from models.forecast.networks.itransformer import ITransformer
from models.forecast.networks.lstm import LSTM
from models.forecast.networks.patchtst import PatchTST
from models.forecast.networks.pyraformer import Pyraformer
from models.forecast.networks.transformer import NonStationaryTransformer, Transformer
from models.forecast.settings import Hyperparameters

# Each is built from the steps, the features and the settings.
BUILDERS: dict[str, Callable[[int, int, Hyperparameters], nn.Module]] = {
    "lstm": LSTM,
    "transformer": Transformer,
    "dlinear": DLinear,
    "patchtst": PatchTST,
    "itransformer": ITransformer,
    "nonstationary_transformer": NonStationaryTransformer,
    "crossformer": Crossformer,
    "pyraformer": Pyraformer,
}
