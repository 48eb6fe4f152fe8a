"""A missing extra names its install command."""

import sys

import pytest

import echolex
from echolex.demo import RECORDINGS


@pytest.mark.parametrize(("package", "extra"), [("onnxruntime", "onnx"), ("distributed", "dask")])
def test_a_missing_extra_gives_its_install_command(monkeypatch, tmp_path, package, extra):
    (model := tmp_path / "encoder.onnx").touch()
    options = {
        "onnx": {"features": echolex.FeatureSettings(model=str(model))},
        "dask": {"features": "mfcc", "scheduler": "inproc://nowhere"},
    }
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(echolex.EcholexError, match=rf"needs {package}.*pip install '.\[{extra}\]'"):
        echolex.discover(RECORDINGS, tmp_path / "out", **options[extra])
