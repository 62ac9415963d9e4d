import pytest

from orndroids.cli import run


@pytest.fixture
def render(tmp_path, monkeypatch, capsys):
    """Run the command in this process, which is quicker, and give what it printed."""
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        assert run(["render", *line.split()]) == status, capsys.readouterr().err
        return "".join(capsys.readouterr())

    return call
