import pytest

from orndroids import cli
from orndroids.scene.plugins import PluginCode


@pytest.fixture
def orndroids(tmp_path, monkeypatch, capsys):
    """Run a command in this process, which spares it the seconds that imports take."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        found = cli.run(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return run


@pytest.fixture(autouse=True)
def no_plugins():
    """A script's sweep takes every loaded plugin to its workers, so tests must not share them."""
    before = PluginCode.in_use()
    PluginCode({}, {}).use()
    yield
    before.use()
