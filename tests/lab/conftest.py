import pytest

from orndroids import cli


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
