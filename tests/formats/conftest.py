import pytest

from orndroids.formats.opening import load_trajectory


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "tracks.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_trajectory(path, **options)

    return read
