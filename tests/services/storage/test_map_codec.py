import numpy as np
import pytest

from services.storage import chunks, map_codec


@pytest.mark.parametrize("seed", range(20))
def test_a_stored_map_is_within_a_thousandth_of_its_peak(seed):
    rng = np.random.default_rng(seed)
    nx, ny = map(int, rng.integers(1, 60, 2))
    scales = np.array([[1], [1e-7], [0], [30]])
    values = (rng.random((4, nx * ny)) ** rng.uniform(0.1, 9) * scales).astype(np.float32)
    decoded = map_codec.decode(
        chunks.unpack(map_codec.pack(map_codec.encode(values, nx))), slice(None), nx
    )
    assert (np.abs(decoded - values).max(1) <= 0.001 * values.max(1)).all()


@pytest.mark.parametrize("dtype", ["f2", "f4", "i2"])
@pytest.mark.parametrize("shape", [(1, 1), (40, 7, 2), (3, 0, 2)])
def test_planes_keep_every_bit(dtype, shape):
    noise = np.random.default_rng(0).bytes(np.prod(shape) * int(dtype[1]))
    array = np.frombuffer(noise, dtype).reshape(shape)
    restored = chunks.unpack(chunks.pack({"a": array}, smooth=["a"]))["a"]
    assert (restored.dtype, restored.shape, restored.tobytes()) == (array.dtype, shape, noise)
